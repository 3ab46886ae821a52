#include "table/select.h"

#include "table/driver_rule.h"

bool ck_is_at_hand(const struct ck_artifact *artifact, const struct ck_policy *policy)
{
    return artifact->shipped || (policy->takes_kept_ptx && !artifact->needs_device_runtime);
}

/* What the driver would take from a fatbin that had all that is at hand. */
static const struct ck_artifact *winner_in_fatbin(const struct ck_area *area,
                                                  const struct ck_request *request)
{
    struct ck_driver_choice choice = {.sm = request->sm, .force_jit = request->policy.force_jit};
    CK_EACH (const struct ck_artifact, artifact, area->artifacts)
        if (ck_is_at_hand(artifact, &request->policy))
            ck_driver_offer(&choice, artifact, artifact->kind, artifact->tier);
    return choice.entry;
}

enum ck_verdict ck_judge(const struct ck_artifact *artifact, const struct ck_request *request)
{
    const struct ck_policy *policy = &request->policy;
    const bool by_drivers_rule = artifact->fatbin_header.size > 0;
    if (!ck_tier_runs_on(artifact->tier, request->sm))
        return CK_TIER_CANNOT_RUN;
    if (!by_drivers_rule && policy->tier_limit.number &&
        ck_tier_compare(artifact->tier, policy->tier_limit) > 0)
        return CK_TIER_ABOVE_LIMIT;
    if (artifact->kind == CUKILN_KIND_CUBIN) {
        if (!ck_cubin_runs_on(artifact->sm, request->sm))
            return CK_CUBIN_CANNOT_RUN;
        if (artifact->sm != request->sm && !policy->compatible_cubins && !by_drivers_rule)
            return CK_CUBIN_NOT_EXACT;
        if (policy->force_jit)
            return CK_CUBIN_UNDER_FORCED_JIT;
    } else if (!ck_is_at_hand(artifact, policy)) {
        return CK_PTX_WITHHELD;
    } else if (policy->forbid_jit) {
        return CK_PTX_FORBIDDEN;
    }
    return artifact->min_driver > request->driver ? CK_NEEDS_NEWER_DRIVER : CK_USABLE;
}

struct ck_label ck_verdict_reason(const struct ck_artifact *artifact, const struct ck_request *request)
{
    switch (ck_judge(artifact, request)) {
    case CK_USABLE:
        break;
    case CK_TIER_CANNOT_RUN:
        return ck_label("is of a tier that sm_%u cannot run", request->sm);
    case CK_TIER_ABOVE_LIMIT:
        return ck_label("is above the tier limit of %s", ck_tier_label(request->policy.tier_limit).text);
    case CK_CUBIN_CANNOT_RUN:
        return ck_label("is machine code for another SM");
    case CK_CUBIN_NOT_EXACT:
        return ck_label("is for an older SM, and compatible_cubins is off");
    case CK_CUBIN_UNDER_FORCED_JIT:
        return ck_label("is a cubin, and JIT is forced");
    case CK_PTX_WITHHELD:
        return ck_label("%s", artifact->needs_device_runtime
                                  ? "was withheld, since it cannot load without the device runtime"
                                  : "was withheld from the table");
    case CK_PTX_FORBIDDEN:
        return ck_label("needs JIT, which is forbidden");
    case CK_NEEDS_NEWER_DRIVER:
        return ck_label("needs a driver of CUDA %s, and this one is %s",
                        ck_version_label(artifact->min_driver).text, ck_version_label(request->driver).text);
    }
    return (struct ck_label){""};
}

cukiln_status ck_verdict_status(enum ck_verdict verdict)
{
    switch (verdict) {
    case CK_USABLE:
        return CUKILN_OK;
    case CK_TIER_ABOVE_LIMIT:
        return CUKILN_ERROR_TIER_LIMIT;
    case CK_PTX_FORBIDDEN:
        return CUKILN_ERROR_JIT_FORBIDDEN;
    case CK_NEEDS_NEWER_DRIVER:
        return CUKILN_ERROR_DRIVER_TOO_OLD;
    default:
        return CUKILN_ERROR_NO_ARTIFACT;
    }
}

const cukiln_tier *ck_select_tier(const struct ck_area *area, const struct ck_request *request)
{
    if (!area->is_fatbin)
        return ck_tier_choose(area->tiers, request->sm, request->policy.tier_limit);
    const struct ck_artifact *winner = winner_in_fatbin(area, request);
    winner = winner ? winner : ck_driver_takes(area, request->sm, false);
    return winner ? &winner->tier : NULL;
}

/* A tier's artifacts are any PTX, then its cubins from the oldest SM up. So the last that is usable is the
 * exact cubin, else the nearest compatible one, else the PTX. */
static const struct ck_artifact *select_in_tier(const struct ck_area *area, const struct ck_request *request,
                                                cukiln_tier tier)
{
    const struct ck_artifact *chosen = NULL;
    CK_EACH (const struct ck_artifact, artifact, area->artifacts)
        if (ck_tier_compare(artifact->tier, tier) == 0 && ck_judge(artifact, request) == CK_USABLE)
            chosen = artifact;
    return chosen;
}

static const struct ck_artifact *find_cubin(const struct ck_area *area, cukiln_tier tier, uint32_t sm)
{
    return ck_area_find_artifact(area,
                                 &(struct ck_artifact){.tier = tier, .kind = CUKILN_KIND_CUBIN, .sm = sm});
}

