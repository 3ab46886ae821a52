/* Little-endian numbers, aligned or not. */
#ifndef CK_ENDIAN_H
#define CK_ENDIAN_H

#include <stddef.h>
#include <stdint.h>

static inline uint16_t ck_get16(const uint8_t *at)
{
    return (uint16_t)(at[0] | at[1] << 8);
}

static inline uint32_t ck_get32(const uint8_t *at)
{
    return ck_get16(at) | (uint32_t)ck_get16(at + 2) << 16;
}

static inline uint64_t ck_get64(const uint8_t *at)
{
    return ck_get32(at) | (uint64_t)ck_get32(at + 4) << 32;
}

static inline void ck_put32(uint8_t *at, uint32_t value)
{
    at[0] = (uint8_t)value;
    at[1] = (uint8_t)(value >> 8);
    at[2] = (uint8_t)(value >> 16);
    at[3] = (uint8_t)(value >> 24);
}

static inline void ck_put(char *at, uint64_t value, size_t size)
{
    for (size_t i = 0; i < size; i++)
        at[i] = (char)(uint8_t)(value >> 8 * i);
}

#endif
