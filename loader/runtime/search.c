#include "runtime/search.h"

#include <string.h>

static void start_over(struct ck_search *search, enum ck_match best)
{
    search->best = best;
    search->tiers = 0;
    search->found = (struct ck_candidate){0};
    search->ambiguous = false;
    search->choices = ck_text_in(search->buffer, sizeof search->buffer);
}

void ck_search_start(struct ck_search *search, const struct ck_module *module)
{
    search->loaded_tier = ck_area_tier_bit(module->area, module->artifact->tier);
    start_over(search, CK_MATCH_NONE);
}

bool ck_search_offer(struct ck_search *search, struct ck_candidate candidate, enum ck_match match)
{
    if (match == CK_MATCH_NONE || match < search->best)
        return false;
    if (match > search->best)
        start_over(search, match);
    search->tiers |= candidate.tiers;
    const struct ck_candidate earlier = search->found;
    if (!(candidate.tiers & search->loaded_tier) ||
        (earlier.symbol && strcmp(earlier.symbol, candidate.symbol) == 0))
        return false;

    /* Templates that differ only in an enable_if have one signature, and only their symbols tell them apart.
     */
    if (earlier.symbol && strcmp(earlier.title, candidate.title) == 0)
        ck_print(&search->choices, ", by its symbol: %s or %s", earlier.symbol, candidate.symbol);
    else
        ck_print(&search->choices, "\n  %s", candidate.title);
    search->ambiguous = earlier.symbol != NULL;
    search->found = candidate;
    return true;
}
