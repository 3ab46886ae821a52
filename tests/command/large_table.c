/* Shows the build's advice a table of 1.9 GB, which would be slow to make. */
#include "pipeline/advise.h"

#include <stdlib.h>
#include <string.h>

int main(void)
{
    struct ck_arena arena = {0};
    const struct project project = {.name = "large", .only_used_tiers = true};
    const struct messages messages = messages_start(&arena);
    struct plan plan = {
        .arena = &arena, .project = &project, .toolchain = &(struct toolchain){0}, .messages = &messages};
    struct area_plan area = {.spec = &(struct area_spec){.name = "area"},
                             .collect.built.packed.size = 1900000000};
    CK_PUSH(&arena, plan.areas) = &area;
    const bool advised = advise(&plan);
    void *first = json_object_iter(messages.kinds);
    const bool passed = advised && first && strstr(json_object_iter_key(first), "--embed file") &&
                        json_integer_value(json_object_iter_value(first)) == REMARK_WARNING;
    ck_arena_free(&arena);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
