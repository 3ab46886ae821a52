/* Writes the bytes and numbers that codec/cursor.h reads. */
#ifndef CK_PACK_ENCODE_H
#define CK_PACK_ENCODE_H

#include "codec/cursor.h"
#include "support/arena.h"

void ck_encode_byte(struct ck_text *out, unsigned byte);
void ck_encode_number(struct ck_text *out, uint32_t number);

/* Writes the slice's size, then its bytes. */
void ck_encode_slice(struct ck_text *out, struct ck_slice slice);

static inline struct ck_slice ck_slice_of(struct ck_bytes bytes)
{
    return (struct ck_slice){(const uint8_t *)bytes.data, bytes.size};
}

static inline struct ck_slice ck_text_slice(const struct ck_text *text)
{
    return ck_slice_of(ck_text_bytes(text));
}

/* A quick hash, whose high bits are the good ones. */
static inline uint64_t ck_mix(uint64_t value)
{
    return (value ^ value >> 32) * UINT64_C(0x9e3779b97f4a7c15);
}

/* The inverse of ck_difference_of. */
static inline uint32_t ck_number_of(uint32_t difference)
{
    return (difference << 1) ^ (0U - (difference >> 31));
}

#endif
