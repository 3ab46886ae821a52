/* A small sample of an area's content, from which its likeness to another area can be estimated. The content
 * is cut into short overlapping pieces, and the sample is their smallest hashes. */
#ifndef CK_PACK_SKETCH_H
#define CK_PACK_SKETCH_H

#include "pack/area.h"

enum {
    CK_SKETCH_SIZE = 512
};

/* Start with zeros. */
struct ck_sketch {
    uint64_t bytes;          /* of the artifacts that were added */
    struct ck_digest digest; /* of their hashes, which tells two areas of equal samples apart */
    uint32_t count;
    uint32_t hashes[CK_SKETCH_SIZE]; /* ascending */
};

/* Pieces of different targets never count as equal. */
void ck_sketch_add(struct ck_sketch *sketch, const struct ck_artifact *artifact, struct ck_bytes image);

/* About how many different pieces the two have in common. Given one sketch twice, how many it has. */
uint64_t ck_sketch_overlap(const struct ck_sketch *a, const struct ck_sketch *b);

#endif
