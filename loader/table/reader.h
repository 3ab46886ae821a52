/* Reads an area from a blob of any format. No byte is trusted until it has been checked. */
#ifndef CK_READER_H
#define CK_READER_H

#include "table/blob.h"
#include "table/table.h"

/* _FORMAT unless this release reads that format. */
cukiln_status ck_format_check(uint32_t format);

/* Reads the blob at the start of `source`, but perhaps not its index: until ck_area_read_index, the area may
 * seem to have no kernels and no variables. The area gets its own copy of all but the payloads, which are
 * checked as they are unpacked. _FORMAT, _DAMAGED or _OUT_OF_MEMORY, after which the area is all zeros. */
cukiln_status ck_area_open(struct ck_source source, struct ck_area *area);

/* Gives the area its kernels and variables, unless it has them. It fails likewise, and then changes nothing.
 */
cukiln_status ck_area_read_index(struct ck_area *area);

/* An area whose blob `has_partner` cannot be unpacked until it is given the area at its `partner_position`,
 * which must then stay open. That is NULL if there is none. _DAMAGED if it is not the one that this area was
 * packed against, or has a partner itself. */
cukiln_status ck_area_set_partner(const struct ck_area *area, const struct ck_area *partner);

/* The same for each area of a table, whose areas are in order of position. */
cukiln_status ck_table_set_partners(const struct ck_table *table);

/* Only for an area from ck_area_open. */
void ck_area_free(struct ck_area *area);

#endif
