#include "project/targets.h"

#include <stdlib.h>
#include <string.h>

static const char *const kind_words[] = {
    [TARGETS_DEFAULT] = "default",     [TARGETS_LISTED] = "none",         [TARGETS_ALL] = "all",
    [TARGETS_ALL_MAJOR] = "all-major", [TARGETS_NEWEST_MAJOR] = "newest", [TARGETS_NATIVE] = "native",
};

bool tier_list_has(ck_tiers list, cukiln_tier tier)
{
    for (size_t i = 0; i < list.count; i++)
        if (ck_tier_compare(list.items[i], tier) == 0)
            return true;
    return false;
}

static int compare_tiers(const void *a, const void *b)
{
    return ck_tier_compare(*(const cukiln_tier *)a, *(const cukiln_tier *)b);
}

void tier_list_add(struct ck_arena *arena, ck_tiers *list, cukiln_tier tier)
{
    if (tier_list_has(*list, tier))
        return;
    CK_PUSH(arena, *list) = tier;
    CK_SORT(*list, compare_tiers);
}

const char *tier_list_text(struct ck_arena *arena, ck_tiers list)
{
    struct ck_text text = ck_text(arena);
    for (size_t i = 0; i < list.count; i++)
        ck_print(&text, "%s%s", i ? " " : "", ck_tier_label(list.items[i]).text);
    return list.count ? text.data : "none";
}

const char *targets_text(struct ck_arena *arena, const struct targets *targets)
{
    return targets->kind == TARGETS_LISTED ? tier_list_text(arena, targets->list) : kind_words[targets->kind];
}

static bool is_word(const char *text, const char *word)
{
    struct ck_span item;
    return ck_list_next(&text, &item) && item.length == strlen(word) &&
           strncasecmp(item.text, word, item.length) == 0 && !ck_list_next(&text, &item);
}

static bool parse_keyword(const char *text, enum targets_kind kind, struct targets *targets)
{
    *targets = (struct targets){is_word(text, kind_words[kind]) ? kind : TARGETS_LISTED, {0}};
    return is_word(text, kind_words[kind]);
}

static bool parse_list(struct ck_arena *arena, const char *text, ck_tiers *list)
{
    cukiln_tier tier;
    for (struct ck_span item; ck_list_next(&text, &item); tier_list_add(arena, list, tier))
        if (ck_target_parse(item, &tier) != CUKILN_OK)
            return false;
    return true;
}

bool parse_sm_list(struct ck_arena *arena, const char *text, ck_tiers *sms)
{
    if (!parse_list(arena, text, sms))
        return false;
    CK_EACH (const cukiln_tier, sm, *sms)
        if (sm->suffix)
            return ck_error(
                "%s is a tier, not an SM: the SM is %u, and its cubin takes the suffix of its tier",
                ck_tier_label(*sm).text, sm->number);
    return true;
}

bool parse_tiers(struct ck_arena *arena, const char *text, struct targets *targets)
{
    if (parse_keyword(text, TARGETS_ALL, targets) || parse_keyword(text, TARGETS_NATIVE, targets))
        return true;
    return parse_list(arena, text, &targets->list) &&
           (targets->list.count > 0 || ck_error("there must be a tier"));
}

bool parse_sms(struct ck_arena *arena, const char *text, struct targets *targets)
{
    return parse_keyword(text, TARGETS_ALL, targets) || parse_keyword(text, TARGETS_NATIVE, targets) ||
           parse_keyword(text, TARGETS_LISTED, targets) || parse_sm_list(arena, text, &targets->list);
}

bool parse_ptx(struct ck_arena *arena, const char *text, struct targets *targets)
{
    return parse_keyword(text, TARGETS_ALL, targets) || parse_keyword(text, TARGETS_LISTED, targets) ||
           parse_list(arena, text, &targets->list);
}

static bool take_ending(struct ck_span *item, const char *ending)
{
    const size_t length = strlen(ending);
    const bool found =
        item->length > length && strncasecmp(item->text + item->length - length, ending, length) == 0;
    item->length -= found ? length : 0;
    return found;
}

