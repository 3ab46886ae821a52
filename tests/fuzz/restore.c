/* The readers of both transforms, of edits and of LZMA. An input is three 16-bit numbers (the size to
 * restore, and the offset and size of the code), then the tokens, script, edits or stream. */
#include "fuzz.h"

#include <cukiln/lzma.h>

#include "base/endian.h"
#include "codec/properties.h"

void fuzz(struct ck_arena *arena, char *input, size_t size)
{
    const uint8_t *bytes = (const uint8_t *)input;
    const size_t header_size = 6;
    if (size < header_size)
        return;
    const uint32_t restored_size = ck_get16(bytes);
    const struct ck_code_range code = {ck_get16(bytes + 2), ck_get16(bytes + 4)};
    const struct ck_slice rest = {bytes + header_size, size - header_size};
    ptx_restores(rest, restored_size);
    cubin_restores(rest, code, restored_size);
    const cukiln_blob prefix = {ck_alloc(arena, code.size, 1), code.size};
    edits_apply(rest, (struct ck_slice){prefix.bytes, prefix.size}, restored_size);
    cukiln_lzma_unpack((cukiln_blob){rest.bytes, rest.size}, prefix, ck_alloc(arena, restored_size, 1),
                       restored_size);
}
