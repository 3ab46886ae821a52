/* Compresses one part of an artifact, against whichever prefix serves it best. */
#ifndef CK_PACK_PART_H
#define CK_PACK_PART_H

#include "pack/pack.h"

struct ck_part_input {
    enum ck_part_role role;
    struct ck_slice bytes;
    struct ck_slice own_prefix; /* either may be empty */
    struct ck_slice partner_prefix;
};

/* Returns the packed bytes, and describes them in `part`. */
struct ck_slice ck_pack_part(struct ck_arena *arena, const struct ck_part_input *input,
                             enum ck_compression compression, struct ck_part *part);

#endif
