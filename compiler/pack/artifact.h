/* Transforms and compresses artifacts, each apart from the others. */
#ifndef CK_PACK_ARTIFACT_H
#define CK_PACK_ARTIFACT_H

#include "pack/pack.h"

/* For each of the area's artifacts, the index of the one to compress it against, or CK_NO_PREFIX. This reads
 * only their kinds, their SMs and whether they ship. */
const int32_t *ck_area_prefixes(struct ck_arena *arena, const struct ck_area *area);

/* Adds what decides the packed bytes, other than the artifacts, to a cache key. */
void ck_hash_packer(struct ck_hasher *hasher, enum ck_compression compression);

/* `prefix` has the bytes of the artifact to compress it against, or is empty. The caller puts that artifact's
 * index in the result's payload. */
struct ck_packed_artifact ck_pack_artifact(struct ck_arena *arena, struct ck_bytes image,
                                           struct ck_bytes prefix, enum ck_compression compression);

/* All of an area at once. `images` has the bytes of each artifact. */
struct ck_packed ck_pack(struct ck_arena *arena, const struct ck_area *area, const struct ck_bytes *images,
                         enum ck_compression compression);

#endif
