/* Both transforms and the edits, which must give back whatever they accept. */
#include "fuzz.h"

#include "codec/properties.h"

void fuzz(struct ck_arena *arena, char *input, size_t size)
{
    (void)arena;
    const struct ck_slice bytes = {(const uint8_t *)input, size};
    if (!cubin_round_trips(bytes))
        ptx_round_trips(bytes);
    const size_t half = size / 2 / CK_INSTRUCTION_SIZE * CK_INSTRUCTION_SIZE;
    edits_round_trip((struct ck_slice){bytes.bytes, half}, (struct ck_slice){bytes.bytes + half, size - half},
                     (enum ck_edit_effort)(size % 3));
}
