#include "inspect/gpus.h"

#include "os/os.h"

static const struct {
    uint16_t sm;
    const char *name;
} gpus[] = {
    {50, "GTX 750"},   {52, "GTX 900"}, {60, "P100"},   {61, "GTX 10"},  {70, "V100"},      {72, "Xavier"},
    {75, "T4/RTX 20"}, {80, "A100"},    {86, "RTX 30"}, {87, "Orin"},    {89, "L4/RTX 40"}, {90, "H100"},
    {100, "B200"},     {103, "B300"},   {110, "Thor"},  {120, "RTX 50"}, {121, "GB10"},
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

tier_list common_sms(struct ck_arena *arena)
{
    tier_list sms = {0};
    for (size_t i = 0; i < CK_COUNT(gpus); i++)
        if (gpus[i].sm >= 75)
            tier_list_add(arena, &sms, (cukiln_tier){gpus[i].sm, 0});
    return sms;
}

bool read_sms_option(struct ck_arena *arena, const struct arguments *arguments, enum option_id option,
                     tier_list *sms)
{
    if (!parse_sm_list(arena, option_list(arena, arguments, option), sms))
        return ck_error("--%s: %s", option_specs[option].name, cukiln_error_message());
    return sms->count > 0 || !option_given(arguments, option) ||
           ck_error("--%s names no SM", option_specs[option].name);
}

bool read_driver_option(const struct arguments *arguments, uint32_t *driver)
{
    *driver = UINT32_MAX;
    return !option_given(arguments, OPTION_DRIVER) ||
           parse_driver_version(option_value(arguments, OPTION_DRIVER), driver);
}

struct ck_variables read_variables(void)
{
    struct ck_variables variables;
    for (size_t i = 0; i < CK_VARIABLE_COUNT; i++)
        variables.values[i] = ck_os_variable(ck_variable_names[i]);
    return variables;
}

const char *variables_text(struct ck_arena *arena, const struct ck_variables *variables)
{
    enum {
        ROOM = 1024
    };
    struct ck_writer out = ck_writer(ck_alloc(arena, ROOM, 1), ROOM);
    ck_variables_write(variables, &out);
    return out.text;
}
