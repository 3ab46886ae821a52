#ifndef CK_OPTIONS_H
#define CK_OPTIONS_H

#include <cukiln/cukiln.h>

/* Copies a caller's struct, which starts with its size, over zeros. `known` is how many of its bytes this
 * release understands; the caller's may be shorter, or longer with a tail of zeros. _INVALID_ARGUMENT. */
cukiln_status ck_options_copy(void *options, size_t known, const void *given);

#endif
