/* Writes what an area's digest covers: its outline, and the index whose hash the outline holds. Equal areas
 * give equal bytes, so that a manifest can be held to a digest. */
#ifndef CK_PACK_OUTLINE_H
#define CK_PACK_OUTLINE_H

#include "support/arena.h"
#include "table/area.h"

struct ck_outline {
    struct ck_bytes bytes;
    struct ck_bytes index;
};

struct ck_outline ck_outline(struct ck_arena *arena, const struct ck_area *area);

/* The area's artifacts as records, which are the same in both formats. */
void ck_encode_artifacts(struct ck_text *out, const struct ck_area *area);

#endif
