#include "codec/cursor.h"

uint32_t ck_cursor_number(struct ck_cursor *cursor)
{
    uint32_t number = 0;
    for (unsigned shift = 0; shift < 32 && cursor->next < cursor->end; shift += 7) {
        const uint32_t byte = *cursor->next++;
        number |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
    cursor->failed = true;
    return 0;
}

struct ck_slice ck_cursor_bytes(struct ck_cursor *cursor, size_t size)
{
    struct ck_slice slice = {cursor->next, size};
    if (size > (size_t)(cursor->end - cursor->next)) {
        cursor->failed = true;
        slice.size = 0;
    }
    cursor->next += slice.size;
    return slice;
}

struct ck_slice ck_cursor_slice(struct ck_cursor *cursor)
{
    return ck_cursor_bytes(cursor, ck_cursor_number(cursor));
}
