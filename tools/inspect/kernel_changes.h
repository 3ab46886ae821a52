/* Which kernels differ between two sets of code, for tables and foreign code alike. The instances of a
 * template are summed into one finding. */
#ifndef KERNEL_CHANGES_H
#define KERNEL_CHANGES_H

#include "report/findings.h"

enum side {
    SIDE_OLD,
    SIDE_NEW,
    SIDE_COUNT
};

/* An area, or a file with foreign code. */
struct kernel_place {
    const char *table; /* these two, or else the file */
    const char *area;
    const char *file;
    ck_strings targets[SIDE_COUNT]; /* none on a side that lacks the place */
};

/* One kernel's code for one target. */
struct kernel_code {
    const char *title; /* which is the same on both sides, unlike a symbol with the hash of a path in it */
    const char *family;
    size_t place;
    enum side side;
    const char *target;
    const char *sha256; /* NULL if it is not known */
};

/* Start with `arena` alone set. The strings that it is given must last as long as it does. */
struct kernel_comparison {
    struct ck_arena *arena;
    CK_LIST(struct kernel_place) places;
    CK_LIST(struct kernel_code) codes;
};

/* Each instance counts as a kernel. */
struct kernel_counts {
    size_t changed;
    size_t added;
    size_t lost;
    size_t moved;
};

/* A kernel of the last place, for the caller to fill in the target and the hash. `name` is its symbol, or the
 * name that a table gives it. */
struct kernel_code kernel_in_last_place(const struct kernel_comparison *comparison, enum side side,
                                        const char *name, const char *symbol);

/* A place that is lost or added as a whole gets no findings for its kernels, but for those that moved. */
struct kernel_counts find_kernel_changes(struct kernel_comparison *comparison, struct findings *findings);

#endif
