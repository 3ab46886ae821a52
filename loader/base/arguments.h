/* Checks of what a caller passes to a public function. */
#ifndef CK_ARGUMENTS_H
#define CK_ARGUMENTS_H

#include <cukiln/cukiln.h>

/* Copies a caller's struct, which starts with its size, over zeros. `known` is how many of its bytes this
 * release understands; the caller's may be shorter, or longer with a tail of zeros. _INVALID_ARGUMENT. */
cukiln_status ck_options_copy(void *options, size_t known, const void *given);

static inline cukiln_status ck_refuse_null(const char *call)
{
    cukiln_fail(CUKILN_ERROR_INVALID_ARGUMENT, "%s was given NULL", call);
    return CUKILN_ERROR_INVALID_ARGUMENT;
}

#endif
