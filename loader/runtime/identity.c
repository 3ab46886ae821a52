/* The public calls that deal in identities. */
#include "runtime/state.h"

#include <string.h>

static cukiln_identity identity_of(const struct ck_area *area, const struct ck_artifact *artifact)
{
    cukiln_identity identity = {
        .area = area->handle,
        .tier = artifact->tier,
        .kind = artifact->sm ? CUKILN_KIND_CUBIN : CUKILN_KIND_PTX,
        .sm = artifact->sm,
    };
    const struct ck_artifact *ptx = ck_catalog_find(&area->catalog, artifact->tier, 0);
    memcpy(identity.sha256, artifact->sha256.bytes, sizeof identity.sha256);
    memcpy(identity.ptx_sha256, ptx->sha256.bytes, sizeof identity.ptx_sha256);
    return identity;
}

static cukiln_status enter(cukiln_runtime *runtime, cukiln_area handle, struct ck_area **area)
{
    const cukiln_status status = ck_area_by_handle(runtime, handle, area);
    return status ? status : ck_context_check(runtime);
}

static cukiln_status find_artifact(const struct ck_area *area, const cukiln_identity *identity,
                                   const struct ck_artifact **artifact)
{
    const struct ck_label label =
        ck_artifact_label(&(struct ck_artifact){.tier = identity->tier, .sm = identity->sm});
    *artifact =
        ck_tier_valid(identity->tier) ? ck_catalog_find(&area->catalog, identity->tier, identity->sm) : NULL;
    if (!*artifact) {
        cukiln_fail(CUKILN_ERROR_UNKNOWN_IDENTITY, "area \"%s\" holds no %s", area->blob.area, label.text);
        return CUKILN_ERROR_UNKNOWN_IDENTITY;
    }
    const cukiln_identity held = identity_of(area, *artifact);
    if (memcmp(&held, identity, sizeof held) == 0)
        return CUKILN_OK;
    return cukiln_fail(
        CUKILN_ERROR_UNKNOWN_IDENTITY,
        "%s.%s is not the identity asked for: it is of kind %d, with sha256 %s and ptx_sha256 %s",
        area->blob.area, label.text, (int)held.kind, ck_hex(ck_digest_at(held.sha256)).text,
        ck_hex(ck_digest_at(held.ptx_sha256)).text);
}

static cukiln_status check_usable(const struct ck_area *area, const struct ck_artifact *artifact)
{
    /* These two steer selection only. Whoever names an artifact has made the choice. */
    struct ck_request request = area->request;
    request.policy.force_jit = false;
    request.policy.compatible_cubins = true;
    const cukiln_status status = ck_verdict_status(ck_judge(artifact, &request));
    if (!status)
        return status;
    return cukiln_fail(status, "cannot load %s.%s on %s: it %s", area->blob.area,
                       ck_artifact_label(artifact).text, request.device,
                       ck_verdict_reason(artifact, &request).text);
}

cukiln_status cukiln_resolve(cukiln_runtime *runtime, cukiln_area area, cukiln_identity *identity)
{
    if (!runtime || !identity)
        return ck_refuse_null("cukiln_resolve");
    struct ck_area *found = NULL;
    const struct ck_artifact *artifact = NULL;
    cukiln_status status = enter(runtime, area, &found);
    if (!status)
        status = ck_select(&found->catalog, &found->request, &artifact);
    if (!status)
        *identity = identity_of(found, artifact);
    return status;
}

cukiln_status cukiln_effective(cukiln_runtime *runtime, cukiln_identity *identity)
{
    if (!runtime || !identity)
        return ck_refuse_null("cukiln_effective");
    struct ck_area *area = NULL;
    const struct ck_artifact *artifact = NULL;
    cukiln_status status = enter(runtime, identity->area, &area);
    if (!status)
        status = find_artifact(area, identity, &artifact);
    if (status || !area->request.policy.force_jit)
        return status;
    const struct ck_artifact *ptx = ck_catalog_find(&area->catalog, artifact->tier, 0);
    if (!ptx->shipped)
        return cukiln_fail(CUKILN_ERROR_NO_ARTIFACT, "JIT is forced, but %s.%s was withheld from the table",
                           area->blob.area, ck_artifact_label(ptx).text);
    *identity = identity_of(area, ptx);
    return CUKILN_OK;
}

cukiln_status cukiln_load(cukiln_runtime *runtime, const cukiln_identity *identity)
{
    if (!runtime || !identity)
        return ck_refuse_null("cukiln_load");
    struct ck_area *area = NULL;
    struct ck_image image = {0};
    cukiln_status status = ck_area_by_handle(runtime, identity->area, &area);
    if (!status)
        status = cukiln_bind(runtime);
    if (!status)
        status = find_artifact(area, identity, &image.artifact);
    if (!status)
        status = check_usable(area, image.artifact);
    return status ? status : ck_area_load(runtime, area, &image, true);
}

cukiln_status cukiln_loaded(cukiln_runtime *runtime, cukiln_area area, cukiln_identity *identity)
{
    if (!runtime || !identity)
        return ck_refuse_null("cukiln_loaded");
    struct ck_area *found = NULL;
    const cukiln_status status = enter(runtime, area, &found);
    if (status)
        return status;
    if (!atomic_load_explicit(&found->module, memory_order_acquire))
        return cukiln_fail(CUKILN_ERROR_NOT_LOADED,
                           "area \"%s\" is not loaded yet: preload it, or look up one of its kernels",
                           found->blob.area);
    *identity = identity_of(found, found->loaded);
    return CUKILN_OK;
}
