/* A libFuzzer target for both readers. An input is three 16-bit numbers (the size to restore, and the offset
 * and size of the code), then the tokens or script. The languages are so dense that it needs no seeds. */
#include "properties.h"

#include "pack/sections.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const size_t header_size = 6;
    if (size < header_size)
        return 0;
    const uint32_t restored_size = (uint32_t)ck_little_endian(data, 2);
    const struct ck_code_range code = {(uint32_t)ck_little_endian(data + 2, 2),
                                       (uint32_t)ck_little_endian(data + 4, 2)};
    const struct ck_span input = {data + header_size, size - header_size};
    ptx_restores(input, restored_size);
    cubin_restores(input, code, restored_size);
    return 0;
}
