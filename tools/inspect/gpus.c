#include "inspect/gpus.h"

#include "project/targets.h"

static const struct {
    uint16_t sm;
    const char *name;
} gpus[] = {
    {50, "GTX 750"},   {52, "GTX 900"}, {60, "P100"},   {61, "GTX 10"}, {70, "V100"},      {72, "Xavier"},
    {75, "T4/RTX 20"}, {80, "A100"},    {86, "RTX 30"}, {87, "Orin"},   {89, "L4/RTX 40"}, {90, "H100"},
    {100, "B200"},     {103, "B300"},   {107, "Rubin"}, {110, "Thor"},  {120, "RTX 50"},   {121, "GB10"},
};

const char *gpu_name(uint32_t sm)
{
    for (size_t i = 0; i < CK_COUNT(gpus); i++)
        if (gpus[i].sm == sm)
            return gpus[i].name;
    return "";
}

const char *gpu_label(struct ck_arena *arena, uint32_t sm)
{
    return *gpu_name(sm) ? ck_format(arena, "sm_%u (%s)", sm, gpu_name(sm)) : ck_format(arena, "sm_%u", sm);
}

ck_tiers common_sms(struct ck_arena *arena)
{
    ck_tiers sms = {0};
    for (size_t i = 0; i < CK_COUNT(gpus); i++)
        if (gpus[i].sm >= 75)
            tier_list_add(arena, &sms, (cukiln_tier){gpus[i].sm, 0});
    return sms;
}
