/* Opening, for the calls that differ in where the table comes from. */
#ifndef CK_OPEN_H
#define CK_OPEN_H

#include "runtime/state.h"
#include "table/source.h"

/* Needs no driver. Reads the options, the table and the environment. `file` is NULL for a table that is
 * compiled in.
 * `*runtime` is for cukiln_close, even after a failure. */
cukiln_status ck_runtime_create(const cukiln_table *table, const struct ck_source *file,
                                const cukiln_options *options, cukiln_runtime **runtime);

/* The same, and then all the rest of cukiln_open. `*result` is NULL after a failure. */
cukiln_status ck_runtime_open(const cukiln_table *table, const struct ck_source *file,
                              const cukiln_options *options, cukiln_runtime **result);

#endif
