/* NAME.py and NAME.rs: a table's digest, and a typed function for each kernel that has a handle. */
#ifndef BINDINGS_H
#define BINDINGS_H

#include "emit/prototype.h"

/* Each fails if two things would get one name in its language. */
bool emit_python(struct ck_arena *arena, const struct table_handles *handles, const struct ck_table *table,
                 struct ck_bytes *text);
bool emit_rust(struct ck_arena *arena, const struct table_handles *handles, const struct ck_table *table,
               struct ck_bytes *text);

/* The rest is what those two share. `reserved` has the words that the language needs, divided by spaces. */

/* The name itself, with an underscore after it if it is reserved. */
const char *binding_name(struct ck_arena *arena, const char *reserved, const char *name);

/* Fails if such an underscore would give an area, a kernel or a family the name of another. */
bool binding_check_names(struct ck_arena *arena, const char *reserved, const struct table_handles *handles);

/* The parameters of a function that may launch any of these kernels. False if they differ in number. */
bool binding_prototype(struct ck_arena *arena, const struct area_handles *area, ck_strings kernel_names,
                       prototype *parameters);

/* Names those that have no name, and adds underscores to a name that is reserved or is a repeat. */
void binding_name_parameters(struct ck_arena *arena, const char *reserved, prototype parameters);

#endif
