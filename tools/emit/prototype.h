/* The parameters of a typed function, under names that are safe in C and in C++. */
#ifndef PROTOTYPE_H
#define PROTOTYPE_H

#include "emit/handles.h"
#include "emit/host_types.h"

/* How the function gets a kernel's argument from its parameter. */
enum passing {
    PASS_VALUE,    /* the parameter's own bytes */
    PASS_ARGUMENT, /* it is a cukiln_argument */
    PASS_ZERO,     /* it is empty, and the kernel takes one byte */
    PASS_ONE_OF    /* it is a cukiln_one_of, which converts to the type of the chosen kernel */
};

struct prototype_parameter {
    struct host_type type;
    const char *name;     /* may be NULL until prototype_choose_names */
    enum passing passing; /* set by prototype_spell */
    ck_strings places;    /* for PASS_ONE_OF: the place of each member's type in the list, as a number */
};

typedef CK_LIST(struct prototype_parameter) prototype;

/* What the prototypes of one header refer to, and must come after. */
struct type_names {
    const char *table;
    json_t *constants; /* for C++: the constant that holds the name of each undeclared type */
    ck_strings structs[LANGUAGE_COUNT]; /* the tags to declare */
    bool needs_wrappers;                /* those of cukiln/launch_types.h */
};

/* For a function that may launch any of these kernels. False if they differ in their number of parameters. */
bool prototype_of(struct ck_arena *arena, ck_kernels kernels, host_declarations declared,
                  prototype *parameters);

/* Gives each parameter a type that this language has, so that none is left with a NULL `before`. */
void prototype_spell(struct ck_arena *arena, enum language language, struct type_names *names,
                     prototype parameters);

/* For a family in C++, whose members' prototypes are spelt: a parameter on which they differ takes any. */
prototype prototype_for_any(struct ck_arena *arena, const prototype *members, size_t count,
                            struct type_names *names);

/* "argument1" and so on, for a name that is NULL or belongs to the compilers or to cukiln. */
const char *parameter_name_or_default(struct ck_arena *arena, const char *name, size_t position);

/* Names those that have no name, and changes each name that is a keyword, a repeat, or one that the headers
 * need for something else. */
void prototype_choose_names(struct ck_arena *arena, const struct table_handles *handles,
                            prototype parameters);

/* Each parameter comes after a comma. */
void prototype_print(struct ck_text *text, prototype parameters);

void type_names_print(struct ck_text *text, struct type_names *names);

#endif
