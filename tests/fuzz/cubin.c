#include "fuzz.h"

#include "code/cubin.h"
#include "code/cubin_interface.h"
#include "code/cubin_target.h"

#include <string.h>

static void check_layout(ck_layout layout)
{
    for (size_t i = 1; i < layout.count; i++)
        REQUIRE(layout.items[i - 1].offset == UINT16_MAX ||
                layout.items[i - 1].offset + layout.items[i - 1].size <= layout.items[i].offset);
}

void fuzz(struct ck_arena *arena, char *input, size_t size)
{
    const struct ck_bytes bytes = {input, size};
    struct ck_cubin cubin;
    if (ck_cubin_read(arena, bytes, &cubin))
        CK_EACH (const struct ck_usage, usage, cubin.kernels)
            REQUIRE(ck_usage_find(cubin.kernels, usage->symbol));

    struct ck_cubin_target target;
    if (ck_cubin_read_target(bytes, &target)) {
        REQUIRE(ck_tier_valid(target.tier));
        REQUIRE(!target.tier.suffix || (!target.may_be_specific && !target.may_be_family));
    }

    struct ck_cubin_interface interface;
    if (!ck_cubin_read_interface(arena, bytes, &interface))
        return;
    REQUIRE(cubin.linked);
    for (size_t i = 0; i < interface.kernels.count; i++) {
        const struct ck_kernel *kernel = &interface.kernels.items[i];
        REQUIRE(*kernel->symbol && !strpbrk(kernel->symbol, "\"\\\n "));
        REQUIRE(i == 0 || strcmp(kernel[-1].symbol, kernel->symbol) < 0);
        check_layout(kernel->layout);
    }
}
