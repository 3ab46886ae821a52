#include "pack/encode.h"

void ck_encode_byte(struct ck_text *out, unsigned byte)
{
    *ck_extend(out, 1) = (char)(uint8_t)byte;
}

void ck_encode_number(struct ck_text *out, uint32_t number)
{
    for (; number >= 0x80; number >>= 7)
        ck_encode_byte(out, number | 0x80);
    ck_encode_byte(out, number);
}

void ck_encode_slice(struct ck_text *out, struct ck_slice slice)
{
    ck_encode_number(out, (uint32_t)slice.size);
    ck_append(out, slice.bytes, slice.size);
}
