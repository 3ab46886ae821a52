/* Chooses, for the areas of a table, which are packed against which. An area that serves as a partner has
 * none itself. The choice depends on the areas' content alone, and takes a time near linear in their number.
 */
#ifndef CK_PACK_PARTNERS_H
#define CK_PACK_PARTNERS_H

#include "pack/sketch.h"

enum {
    CK_NO_PARTNER = -1
};

/* A load unpacks the partner's artifact too, so that may not be much larger than the one that is wanted. */
static inline bool ck_may_lean_on(uint64_t own_size, uint64_t partner_size)
{
    return partner_size <= 2 * own_size + (256 << 10);
}

/* For each area, the index of its partner, or CK_NO_PARTNER. */
const int32_t *ck_choose_partners(struct ck_arena *arena, const struct ck_sketch *sketches, size_t count);

#endif
