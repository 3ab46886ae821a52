/* PTX that a table withholds, and that `cukiln build --keep-ptx` wrote to a folder for forced JIT. */
#ifndef CK_KEPT_PTX_H
#define CK_KEPT_PTX_H

#include "table/area.h"

/* "gemm.compute_90.0123456789abcdef.ptx". With the start of the hash there, builds can share a folder. */
struct ck_label ck_kept_ptx_name(const char *area, const struct ck_artifact *ptx);

/* Reads the PTX's `size` bytes, and holds them to the table's SHA-256. _FILE, _DAMAGED or _OUT_OF_MEMORY. */
cukiln_status ck_kept_ptx_read(const char *folder, const struct ck_area *area, const struct ck_artifact *ptx,
                               uint8_t *bytes);

#endif
