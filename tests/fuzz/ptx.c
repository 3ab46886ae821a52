/* Whatever the PTX inspector accepts must give an index that the loader's reader accepts. */
#include "fuzz.h"

#include "code/kernels.h"
#include "pack/artifact.h"

void fuzz(struct ck_arena *arena, char *input, size_t size)
{
    const struct ck_bytes text = {input, size};
    struct ck_ptx ptx;
    if (!ck_ptx_read(arena, text, &ptx))
        return;
    struct ck_artifact artifact = {.tier = ptx.target, .kind = CUKILN_KIND_PTX, .min_driver = ptx.min_driver};
    struct ck_area area = {.name = "fuzzed"};
    ck_area_add_artifact(arena, &area, artifact);
    if (!ck_kernels_merge(arena, &ptx, 1, &area))
        return;
    const struct ck_packed packed = ck_pack(arena, &area, &text, CK_COMPRESS_NONE);
    REQUIRE(ck_seal(arena, "table", &packed, 1, &(struct ck_table){0}));
}
