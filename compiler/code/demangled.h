/* Reads C++ names and types as the demangler spells them: "ns::tile<float, 64>(float const*, int)". */
#ifndef CK_DEMANGLED_H
#define CK_DEMANGLED_H

#include "support/arena.h"
#include "table/area.h"

/* "" for a symbol that is not mangled, or whose name is absurdly long or is not plain ASCII. */
const char *ck_demangle(struct ck_arena *arena, const char *symbol);

/* Back references let 200 characters demangle to terabytes. A program that reads untrusted symbols sets a
 * guard, which decides on the few that might. Some real kernels are among those. */
void ck_demangle_set_guard(bool (*is_safe)(const char *symbol));

/* Without the prefix that a static symbol gets when its file is compiled to be linked. */
const char *ck_without_file_prefix(const char *symbol);

bool ck_is_mangled(const char *symbol);

/* The same as ck_demangle for a kernel, without the return type that a template's symbol has. */
const char *ck_demangle_kernel(struct ck_arena *arena, const char *symbol);

/* A signature's length up to its parameter list. */
size_t ck_length_before_parameters(const char *signature);

/* The types in the parameter list that ends the signature. */
ck_strings ck_parameter_types(struct ck_arena *arena, const char *signature);

/* Without the scopes that no source spells: anonymous namespaces, and those that nvcc gives static names. */
const char *ck_without_hidden_scopes(struct ck_arena *arena, const char *name);

/* Sets a variable's name from its symbol. False if it is the compiler's own, such as a string literal. */
bool ck_global_name(struct ck_arena *arena, struct ck_global *global);

/* Whether a variable's symbol shows it to be local to a function, or static or anonymous in its file. */
bool ck_global_is_private(const struct ck_global *global);

/* Without the const, volatile or restrict that applies to the whole type. */
const char *ck_type_unqualified(struct ck_arena *arena, const char *type);

bool ck_type_is_function_pointer(const char *type);

/* Whether a parameter of this type is the address of data, as a reference is too. */
bool ck_type_is_data_pointer(struct ck_arena *arena, const char *type);

#endif
