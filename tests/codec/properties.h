/* What must hold of the transforms for any bytes at all. The seeded tests and the fuzzers both check it.
 * Every buffer is allocated at its exact size, so that a sanitizer sees any overrun. A property that fails
 * aborts. */
#ifndef PROPERTIES_H
#define PROPERTIES_H

#include "codec/cubin_restore.h"

/* Each transforms the input and, unless that is declined, requires that restoring gives it back. Returns
 * whether the input was accepted. */
bool ptx_round_trips(struct ck_slice input);
bool cubin_round_trips(struct ck_slice input);

/* Each restores `size` bytes from the input and, unless that is refused, requires that what the buffer held
 * before has no effect on them. Returns whether the input was accepted. */
bool ptx_restores(struct ck_slice tokens, uint32_t size);
bool cubin_restores(struct ck_slice script, struct ck_code_range code, uint32_t size);

#endif
