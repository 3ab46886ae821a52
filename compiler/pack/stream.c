#include "pack/stream.h"

#include <stdlib.h>
#include <string.h>

bool ck_stream_reserve(struct ck_stream *stream, size_t size)
{
    if (size <= stream->capacity - stream->size)
        return true;
    const size_t capacity = stream->size + size + stream->size / 2 + 256;
    uint8_t *bytes = capacity > stream->size ? realloc(stream->bytes, capacity) : NULL;
    if (!bytes)
        return false;
    stream->bytes = bytes;
    stream->capacity = capacity;
    return true;
}

void ck_stream_bytes(struct ck_stream *stream, const void *bytes, size_t size)
{
    if (stream->failed || size == 0)
        return;
    if (!ck_stream_reserve(stream, size)) {
        stream->failed = true;
        return;
    }
    memcpy(stream->bytes + stream->size, bytes, size);
    stream->size += size;
}

void ck_stream_byte(struct ck_stream *stream, unsigned byte)
{
    const uint8_t low = (uint8_t)byte;
    ck_stream_bytes(stream, &low, 1);
}

void ck_stream_number(struct ck_stream *stream, uint32_t number)
{
    for (; number >= 0x80; number >>= 7)
        ck_stream_byte(stream, number | 0x80);
    ck_stream_byte(stream, number);
}

void ck_stream_span(struct ck_stream *stream, struct ck_span span)
{
    ck_stream_number(stream, (uint32_t)span.size);
    ck_stream_bytes(stream, span.bytes, span.size);
}

void ck_stream_free(struct ck_stream *stream)
{
    free(stream->bytes);
    *stream = (struct ck_stream){0};
}
