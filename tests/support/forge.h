/* Changes blobs as a forger would, who makes every hash right again. */
#ifndef FORGE_H
#define FORGE_H

#include "pack/pack.h"

/* Where the directory starts. */
size_t directory_offset(struct ck_packed blob);

/* Takes any bytes. From format 2 on, the hash of the index is mended only if that is stored as it is. */
void mend_hashes(struct ck_packed blob);

/* A mended copy, with one number changed. */
struct ck_packed forge(struct ck_arena *arena, struct ck_packed blob, size_t offset, uint64_t value,
                       size_t size);

/* What `cukiln audit` checks, short of a manifest. */
bool passes_audit(struct ck_packed blob);

#endif
