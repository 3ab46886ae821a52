/* The kernels of a cubin or of PTX, and how many of its bytes each takes. */
#ifndef KERNEL_SIZES_H
#define KERNEL_SIZES_H

#include "support/arena.h"

struct kernel_size {
    const char *symbol;
    uint64_t size;
};

typedef CK_LIST(struct kernel_size) kernel_sizes;

struct code_facts {
    kernel_sizes kernels; /* by symbol */
    bool holds_ptx;
    bool is_empty; /* a cubin with no functions and no variables */
};

/* These take any bytes, and fail for those that are not such code. */
bool measure_cubin(struct ck_arena *arena, struct ck_bytes cubin, struct code_facts *facts);
bool measure_ptx(struct ck_arena *arena, struct ck_bytes text, struct code_facts *facts);

#endif
