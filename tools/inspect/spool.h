/* Holds the bytes of one archive member while they are looked at. A small member stays on the heap. A large
 * one goes to a file under TMPDIR, which has no name, so nothing is left behind however the process ends. */
#ifndef INSPECT_SPOOL_H
#define INSPECT_SPOOL_H

#include "support/arena.h"

/* It lasts until the arena is freed. */
struct spool *spool_open(struct ck_arena *arena);

/* A failure shows in spool_finish. */
void spool_add(struct spool *spool, struct ck_bytes piece);

/* Gives all that was added. Nothing may be added afterwards. */
bool spool_finish(struct spool *spool, cukiln_blob *bytes);

/* For a mapping of ck_map_file's. */
void unmap_with_arena(struct ck_arena *arena, cukiln_blob mapping);

#endif
