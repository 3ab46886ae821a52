#include "table/target.h"

#include <string.h>

/* Unlike tolower, this is the same in every locale. */
static int lower(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static bool take_word(struct ck_span *rest, const char *word)
{
    const size_t length = strlen(word);
    if (rest->length < length)
        return false;
    for (size_t i = 0; i < length; i++)
        if (lower(rest->text[i]) != word[i])
            return false;
    *rest = (struct ck_span){rest->text + length, rest->length - length};
    return true;
}

static bool take_digit(struct ck_span *rest, uint32_t *number)
{
    if (rest->length == 0 || rest->text[0] < '0' || rest->text[0] > '9' || *number > CK_TARGET_MAX)
        return false;
    *number = *number * 10 + (uint32_t)(rest->text[0] - '0');
    *rest = (struct ck_span){rest->text + 1, rest->length - 1};
    return true;
}

cukiln_status ck_target_parse(struct ck_span text, cukiln_tier *target)
{
    struct ck_span rest = text;
    if (take_word(&rest, "compute") || take_word(&rest, "sm"))
        take_word(&rest, "_");

    uint32_t number = 0;
    while (take_digit(&rest, &number))
        continue;
    const bool dotted = take_word(&rest, ".");
    const bool whole = !dotted || take_digit(&rest, &number);
    const uint16_t suffix = take_word(&rest, "a") ? 'a' : take_word(&rest, "f") ? 'f' : 0;

    const int shown = text.length < 64 ? (int)text.length : 64;
    if (!dotted && rest.length == 0 && number > 0 && number < CK_TARGET_MIN)
        return cukiln_fail(CUKILN_ERROR_INVALID_ARGUMENT, "target \"%.*s\" is ambiguous: write %u.0 or %u0",
                           shown, text.text, number, number);
    if (!whole || rest.length > 0 || number < CK_TARGET_MIN || number > CK_TARGET_MAX)
        return cukiln_fail(CUKILN_ERROR_INVALID_ARGUMENT,
                           "\"%.*s\" is not a target: write one like 86, 8.6, sm_86 or compute_90a", shown,
                           text.text);
    *target = (cukiln_tier){(uint16_t)number, suffix};
    return CUKILN_OK;
}

bool ck_tier_valid(cukiln_tier tier)
{
    return tier.number >= CK_TARGET_MIN && tier.number <= CK_TARGET_MAX &&
           (tier.suffix == 0 || tier.suffix == 'f' || tier.suffix == 'a');
}

static int rank(cukiln_tier tier)
{
    return tier.number * 3 + (tier.suffix == 'a' ? 2 : tier.suffix == 'f');
}

int ck_tier_compare(cukiln_tier a, cukiln_tier b)
{
    return rank(a) - rank(b);
}

bool ck_sm_is_tegra(uint32_t sm)
{
    return sm == 32 || sm == 53 || sm == 62 || sm == 72 || sm == 87 || sm == 88 || sm == 101 || sm == 110;
}

bool ck_cubin_runs_on(uint32_t built, uint32_t sm)
{
    return built == sm ||
           (built / 10 == sm / 10 && built < sm && !ck_sm_is_tegra(built) && !ck_sm_is_tegra(sm));
}

bool ck_tier_runs_on(cukiln_tier tier, uint32_t sm)
{
    if (tier.number == 101 && sm == 110) /* CUDA 13 renumbered Thor, and assembles its old PTX for it */
        return true;
    if (tier.suffix == 'a')
        return tier.number == sm;
    if (tier.suffix == 'f') /* a family is the set of SMs that share machine code */
        return ck_cubin_runs_on(tier.number, sm);
    return tier.number <= sm;
}

const cukiln_tier *ck_tier_choose(ck_tiers tiers, uint32_t sm, cukiln_tier limit)
{
    const cukiln_tier *best = NULL;
    CK_EACH (const cukiln_tier, tier, tiers)
        if (ck_tier_runs_on(*tier, sm) && (!limit.number || ck_tier_compare(*tier, limit) <= 0))
            best = tier;
    return best;
}

struct ck_label ck_tier_label(cukiln_tier tier)
{
    const char suffix[] = {(char)tier.suffix, '\0'};
    return ck_label("%u%s", tier.number, suffix);
}

struct ck_label ck_version_label(uint32_t version)
{
    return ck_label("%u.%u", version / 1000, version % 1000 / 10);
}
