#include "pack/lzma_pack.h"

#include "codec/lzma_unpack.h"

#include <lzma.h>

bool ck_lzma_pack(struct ck_span part, struct ck_span prefix, enum ck_lzma_model model,
                  struct ck_stream *packed)
{
    const bool is_code = model == CK_LZMA_INSTRUCTIONS;
    const uint32_t place_bits = is_code ? 4 : 0; /* an instruction has 16 bytes */
    lzma_options_lzma options = {
        .dict_size = ck_lzma_dictionary_size(prefix.size, part.size),
        .preset_dict = prefix.size > 0 ? prefix.bytes : NULL,
        .preset_dict_size = (uint32_t)prefix.size,
        .lc = is_code ? 0 : 1,
        .lp = place_bits,
        .pb = place_bits,
        .mode = LZMA_MODE_NORMAL,
        .nice_len = is_code ? 128 : 273, /* looking for longer matches saves nothing in code */
        .mf = LZMA_MF_BT4,
    };
    const lzma_filter filters[] = {{LZMA_FILTER_LZMA2, &options}, {LZMA_VLI_UNKNOWN, NULL}};

    *packed = (struct ck_stream){0};
    return ck_stream_reserve(packed, lzma_stream_buffer_bound(part.size)) &&
           lzma_raw_buffer_encode(filters, NULL, part.bytes, part.size, packed->bytes, &packed->size,
                                  packed->capacity) == LZMA_OK;
}
