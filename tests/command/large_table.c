/* Shows the build's advice a table of 1.9 GB, which would be slow to make. ctest reads what it prints. */
#include "build/build.h"

int main(void)
{
    struct ck_arena arena = {0};
    const struct project project = {.name = "large", .only_used_tiers = true};
    struct build build = {.arena = &arena, .project = &project};
    struct area_plan area = {
        .build = &build, .spec = &(struct area_spec){.name = "area"}, .packed.size = 1900000000};
    CK_PUSH(&arena, build.areas) = &area;
    const bool advised = advise(&build);
    ck_arena_free(&arena);
    return !advised;
}
