/* Hands the driver's JIT the options that ptxas had for the cubins. */
#ifndef CK_JIT_H
#define CK_JIT_H

#include "table/blob.h"

/* As ck_unpack, but PTX that has options is put in a fatbin with them. nvcc passes them this way, and the
 * driver's own list of JIT options lacks most of them. PTX that came from a fatbin gets its own header back.
 */
cukiln_status ck_jit_unpack(const struct ck_area *area, const struct ck_artifact *ptx,
                            struct ck_memory *image);

#endif
