#include "codec/lzma_unpack.h"

#include <lzma.h>

enum ck_lzma_result ck_lzma_unpack(struct ck_span packed, struct ck_span prefix, uint8_t *part, size_t size)
{
    lzma_options_lzma options = {
        .dict_size = ck_lzma_dictionary_size(prefix.size, size),
        .preset_dict = prefix.size > 0 ? prefix.bytes : NULL,
        .preset_dict_size = (uint32_t)prefix.size,
    };
    const lzma_filter filters[] = {{LZMA_FILTER_LZMA2, &options}, {LZMA_VLI_UNKNOWN, NULL}};
    lzma_stream stream = LZMA_STREAM_INIT;
    lzma_ret result = lzma_raw_decoder(&stream, filters);
    stream.next_in = packed.bytes;
    stream.avail_in = packed.size;
    stream.next_out = part;
    stream.avail_out = size;
    while (result == LZMA_OK) /* liblzma reports an error once it can make no progress */
        result = lzma_code(&stream, LZMA_FINISH);
    const bool exact = result == LZMA_STREAM_END && stream.avail_in == 0 && stream.avail_out == 0;
    lzma_end(&stream);

    if (result == LZMA_MEM_ERROR)
        return CK_LZMA_NO_MEMORY;
    return exact ? CK_LZMA_DONE : CK_LZMA_DAMAGED;
}
