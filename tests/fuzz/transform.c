/* Both transforms, which must give back whatever they accept. */
#include "fuzz.h"

#include "codec/properties.h"

void fuzz(struct ck_arena *arena, char *input, size_t size)
{
    (void)arena;
    const struct ck_slice bytes = {(const uint8_t *)input, size};
    if (!cubin_round_trips(bytes))
        ptx_round_trips(bytes);
}
