/* The codec of `--compress smallest`: a raw LZMA2 stream, with the prefix as its preset dictionary. Nothing
 * else in the loader needs liblzma. */
#ifndef CK_CODEC_LZMA_UNPACK_H
#define CK_CODEC_LZMA_UNPACK_H

#include "codec/cursor.h"

enum ck_lzma_result {
    CK_LZMA_DONE,
    CK_LZMA_DAMAGED,
    CK_LZMA_NO_MEMORY
};

/* The stream does not state the size of its dictionary, so the writer and the reader must both take it from
 * here. The writer needs twelve times as much memory. */
static inline uint32_t ck_lzma_dictionary_size(size_t prefix_size, size_t part_size)
{
    const size_t smallest = 4096;
    const size_t largest = (size_t)32 << 20;
    const size_t wanted = smallest + prefix_size + part_size;
    return (uint32_t)(wanted < largest ? wanted : largest);
}

/* Succeeds only if `packed` is exactly one stream, and that gives exactly `size` bytes. The prefix may be
 * empty. */
enum ck_lzma_result ck_lzma_unpack(struct ck_span packed, struct ck_span prefix, uint8_t *part, size_t size);

#endif
