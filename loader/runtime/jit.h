/* Hands the driver's JIT the options that ptxas had for the cubins. */
#ifndef CK_JIT_H
#define CK_JIT_H

#include "table/blob.h"

/* Replaces the PTX in `image` with a fatbin of that text and the options. nvcc passes them this way, and the
 * driver's own list of JIT options lacks most of them. PTX that came from a fatbin gets its own header back,
 * and other PTX stays bare if `options` is NULL. False, with the image freed, if memory is lacking. */
bool ck_jit_add_options(const struct ck_artifact *ptx, const char *options, struct ck_memory *image);

#endif
