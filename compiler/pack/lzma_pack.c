#include "pack/lzma_pack.h"

#include "codec/lzma_dictionary.h"

#include <lzma.h>

struct ck_slice ck_lzma_pack(struct ck_arena *arena, struct ck_slice part, struct ck_slice prefix,
                             enum ck_lzma_model model)
{
    const bool is_code = model == CK_LZMA_INSTRUCTIONS;
    const uint32_t place_bits = is_code ? 4 : 0; /* an instruction has 16 bytes */
    lzma_options_lzma options = {
        .dict_size = ck_lzma_dictionary_size(prefix.size, part.size),
        .preset_dict = prefix.size > 0 ? prefix.bytes : NULL,
        .preset_dict_size = (uint32_t)prefix.size,
        .lc = model == CK_LZMA_BYTES,
        .lp = place_bits,
        .pb = place_bits,
        .mode = LZMA_MODE_NORMAL,
        .nice_len = model == CK_LZMA_BYTES ? 273 : 128, /* looking for longer matches saves nothing in code */
        .mf = LZMA_MF_BT4,
    };
    const lzma_filter filters[] = {{LZMA_FILTER_LZMA2, &options}, {LZMA_VLI_UNKNOWN, NULL}};

    const size_t bound = lzma_stream_buffer_bound(part.size);
    uint8_t *packed = ck_alloc(arena, bound, 1);
    size_t size = 0;
    if (lzma_raw_buffer_encode(filters, NULL, part.bytes, part.size, packed, &size, bound) != LZMA_OK)
        ck_exhausted(arena); /* with room for the bound, only memory can be lacking */
    return (struct ck_slice){packed, size};
}
