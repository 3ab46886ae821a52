/* A runtime's areas: read from the table, held to its digest, and found by handle. */
#ifndef CK_AREAS_H
#define CK_AREAS_H

#include "runtime/state.h"
#include "table/source.h"

/* Reads the areas from `file`, or from the table if that is NULL, and holds them to the table's digest. */
cukiln_status ck_areas_open(cukiln_runtime *runtime, const cukiln_table *table, const struct ck_source *file);
void ck_areas_free(cukiln_runtime *runtime);

cukiln_status ck_module_by_handle(cukiln_runtime *runtime, cukiln_area handle, struct ck_module **module);

/* _STALE_HANDLE. `what` is "area" or "kernel". */
cukiln_status ck_refuse_handle(const cukiln_runtime *runtime, const char *what);

#endif
