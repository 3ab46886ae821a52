#include "project/flags.h"

#include "table/target.h"

#include <string.h>

flag_list flags_pair(struct ck_arena *arena, ck_strings flags)
{
    flag_list list = {0};
    for (size_t i = 0; i < flags.count; i++) {
        const char *word = flags.items[i];
        const char *equals = strchr(word, '=');
        struct flag flag = {word, NULL};
        if (equals)
            flag = (struct flag){ck_copy(arena, word, (size_t)(equals - word)), equals + 1};
        else if (i + 1 < flags.count && flags.items[i + 1][0] != '-')
            flag.value = flags.items[++i];
        CK_PUSH(arena, list) = flag;
    }
    return list;
}

bool flags_take_value(ck_strings flags, size_t *at, const char *names, const char **value)
{
    const char *flag = flags.items[*at];
    const bool joined = names[2] == ' ' && strncmp(flag, names, 2) == 0 && flag[2] != '\0' && flag[2] != '=';
    if (joined)
        *value = flag + 2;
    else if (!ck_flag_is(flag, names))
        return false;
    else if (strchr(flag, '='))
        *value = strchr(flag, '=') + 1;
    else
        *value = *at + 1 < flags.count ? flags.items[++*at] : "";
    return true;
}

bool flags_have(ck_strings flags, const char *names)
{
    for (size_t i = 0; i < flags.count; i++)
        if (ck_flag_is(flags.items[i], names))
            return true;
    return false;
}

bool flags_check_no_tile(ck_strings flags)
{
    return !flags_have(flags, "--enable-tile -enable-tile --tile-only -tile-only") ||
           flags_have(flags, "--simt-only -simt-only") ||
           ck_error(
               "a table cannot hold Tile kernels: build those with nvcc itself, and give --simt-only here");
}

ck_strings flags_without(struct ck_arena *arena, ck_strings flags, const char *names)
{
    ck_strings rest = {0};
    const char *value;
    for (size_t at = 0; at < flags.count; at++)
        if (!flags_take_value(flags, &at, names, &value))
            ck_strings_add(arena, &rest, flags.items[at]);
    return rest;
}

bool macro_is_undefine(const char *macro)
{
    return macro[0] == '-';
}

static struct ck_span macro_name(const char *macro)
{
    const char *name = macro_is_undefine(macro) ? macro + strlen("-U") : macro;
    return (struct ck_span){name, strcspn(name, "=(")};
}

static bool is_named_after(ck_strings macros, size_t at, bool by_undefine)
{
    const struct ck_span name = macro_name(macros.items[at]);
    for (size_t i = at + 1; i < macros.count; i++) {
        const struct ck_span later = macro_name(macros.items[i]);
        if (macro_is_undefine(macros.items[i]) == by_undefine && later.length == name.length &&
            memcmp(later.text, name.text, name.length) == 0)
            return true;
    }
    return false;
}

bool macro_is_defined_after(ck_strings macros, size_t at)
{
    return is_named_after(macros, at, false);
}

ck_strings macros_in_force(struct ck_arena *arena, ck_strings macros)
{
    ck_strings defines = {0};
    for (size_t i = 0; i < macros.count; i++)
        if (!macro_is_undefine(macros.items[i]) && !is_named_after(macros, i, true))
            ck_strings_add(arena, &defines, macros.items[i]);
    return defines;
}
