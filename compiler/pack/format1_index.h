/* Format 1 is no longer written, but its manifests are held to the digest of the index that they describe. */
#ifndef CK_PACK_FORMAT1_INDEX_H
#define CK_PACK_FORMAT1_INDEX_H

#include "support/arena.h"
#include "table/area.h"

struct ck_bytes ck_format1_index(struct ck_arena *arena, const struct ck_area *area);

#endif
