/* A libFuzzer target for both transforms. Its seeds are the files in samples/. */
#include "properties.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct ck_span input = {data, size};
    if (!cubin_round_trips(input))
        ptx_round_trips(input);
    return 0;
}
