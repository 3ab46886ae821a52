/* Reads the bytes and numbers of an index or a transformed artifact, and never reads past their end. */
#ifndef CK_CODEC_CURSOR_H
#define CK_CODEC_CURSOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct ck_cursor {
    const uint8_t *next;
    const uint8_t *end;
    bool failed; /* set by the first read that the input cannot satisfy, and never cleared */
};

struct ck_slice {
    const uint8_t *bytes;
    size_t size;
};

static inline struct ck_cursor ck_cursor(struct ck_slice slice)
{
    return (struct ck_cursor){slice.bytes, slice.bytes + slice.size, false};
}

/* Whether it has read all its bytes, and no more. */
static inline bool ck_cursor_finished(const struct ck_cursor *cursor)
{
    return cursor->next == cursor->end && !cursor->failed;
}

/* Reads 7 bits from each of at most 5 bytes, lowest first, until a byte is below 0x80. Returns 0 on failure.
 */
uint32_t ck_cursor_number(struct ck_cursor *cursor);

/* Reads `size` bytes. On failure the slice is empty, but its pointer is still valid. */
struct ck_slice ck_cursor_bytes(struct ck_cursor *cursor, size_t size);

/* Reads a number, then that many bytes. */
struct ck_slice ck_cursor_slice(struct ck_cursor *cursor);

/* Differences are stored as 0, -1, 1, -2, 2 and so on, and are added modulo 2^32. */
static inline uint32_t ck_difference_of(uint32_t number)
{
    return (number >> 1) ^ (0U - (number & 1));
}

#endif
