/* The parameters of a typed function, under names that are safe in C and in C++. */
#ifndef PROTOTYPE_H
#define PROTOTYPE_H

#include "emit/handles.h"
#include "emit/host_types.h"

struct prototype_parameter {
    struct host_type type;
    const char *name; /* may be NULL until prototype_settle_names */
};

typedef CK_LIST(struct prototype_parameter) prototype;

/* For a function that may launch any of these kernels. False if they differ in their number of parameters.
 * `declared` is as for host_type_of. */
bool prototype_of(struct ck_arena *arena, ck_kernels kernels, const json_t *declared, prototype *parameters);

/* Names those that have no name, and changes each name that is a keyword, a repeat, or one that the headers
 * need for something else. */
void prototype_settle_names(struct ck_arena *arena, const struct table_handles *handles,
                            prototype parameters);

/* Each parameter comes after a comma. */
void prototype_print(struct ck_text *text, prototype parameters);

#endif
