/* The product's table, as the link put it there. */
#ifndef CK_CUDART_DIRECTORY_H
#define CK_CUDART_DIRECTORY_H

#include "cudart/layout.h"
#include "table/area.h"

extern const struct ck_directory ck_directory __attribute__((visibility("hidden")));

/* These fail as ck_area_open does, and the area is for ck_area_free. */
cukiln_status ck_directory_open(uint32_t position, struct ck_area *area);
cukiln_status ck_directory_find(uint64_t key, struct ck_area *area);

/* Opens the area that `area` is packed against, if there is one. It must stay open while `area` is unpacked.
 */
cukiln_status ck_directory_open_partner(const struct ck_area *area, struct ck_area *partner);

#endif
