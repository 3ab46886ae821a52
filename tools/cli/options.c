#include "cli/options.h"

#define OPTION_SPEC(id, ...) {__VA_ARGS__},
const struct option_spec option_specs[OPTION_COUNT] = {OPTIONS(OPTION_SPEC)};

bool option_given(const struct arguments *arguments, enum option_id option)
{
    return arguments->values[option].count > 0;
}

const char *option_value(const struct arguments *arguments, enum option_id option)
{
    const ck_strings values = arguments->values[option];
    return values.count ? values.items[values.count - 1] : NULL;
}

const char *option_list(struct ck_arena *arena, const struct arguments *arguments, enum option_id option)
{
    return ck_strings_join(arena, arguments->values[option], ",");
}
