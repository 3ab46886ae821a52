#ifndef CK_CODEC_LZMA_DICTIONARY_H
#define CK_CODEC_LZMA_DICTIONARY_H

#include <stddef.h>
#include <stdint.h>

/* An LZMA2 stream does not state the size of its dictionary, so the writer and the reader both take it from
 * here. The writer needs twelve times as much memory. */
static inline uint32_t ck_lzma_dictionary_size(size_t prefix_size, size_t part_size)
{
    const size_t smallest = 4096;
    const size_t largest = (size_t)32 << 20;
    const size_t wanted = smallest + prefix_size + part_size;
    return (uint32_t)(wanted < largest ? wanted : largest);
}

#endif