/* CMake's 90 is a cubin and PTX. PyTorch's 9.0 is only a cubin. */
static bool parse_arch(struct ck_arena *arena, struct ck_span item, struct matrix *matrix)
{
    const bool plus_ptx = take_ending(&item, "+PTX");
    const bool only_real = take_ending(&item, "-real");
    const bool only_virtual = !only_real && take_ending(&item, "-virtual");
    cukiln_tier tier;
    if (ck_target_parse(item, &tier) != CUKILN_OK)
        return false;
    tier_list_add(arena, &matrix->tiers.list, tier);
    if (!only_virtual) {
        tier_list_add(arena, &matrix->sms.list, (cukiln_tier){tier.number, 0});
        tier_list_add(arena, &matrix->real_archs, tier);
    }
    if (plus_ptx || only_virtual || (!only_real && !memchr(item.text, '.', item.length)))
        tier_list_add(arena, &matrix->ptx.list, tier);
    return true;
}

static const char *expand_torch_name(struct ck_arena *arena, struct ck_span item)
{
    static const struct {
        const char *name;
        const char *archs;
    } names[] = {
        {"Kepler", "3.5+PTX"},
        {"Kepler+Tesla", "3.7"},
        {"Maxwell", "5.0;5.2+PTX"},
        {"Maxwell+Tegra", "5.3"},
        {"Pascal", "6.0;6.1+PTX"},
        {"Volta", "7.0+PTX"},
        {"Volta+Tegra", "7.2"},
        {"Turing", "7.5+PTX"},
        {"Ampere", "8.0;8.6+PTX"},
        {"Ampere+Tegra", "8.7"},
        {"Ada", "8.9+PTX"},
        {"Hopper", "9.0+PTX"},
        {"Blackwell", "10.0;10.3;12.0;12.1+PTX"},
        {"Blackwell+Tegra", "11.0"},
    };
    struct ck_span name = item;
    const bool plus_ptx = take_ending(&name, "+PTX");
    for (size_t i = 0; i < CK_COUNT(names); i++) {
        if (name.length != strlen(names[i].name) || strncasecmp(name.text, names[i].name, name.length) != 0)
            continue;
        const bool lacks_ptx = plus_ptx && !ck_ends_with(names[i].archs, "+PTX");
        return lacks_ptx ? ck_format(arena, "%s+PTX", names[i].archs) : names[i].archs;
    }
    return ck_copy(arena, item.text, item.length);
}

bool parse_archs(struct ck_arena *arena, const char *text, struct matrix *matrix)
{
    *matrix = (struct matrix){.tiers.kind = TARGETS_LISTED,
                              .sms.kind = TARGETS_LISTED,
                              .ptx.kind = TARGETS_LISTED,
                              .from_archs = true};
    if (parse_keyword(text, TARGETS_ALL, &matrix->sms) ||
        parse_keyword(text, TARGETS_ALL_MAJOR, &matrix->sms) ||
        parse_keyword(text, TARGETS_NATIVE, &matrix->sms)) {
        matrix->tiers = matrix->sms;
        matrix->ptx.kind = matrix->sms.kind == TARGETS_NATIVE ? TARGETS_LISTED : TARGETS_NEWEST_MAJOR;
        return true;
    }
    for (struct ck_span item; ck_list_next(&text, &item);) {
        const char *expanded = expand_torch_name(arena, item);
        while (ck_list_next(&expanded, &item))
            if (!parse_arch(arena, item, matrix))
                return false;
    }
    return matrix->tiers.list.count > 0 || ck_error("there must be an architecture");
}

bool parse_driver_version(const char *text, uint32_t *version)
{
    char *end;
    const unsigned long major = strtoul(text, &end, 10);
    const bool dotted = end[0] == '.' && end[1] >= '0' && end[1] <= '9';
    const unsigned long minor = dotted ? strtoul(end + 1, &end, 10) : 0;
    if (*end || major < 1 || major > 199 || minor > 99)
        return ck_error(
            "\"%s\" is not a CUDA version: write one like 12.8, as nvidia-smi shows after \"CUDA Version\"",
            text);
    *version = (uint32_t)(major * 1000 + minor * 10);
    return true;
}

void matrix_override(struct matrix *matrix, const struct matrix *over)
{
    if (over->tiers.kind || over->sms.kind || over->ptx.kind) {
        matrix->from_archs = over->from_archs;
        matrix->real_archs = over->real_archs;
    }
    matrix->tiers = over->tiers.kind ? over->tiers : matrix->tiers;
    matrix->sms = over->sms.kind ? over->sms : matrix->sms;
    matrix->ptx = over->ptx.kind ? over->ptx : matrix->ptx;
}
