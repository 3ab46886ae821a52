#include "table/driver_rule.h"

static bool is_candidate(const struct ck_driver_choice *choice, cukiln_kind kind, cukiln_tier target)
{
    return ck_tier_runs_on(target, choice->sm) &&
           (kind == CUKILN_KIND_PTX || (!choice->force_jit && ck_cubin_runs_on(target.number, choice->sm)));
}

static bool beats_winner(const struct ck_driver_choice *choice, cukiln_kind kind, cukiln_tier target)
{
    if (kind != choice->kind)
        return kind == CUKILN_KIND_CUBIN;
    const int order = ck_tier_compare(target, choice->target);
    const bool wins_ties = kind == CUKILN_KIND_PTX && target.number == choice->sm && !target.suffix;
    return order > 0 || (order == 0 && wins_ties);
}

void ck_driver_offer(struct ck_driver_choice *choice, const void *entry, cukiln_kind kind, cukiln_tier target)
{
    if (is_candidate(choice, kind, target) && (!choice->entry || beats_winner(choice, kind, target)))
        *choice = (struct ck_driver_choice){choice->sm, choice->force_jit, entry, kind, target};
}

const struct ck_artifact *ck_driver_takes(const struct ck_area *area, uint32_t sm, bool force_jit)
{
    struct ck_driver_choice choice = {.sm = sm, .force_jit = force_jit};
    CK_EACH (const struct ck_artifact, artifact, area->artifacts)
        if (artifact->shipped)
            ck_driver_offer(&choice, artifact, artifact->kind, artifact->tier);
    return choice.entry;
}
