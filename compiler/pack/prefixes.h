/* Chooses for each artifact of an area another that resembles it, whose parts can be the prefixes of its own.
 * The choice reads no artifact, so it can be made before any is compiled. */
#ifndef CK_PACK_PREFIXES_H
#define CK_PACK_PREFIXES_H

#include <stdbool.h>
#include <stdint.h>

enum {
    CK_DEEPEST_PREFIX = 4,
    CK_NO_PREFIX = -1
};

struct ck_prefix_choice {
    bool is_cubin;
    bool is_tegra;
    uint32_t sm;

    /* Set by ck_choose_prefixes. */
    int32_t prefix;  /* an index, or CK_NO_PREFIX */
    uint32_t height; /* the longest chain of artifacts that rest on this one */
};

/* `artifacts` are those that ship, in the order of the index. Exactly one gets no prefix: the first cubin, or
 * the first PTX if there is no cubin. Every chain ends there after at most CK_DEEPEST_PREFIX links, so the
 * area's variables and its kernels' names are stored once. */
void ck_choose_prefixes(struct ck_prefix_choice *artifacts, int32_t count);

#endif
