/* A glance at a source that is not preprocessed, for what looks like "__global__ void NAME(PARAMETERS) {". It
 * may miss a kernel or find one that is not there, so it decides nothing but the names of parameters, and
 * what to ask the compiler. */
#ifndef KERNEL_HEADS_H
#define KERNEL_HEADS_H

#include "support/arena.h"

#define ANONYMOUS_NAMESPACE "(anonymous namespace)::"

struct kernel_head {
    const char *scope; /* "outer::inner::", or "" */
    const char *name;
    ck_strings parameters; /* their names, with "" for one that has none */
};

typedef CK_LIST(struct kernel_head) kernel_heads;

kernel_heads kernel_heads_find(struct ck_arena *arena, const char *source);

/* The names in the heads that have this name and this many parameters. Empty if those heads disagree. */
ck_strings kernel_heads_parameters(kernel_heads heads, const char *name, size_t count);

#endif
