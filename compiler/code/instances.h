/* "instantiate": the names that a user gives to kernels. */
#ifndef CK_INSTANCES_H
#define CK_INSTANCES_H

#include "pack/area.h"

/* A variable whose name starts with this holds the addresses of kernels. The rest is one instance's name, or
 * several names with each one's length before it: cukiln_instance_3f_14f_10. */
#define CK_INSTANCE_PREFIX "cukiln_instance_"

/* The compiler's messages give this, and an instance's name, as the file that the instance stands in. */
#define CK_INSTANCE_PLACE "instantiate "

struct ck_instance {
    const char *name;
    const char *expression;
    bool is_overload; /* the expression is a name and a parameter list: scale(float *, int) */
};

typedef CK_LIST(struct ck_instance) ck_instances;

bool ck_instance_valid(const struct ck_instance *instance);

/* Source to compile after an area's own. It takes each kernel's address, which instantiates a template and
 * makes the PTX name its symbol. */
struct ck_bytes ck_instances_source(struct ck_arena *arena, ck_instances instances);

/* The names of the instances whose addresses this variable holds, in order. */
ck_strings ck_instances_in_variable(struct ck_arena *arena, const char *variable);

/* Calls `compile` with what ck_instances_source gives, until it succeeds or another try cannot help. It must
 * leave the compiler's messages in `*log`.
 *
 * Only the compiler can tell the overload scale(T) from a call pick(N) that returns a kernel. So each
 * instance is first compiled as it is written, and those that the messages blame are then tried as overloads.
 */
bool ck_instances_compile(struct ck_arena *arena, ck_instances instances, const char **log,
                          bool (*compile)(void *context, struct ck_bytes instances), void *context);

/* Names kernels, given instances whose expressions are symbols. A mangled kernel takes its first name in
 * place of its symbol; any other name adds a kernel with the same symbol. */
bool ck_instances_name_symbols(struct ck_arena *arena, ck_instances instances, ck_kernels *kernels);

/* The same for code that was compiled elsewhere, where an expression is a kernel's symbol or source name. */
bool ck_instances_name_entries(struct ck_arena *arena, ck_instances instances, ck_kernels *kernels);

/* Where a lookup by signature would not find a named kernel from its expression, adds that kernel once more,
 * with the expression less its spaces as its name. So a lookup finds it as it was written. */
void ck_instances_add_expressions(struct ck_arena *arena, ck_instances instances, ck_kernels *kernels);

#endif
