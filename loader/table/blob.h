#ifndef CK_UNPACK_H
#define CK_UNPACK_H

#include "table/reader.h"

/* Unpacks a shipped artifact and compares its SHA-256 with the index. The image is aligned as malloc
 * aligns, has a NUL after its last byte, and is the caller's to free. _DAMAGED or _OUT_OF_MEMORY. */
cukiln_status ck_unpack(const struct ck_blob *blob, uint32_t index, uint8_t **image);

#endif
