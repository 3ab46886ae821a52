#include "table/select.h"

#include "base/text.h"

enum ck_verdict ck_judge(const struct ck_artifact *artifact, const struct ck_request *request)
{
    const struct ck_policy *policy = &request->policy;
    if (!ck_tier_runs_on(artifact->tier, request->sm))
        return CK_TIER_CANNOT_RUN;
    if (policy->tier_limit.number && ck_tier_compare(artifact->tier, policy->tier_limit) > 0)
        return CK_TIER_ABOVE_LIMIT;
    if (artifact->sm) {
        if (!ck_cubin_runs_on(artifact->sm, request->sm))
            return CK_CUBIN_CANNOT_RUN;
        if (artifact->sm != request->sm && !policy->compatible_cubins)
            return CK_CUBIN_NOT_EXACT;
        if (policy->force_jit)
            return CK_CUBIN_UNDER_FORCED_JIT;
    } else if (!artifact->shipped) {
        return CK_PTX_WITHHELD;
    } else if (policy->forbid_jit) {
        return CK_PTX_FORBIDDEN;
    }
    return artifact->min_driver > request->driver ? CK_NEEDS_NEWER_DRIVER : CK_USABLE;
}

struct ck_reason ck_verdict_reason(const struct ck_artifact *artifact, const struct ck_request *request)
{
    struct ck_reason reason;
    struct ck_writer out = ck_writer(reason.text, sizeof reason.text);
    switch (ck_judge(artifact, request)) {
    case CK_USABLE:
        break;
    case CK_TIER_CANNOT_RUN:
        ck_write(&out, "is of a tier that sm_%u cannot run", request->sm);
        break;
    case CK_TIER_ABOVE_LIMIT:
        ck_write(&out, "is above the tier limit of %s", ck_tier_label(request->policy.tier_limit).text);
        break;
    case CK_CUBIN_CANNOT_RUN:
        ck_write(&out, "is machine code for another SM");
        break;
    case CK_CUBIN_NOT_EXACT:
        ck_write(&out, "is for an older SM, and compatible_cubins is off");
        break;
    case CK_CUBIN_UNDER_FORCED_JIT:
        ck_write(&out, "is a cubin, and JIT is forced");
        break;
    case CK_PTX_WITHHELD:
        ck_write(&out, "was withheld from the table");
        break;
    case CK_PTX_FORBIDDEN:
        ck_write(&out, "needs JIT, which is forbidden");
        break;
    case CK_NEEDS_NEWER_DRIVER:
        ck_write(&out, "needs a driver of CUDA %s, and this one is %s",
                 ck_version_label(artifact->min_driver).text, ck_version_label(request->driver).text);
        break;
    }
    return reason;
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

const struct ck_artifact *ck_select_tier(const struct ck_catalog *catalog, const struct ck_request *request)
{
    for (uint32_t i = catalog->count; i-- > 0;) {
        const struct ck_artifact *artifact = &catalog->artifacts[i];
        const enum ck_verdict verdict = ck_judge(artifact, request);
        if (artifact->sm == 0 && verdict != CK_TIER_CANNOT_RUN && verdict != CK_TIER_ABOVE_LIMIT)
            return artifact;
    }
    return NULL;
}

/* A tier's artifacts are its PTX, then its cubins from the oldest SM up. So the last that is usable is the
 * exact cubin, else the nearest compatible one, else the PTX. */
static const struct ck_artifact *select_in_tier(const struct ck_catalog *catalog,
                                                const struct ck_request *request,
                                                const struct ck_artifact *ptx)
{
    const struct ck_artifact *chosen = NULL;
    for (const struct ck_artifact *at = ptx; at < catalog->artifacts + catalog->count; at++)
        if (ck_tier_compare(at->tier, ptx->tier) == 0 && ck_judge(at, request) == CK_USABLE)
            chosen = at;
    return chosen;
}

static cukiln_status refuse_tiers(const struct ck_catalog *catalog, const struct ck_request *request)
{
    const struct ck_tier_list tiers = ck_catalog_tiers(catalog, UINT64_MAX);
    struct ck_request unlimited = *request;
    unlimited.policy.tier_limit.number = 0;
    if (ck_select_tier(catalog, &unlimited))
        return cukiln_fail(
            CUKILN_ERROR_TIER_LIMIT,
            "area \"%s\" has nothing for %s within the tier limit of %s: its tiers are %s; raise "
            "the limit (CUKILN_TIER or the tier_limit option), or add a lower tier",
            catalog->area, request->device, ck_tier_label(request->policy.tier_limit).text, tiers.text);
    return cukiln_fail(CUKILN_ERROR_NO_ARTIFACT,
                       "area \"%s\" has nothing for %s: its tiers are %s; add %u to its tiers", catalog->area,
                       request->device, tiers.text, request->sm);
}

static cukiln_status refuse_artifacts(const struct ck_catalog *catalog, const struct ck_request *request,
                                      const struct ck_artifact *ptx)
{
    char text[600];
    struct ck_writer out = ck_writer(text, sizeof text);
    cukiln_status status = ck_verdict_status(ck_judge(ptx, request));
    const struct ck_artifact *cubin = ck_catalog_find(catalog, ptx->tier, request->sm);
    if (cubin)
        ck_write(&out, "%s %s", ck_artifact_label(cubin).text, ck_verdict_reason(cubin, request).text);
    else
        ck_write(&out, "tier %s has no cubin for sm_%u", ck_tier_label(ptx->tier).text, request->sm);
    ck_write(&out, "; %s %s; ", ck_artifact_label(ptx).text, ck_verdict_reason(ptx, request).text);

    if (cubin && ck_judge(cubin, request) == CK_NEEDS_NEWER_DRIVER)
        status = CUKILN_ERROR_DRIVER_TOO_OLD;
    if (status == CUKILN_ERROR_DRIVER_TOO_OLD)
        ck_write(&out, "update the driver, or build with an older toolkit");
    else if (request->policy.force_jit)
        ck_write(&out, "build with that tier in \"ptx\"");
    else if (request->policy.tier_limit.number)
        ck_write(&out, "build with %u in its SMs and \"cubins\": \"every-tier\"", request->sm);
    else
        ck_write(&out, "add %u to its SMs", request->sm);

    struct ck_request compatible = *request;
    compatible.policy.compatible_cubins = true;
    const struct ck_artifact *older = select_in_tier(catalog, &compatible, ptx);
    if (older)
        ck_write(&out, ", or set compatible_cubins to run its sm_%u cubin", older->sm);
    return cukiln_fail(status, "area \"%s\" has nothing for %s: %s", catalog->area, request->device, text);
}

cukiln_status ck_select(const struct ck_catalog *catalog, const struct ck_request *request,
                        const struct ck_artifact **chosen)
{
    const struct ck_artifact *ptx = ck_select_tier(catalog, request);
    *chosen = ptx ? select_in_tier(catalog, request, ptx) : NULL;
    if (*chosen)
        return CUKILN_OK;
    return ptx ? refuse_artifacts(catalog, request, ptx) : refuse_tiers(catalog, request);
}

struct ck_reason ck_choice_reason(const struct ck_catalog *catalog, const struct ck_request *request,
                                  const struct ck_artifact *chosen)
{
    struct ck_reason reason;
    struct ck_writer out = ck_writer(reason.text, sizeof reason.text);
    const struct ck_artifact *exact = ck_catalog_find(catalog, chosen->tier, request->sm);
    if (chosen->sm)
        ck_write(&out, "%s", chosen == exact ? "the exact cubin" : "the nearest compatible cubin");
    else if (request->policy.force_jit)
        ck_write(&out, "JIT, because it is forced");
    else if (exact)
        ck_write(&out, "JIT, because the cubin %s", ck_verdict_reason(exact, request).text);
    else
        ck_write(&out, "JIT, because tier %s has no cubin for sm_%u: add %u to the area's SMs%s",
                 ck_tier_label(chosen->tier).text, request->sm, request->sm,
                 request->policy.tier_limit.number ? ", with \"cubins\": \"every-tier\"" : "");
    return reason;
}
