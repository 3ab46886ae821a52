/* The output of a transform: a growing run of the bytes and numbers that codec/cursor.h reads. */
#ifndef CK_PACK_STREAM_H
#define CK_PACK_STREAM_H

#include "codec/cursor.h"

/* Starts as all zeros. Once memory runs out, `failed` is set and further writes do nothing. */
struct ck_stream {
    uint8_t *bytes;
    size_t size;
    size_t capacity;
    bool failed;
};

enum ck_transform_result {
    CK_TRANSFORM_DONE,
    CK_TRANSFORM_DECLINED, /* the input is not what the transform is for, and must be packed as it is */
    CK_TRANSFORM_NO_MEMORY
};

/* Leaves room for a difference between any two offsets. */
enum {
    CK_TRANSFORM_MAX_SIZE = 1 << 30
};

/* Makes room for `size` more bytes. Returns false, and changes nothing, if memory ran out. */
bool ck_stream_reserve(struct ck_stream *stream, size_t size);

void ck_stream_bytes(struct ck_stream *stream, const void *bytes, size_t size);
void ck_stream_byte(struct ck_stream *stream, unsigned byte);
void ck_stream_number(struct ck_stream *stream, uint32_t number);

/* Writes the span's size, then its bytes. */
void ck_stream_span(struct ck_stream *stream, struct ck_span span);

/* Frees the bytes, and leaves the stream empty. */
void ck_stream_free(struct ck_stream *stream);

static inline struct ck_span ck_stream_contents(const struct ck_stream *stream)
{
    return (struct ck_span){stream->bytes, stream->size};
}

/* The inverse of ck_difference_of. */
static inline uint32_t ck_number_of(uint32_t difference)
{
    return (difference << 1) ^ (0U - (difference >> 31));
}

#endif
