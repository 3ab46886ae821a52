/* Transforms and compresses artifacts, each apart from the others. */
#ifndef CK_PACK_ARTIFACT_H
#define CK_PACK_ARTIFACT_H

#include "pack/pack.h"

/* For each of the area's artifacts, the index of the one to compress it against, or CK_NO_PREFIX. This reads
 * only their kinds, their SMs and whether they ship. */
const int32_t *ck_area_prefixes(struct ck_arena *arena, const struct ck_area *area);

/* Adds what decides the packed bytes, other than the artifacts, to a cache key. */
void ck_hash_packer(struct ck_hasher *hasher, enum ck_compression compression);

struct ck_artifact_input {
    struct ck_bytes image;
    /* The two that it may be compressed against, each empty if there is none. */
    struct ck_bytes prefix;      /* in its own area */
    struct ck_bytes counterpart; /* in its area's partner */
};

/* The caller puts the indexes of the prefix and the counterpart in the result's payload. */
struct ck_packed_artifact ck_pack_artifact(struct ck_arena *arena, const struct ck_artifact_input *input,
                                           enum ck_compression compression);

#endif