static cukiln_status refuse_tiers(const struct ck_area *area, const struct ck_request *request)
{
    const struct ck_label tiers = ck_tiers_text(area->tiers, UINT64_MAX);
    if (ck_tier_choose(area->tiers, request->sm, (cukiln_tier){0}))
        return cukiln_fail(
            CUKILN_ERROR_TIER_LIMIT,
            "area \"%s\" has nothing for %s within the tier limit of %s: its tiers are %s; raise "
            "the limit (CUKILN_TIER or the tier_limit option), or add a lower tier",
            area->name, request->device, ck_tier_label(request->policy.tier_limit).text, tiers.text);
    return cukiln_fail(CUKILN_ERROR_NO_ARTIFACT,
                       "area \"%s\" has nothing for %s: its tiers are %s; add %u to its tiers", area->name,
                       request->device, tiers.text, request->sm);
}

static cukiln_status refuse_artifacts(const struct ck_area *area, const struct ck_request *request,
                                      cukiln_tier tier)
{
    char text[600];
    struct ck_text out = ck_text_in(text, sizeof text);
    const struct ck_artifact *ptx = ck_area_find_ptx(area, tier);
    const struct ck_artifact *cubin = find_cubin(area, tier, request->sm);
    if (cubin)
        ck_print(&out, "%s %s", ck_artifact_label(cubin).text, ck_verdict_reason(cubin, request).text);
    else
        ck_print(&out, "tier %s has no cubin for sm_%u", ck_tier_label(tier).text, request->sm);
    if (ptx)
        ck_print(&out, "; %s %s; ", ck_artifact_label(ptx).text, ck_verdict_reason(ptx, request).text);
    else
        ck_print(&out, "; the tier has no PTX; ");

    cukiln_status status = ptx ? ck_verdict_status(ck_judge(ptx, request)) : CUKILN_ERROR_NO_ARTIFACT;
    if (cubin && ck_judge(cubin, request) == CK_NEEDS_NEWER_DRIVER)
        status = CUKILN_ERROR_DRIVER_TOO_OLD;
    if (status == CUKILN_ERROR_DRIVER_TOO_OLD)
        ck_print(&out, "update the driver, or build with an older toolkit");
    else if (request->policy.force_jit && ptx && ptx->needs_device_runtime)
        ck_print(&out, "JIT cannot be forced on an area with nested launches");
    else if (!ptx && request->policy.force_jit)
        ck_print(&out, "add that tier's PTX to its sources");
    else if (!ptx)
        ck_print(&out, "add a cubin for sm_%u to its sources", request->sm);
    else if (request->policy.force_jit)
        ck_print(
            &out,
            "set CUKILN_PTX_DIR to the folder that --keep-ptx filled, or build with that tier in \"ptx\"");
    else if (request->policy.tier_limit.number)
        ck_print(&out, "build with %u in its SMs and \"cubins\": \"every-tier\"", request->sm);
    else
        ck_print(&out, "add %u to its SMs", request->sm);

    struct ck_request compatible = *request;
    compatible.policy.compatible_cubins = true;
    const struct ck_artifact *older = select_in_tier(area, &compatible, tier);
    if (older)
        ck_print(&out, ", or set compatible_cubins to run its sm_%u cubin", older->sm);
    return cukiln_fail(status, "area \"%s\" has nothing for %s: %s", area->name, request->device, text);
}

/* The driver tries no other entry if its first choice cannot load, so neither does this. */
static cukiln_status select_in_fatbin(const struct ck_area *area, const struct ck_request *request,
                                      const struct ck_artifact **chosen)
{
    const struct ck_artifact *winner = winner_in_fatbin(area, request);
    const enum ck_verdict verdict = winner ? ck_judge(winner, request) : CK_TIER_CANNOT_RUN;
    *chosen = verdict == CK_USABLE ? winner : NULL;
    if (*chosen)
        return CUKILN_OK;
    const bool forced = request->policy.force_jit;
    const struct ck_label reason =
        winner
            ? ck_label("%s %s", ck_artifact_label(winner).text, ck_verdict_reason(winner, request).text)
            : ck_label(
                  "%sits fatbin has no %sPTX that this GPU can run; compile its source with code=%s_%u too",
                  forced ? "JIT is forced, and " : "", forced ? "" : "cubin or ", forced ? "compute" : "sm",
                  request->sm);
    return cukiln_fail(ck_verdict_status(verdict), "area \"%s\" has nothing for %s: %s", area->name,
                       request->device, reason.text);
}

cukiln_status ck_select(const struct ck_area *area, const struct ck_request *request,
                        const struct ck_artifact **chosen)
{
    if (area->is_fatbin)
        return select_in_fatbin(area, request, chosen);
    const cukiln_tier *tier = ck_select_tier(area, request);
    *chosen = tier ? select_in_tier(area, request, *tier) : NULL;
    if (*chosen)
        return CUKILN_OK;
    return tier ? refuse_artifacts(area, request, *tier) : refuse_tiers(area, request);
}

struct ck_label ck_choice_reason(const struct ck_area *area, const struct ck_request *request,
                                 const struct ck_artifact *chosen)
{
    const struct ck_artifact *exact = find_cubin(area, chosen->tier, request->sm);
    if (chosen->kind == CUKILN_KIND_CUBIN)
        return ck_label("the %s cubin", chosen == exact ? "exact" : "nearest compatible");
    if (request->policy.force_jit)
        return ck_label("JIT%s, because it is forced",
                        chosen->shipped ? "" : " of the PTX in CUKILN_PTX_DIR");
    if (area->is_fatbin)
        return ck_label("JIT, because its fatbin has no cubin that sm_%u can run", request->sm);
    if (exact)
        return ck_label("JIT, because the cubin %s", ck_verdict_reason(exact, request).text);
    return ck_label("JIT, because tier %s has no cubin for sm_%u: add %u to the area's SMs%s",
                    ck_tier_label(chosen->tier).text, request->sm, request->sm,
                    request->policy.tier_limit.number ? ", with \"cubins\": \"every-tier\"" : "");
}
