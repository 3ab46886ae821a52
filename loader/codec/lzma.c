/* A part is exactly one raw LZMA2 stream, with the prefix as its preset dictionary. */
#include <cukiln/lzma.h>

#include "base/version.h"
#include "codec/lzma_dictionary.h"

#include <lzma.h>

CK_MARK_PART("liblzma " LZMA_VERSION_STRING);

cukiln_status cukiln_lzma_unpack(cukiln_blob packed, cukiln_blob prefix, void *bytes, size_t size)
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
    stream.next_out = bytes;
    stream.avail_out = size;
    while (result == LZMA_OK) /* liblzma reports an error once it can make no progress */
        result = lzma_code(&stream, LZMA_FINISH);
    const bool exact = result == LZMA_STREAM_END && stream.avail_in == 0 && stream.avail_out == 0;
    lzma_end(&stream);

    if (result == LZMA_MEM_ERROR)
        return CUKILN_ERROR_OUT_OF_MEMORY;
    return exact ? CUKILN_OK : CUKILN_ERROR_DAMAGED;
}
