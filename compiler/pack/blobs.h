/* What only the tools ask about a blob's bytes. With the reader and the writer, this is all that knows them.
 */
#ifndef CK_BLOBS_H
#define CK_BLOBS_H

#include "pack/area.h"

bool ck_blob_has_magic(cukiln_blob file);

/* Moves `*offset` on to the next blob in the file, whole or damaged, and gives the offset at which to go on
 * looking after it. False if there is none. */
bool ck_blob_find(cukiln_blob file, size_t *offset, size_t *next);

/* Gives each of a file's blobs its partner. One whose partner is not among them, or is unfit, fails when it
 * is unpacked. */
void ck_blobs_set_partners(struct ck_arena *arena, const struct ck_area *areas, size_t count);

/* ck_unpack, with a result that the arena frees. */
bool ck_unpack_in(struct ck_arena *arena, const struct ck_area *area, const struct ck_artifact *artifact,
                  struct ck_bytes *bytes);

/* The two below are for an area that was read from memory. */

/* Differs between any two blobs, even of one area packed in two ways. */
struct ck_digest ck_blob_fingerprint(const struct ck_area *area);

/* What the reader leaves to an audit: that the packed bytes are as written, and that nothing hides among
 * them. */
bool ck_blob_check_packing(const struct ck_area *area);

#endif
