/* What the driver takes from a fatbin. This is not the rule for an area that cukiln compiled:
 *
 * 1. Any cubin that the GPU can run comes before any PTX, even one for an earlier SM of its family.
 * 2. Within a kind, the highest target wins, and 90a is above 90. On a tie the first wins; but of PTX for the
 *    GPU's own SM with no suffix, the last does.
 * 3. If the winner is too new for the driver, or is not what its header says, the load fails. The driver
 *    tries no other entry.
 *
 * tests/gpu/fatbin_cases.py holds it against the real driver. */
#ifndef CK_DRIVER_RULE_H
#define CK_DRIVER_RULE_H

#include "table/area.h"

/* Start with the first two fields and zeros, and offer each entry in the fatbin's order. */
struct ck_driver_choice {
    uint32_t sm;
    bool force_jit;

    const void *entry; /* the winner so far, or NULL */
    cukiln_kind kind;
    cukiln_tier target;
};

void ck_driver_offer(struct ck_driver_choice *choice, const void *entry, cukiln_kind kind,
                     cukiln_tier target);

/* The winner in an area that was made from a fatbin, or NULL. */
const struct ck_artifact *ck_driver_takes(const struct ck_area *area, uint32_t sm, bool force_jit);

#endif
