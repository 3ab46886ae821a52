/* Targets, and the other short texts of a command line. */
#include "fuzz.h"

#include "base/suggest.h"
#include "project/settings.h"
#include "table/signature.h"

void fuzz(struct ck_arena *arena, char *input, size_t size)
{
    cukiln_tier tier;
    cukiln_tier again;
    if (ck_target_parse((struct ck_span){input, size}, &tier) == CUKILN_OK)
        REQUIRE(ck_tier_valid(tier) &&
                ck_target_parse(ck_span(ck_tier_label(tier).text), &again) == CUKILN_OK &&
                ck_tier_compare(tier, again) == 0);
    struct targets targets;
    if (parse_tiers(arena, input, &targets))
        REQUIRE(parse_tiers(arena, targets_text(arena, &targets), &targets));
    parse_sms(arena, input, &targets);
    parse_archs(arena, input, &(struct matrix){0});
    parse_driver_version(input, &(uint32_t){0});

    ck_strings words = {0};
    struct settings settings = {0};
    if (ck_split_words(arena, input, &words) && settings_add_flags(arena, &settings, words))
        REQUIRE(!strpbrk(ck_strings_join(arena, settings.flags, ""), "$`\"';&|\n"));
    struct ck_suggestions near = {.wanted = words.count ? words.items[0] : ""};
    for (size_t i = 1; i < words.count; i++) {
        ck_signature_match(words.items[i], near.wanted);
        ck_suggest(&near, ck_signature_stem(words.items[i]));
    }
    ck_advice(&near);
}
