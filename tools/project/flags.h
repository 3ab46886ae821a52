/* Reads a compiler's flags and macros as nvcc spells them. */
#ifndef FLAGS_H
#define FLAGS_H

#include "support/arena.h"

struct flag {
    const char *name;
    const char *value; /* NULL if it has none */
};

typedef CK_LIST(struct flag) flag_list;

/* Pairs each name with the value after its '=', or with the next word if that is no flag. */
flag_list flags_pair(struct ck_arena *arena, ck_strings flags);

/* If the flag at `*at` has one of these names, gives its value and moves `*at` to its last word. A name of
 * one letter must come first, and may be joined to the value: "-Ix", "-I=x" and "-I" "x" are alike. */
bool flags_take_value(ck_strings flags, size_t *at, const char *names, const char **value);

/* Whether any of the flags has one of these space-separated names. */
bool flags_have(ck_strings flags, const char *names);

/* Fails if the flags ask for Tile kernels, which are in neither PTX nor the cubins that ptxas makes. */
bool flags_check_no_tile(ck_strings flags);

#define UNDEFINE_FLAGS "-U --undefine-macro"

/* Leaves out each flag that has one of these names, and its value. */
ck_strings flags_without(struct ck_arena *arena, ck_strings flags, const char *names);

/* A list of macros holds NAME, NAME=VALUE and -UNAME, in the order in which they act. */
bool macro_is_undefine(const char *macro);

/* Whether a later item defines the macro that item `at` names. */
bool macro_is_defined_after(ck_strings macros, size_t at);

/* The definitions that no later -U undoes. */
ck_strings macros_in_force(struct ck_arena *arena, ck_strings macros);

#endif
