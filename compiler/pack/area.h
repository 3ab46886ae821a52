/* What the tools do with an area beyond what the loader does. Its memory comes from an arena. */
#ifndef CK_PACK_AREA_H
#define CK_PACK_AREA_H

#include "support/arena.h"
#include "table/blob.h"
#include "table/table.h"

/* Adds its tier too, if that is new. Artifacts must be added in order. */
void ck_area_add_artifact(struct ck_arena *arena, struct ck_area *area, struct ck_artifact artifact);

/* Reads an area with its index, and checks that its names are printable UTF-8. The arena frees it. */
cukiln_status ck_area_read_in(struct ck_arena *arena, const void *bytes, size_t size, struct ck_area *area);

/* What generated code defines for the table of this area, which must have been read from a blob. */
cukiln_table ck_table_descriptor(const struct ck_area *area, const cukiln_blob *blobs);

/* For qsort and bsearch, on a struct ck_kernel and on a struct ck_global. */
int ck_kernel_compare_symbols(const void *a, const void *b);
int ck_global_compare_symbols(const void *a, const void *b);

/* By offsets and sizes alone. */
bool ck_layout_equal(ck_layout a, ck_layout b);

/* Whether they could be one kernel's on two GPUs. Parameters start at an address that differs by GPU, and is
 * only a multiple of 16. So one that is aligned to more, such as a CUtensorMap, may lie a multiple of 16
 * away, and with it those that follow. */
bool ck_layout_equal_across_gpus(ck_layout a, ck_layout b);

/* "(4 bytes at 0, 8 at 8)" */
const char *ck_layout_text(struct ck_arena *arena, ck_layout layout);

/* "at most 128 threads, cluster 2x1x1"; "" if there are none. */
const char *ck_bounds_text(struct ck_arena *arena, const struct ck_bounds *bounds);

#endif
