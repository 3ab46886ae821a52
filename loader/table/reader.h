/* Reads an area from a blob of any format. No byte is trusted until it has been checked. */
#ifndef CK_READER_H
#define CK_READER_H

#include "table/blob.h"

/* _FORMAT unless this release reads that format. */
cukiln_status ck_format_check(uint32_t format);

/* Reads the blob at the start of `source`, but perhaps not its index: until ck_area_read_index, the area may
 * seem to have no kernels and no variables. The area gets its own copy of all but the payloads, which are
 * checked as they are unpacked. _FORMAT, _DAMAGED or _OUT_OF_MEMORY, after which the area is all zeros. */
cukiln_status ck_area_open(struct ck_source source, struct ck_area *area);

/* Gives the area its kernels and variables, unless it has them. It fails likewise, and then changes nothing.
 */
cukiln_status ck_area_read_index(struct ck_area *area);

/* Only for an area from ck_area_open. */
void ck_area_free(struct ck_area *area);

#endif
