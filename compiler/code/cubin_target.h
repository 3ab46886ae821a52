/* Reads what a cubin was made for, and by which toolkit. */
#ifndef CK_CUBIN_TARGET_H
#define CK_CUBIN_TARGET_H

#include "support/arena.h"
#include "table/target.h"

/* In a cubin's notes, and in a comment at the top of PTX. "13.0, V13.0.88" follows. */
#define CK_RELEASE_NOTE "Cuda compilation tools, release "

struct ck_cubin_target {
    cukiln_tier tier;
    bool may_be_specific; /* it does not say whether its target is an a one, and `tier` has no suffix */
    bool may_be_family;   /* likewise for f */
    uint32_t toolkit;     /* 12090; or 0 if it does not say */
};

/* Takes any bytes. */
bool ck_cubin_read_target(struct ck_bytes bytes, struct ck_cubin_target *target);

/* The version of the toolkit that made a cubin or PTX text, as closely as that tells it: "13.0.88", "12.4" or
 * "".
 */
struct ck_label ck_toolkit_that_made(struct ck_bytes code);

#endif
