/* What must hold of the transforms for any bytes at all. The seeded tests and the fuzzers both check it.
 * Every buffer is allocated at its exact size, so that a sanitizer sees any overrun. A property that fails
 * aborts. */
#ifndef PROPERTIES_H
#define PROPERTIES_H

#include "codec/cubin_restore.h"
#include "pack/edit_search.h"

/* Each transforms the input and, unless that is declined, requires that restoring gives it back. Returns
 * whether the input was accepted. */
bool ptx_round_trips(struct ck_slice input);
bool cubin_round_trips(struct ck_slice input);
bool edits_round_trip(struct ck_slice code, struct ck_slice prefix, enum ck_edit_effort effort);

/* Each restores `size` bytes from the input and, unless that is refused, requires that what the buffer held
 * before has no effect on them. Returns whether the input was accepted. */
bool ptx_restores(struct ck_slice tokens, uint32_t size);
bool cubin_restores(struct ck_slice script, struct ck_code_range code, uint32_t size);
bool edits_apply(struct ck_slice edits, struct ck_slice prefix, uint32_t size);

#endif
