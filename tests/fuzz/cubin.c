#include "fuzz.h"

#include "code/cubin.h"

void fuzz(struct ck_arena *arena, char *input, size_t size)
{
    struct ck_cubin cubin;
    if (ck_cubin_read(arena, (struct ck_bytes){input, size}, &cubin))
        CK_EACH (const struct ck_usage, usage, cubin.kernels)
            REQUIRE(ck_usage_find(cubin.kernels, usage->symbol));
}
