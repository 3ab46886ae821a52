/* The part of opening that needs no driver. */
#ifndef CK_OPEN_H
#define CK_OPEN_H

#include "runtime/state.h"
#include "table/source.h"

/* Reads the options, the table and the environment. `file` is NULL for a table that is compiled in.
 * `*runtime` is for cukiln_close, even after a failure. */
cukiln_status ck_runtime_create(const cukiln_table *table, const struct ck_source *file,
                                const cukiln_options *options, cukiln_runtime **runtime);

#endif
