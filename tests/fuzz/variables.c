/* The environment's values, one a line. */
#include "fuzz.h"

#include "table/variables.h"

void fuzz(struct ck_arena *arena, char *input, size_t size)
{
    (void)arena, (void)size;
    struct ck_variables variables;
    for (size_t i = 0; i < CK_VARIABLE_COUNT; i++)
        variables.values[i] = strsep(&input, "\n");
    struct ck_area areas[] = {{.name = "gemm"}, {.name = "vector"}};
    const struct ck_table table = {.name = "demo", .areas = {areas, 2, 2}};
    struct ck_policy policies[] = {{.tier_limit = {90, 0}}, {.force_jit = true}};
    char text[32];
    struct ck_text out = ck_text_in(text, sizeof text);
    if (ck_variables_apply(&variables, &(struct ck_policy_scope){&table, policies, &out}) == CUKILN_OK)
        REQUIRE(ck_tier_valid(policies[0].tier_limit) && policies[0].tier_limit.number <= 90 &&
                policies[1].force_jit &&
                !policies[1].forbid_jit); /* the variables only ever tighten the options */
    ck_variables_write(&variables, &out);
}
