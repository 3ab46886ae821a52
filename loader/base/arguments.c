#include "base/arguments.h"

#include <string.h>

cukiln_status ck_options_copy(void *options, size_t known, const void *given)
{
    const size_t size = *(const size_t *)given;
    if (size < sizeof size || size > 4096)
        return cukiln_fail(CUKILN_ERROR_INVALID_ARGUMENT,
                           "the options' size is %zu: set it to sizeof the struct", size);
    for (size_t i = known; i < size; i++)
        if (((const uint8_t *)given)[i] != 0)
            return cukiln_fail(CUKILN_ERROR_INVALID_ARGUMENT,
                               "the options set a field that this cukiln does not know: link a later one");
    memcpy(options, given, size < known ? size : known);
    return CUKILN_OK;
}
