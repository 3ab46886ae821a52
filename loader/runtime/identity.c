/* The public calls that deal in identities. */
#include "runtime/areas.h"
#include "runtime/context.h"
#include "runtime/module.h"

#include <string.h>

static cukiln_status find_live_module(cukiln_runtime *runtime, cukiln_area handle, struct ck_module **module)
{
    const cukiln_status status = ck_module_by_handle(runtime, handle, module);
    return status ? status : ck_context_check(runtime);
}

static cukiln_status find_artifact(const struct ck_module *module, const cukiln_identity *identity,
                                   const struct ck_artifact **artifact)
{
    const struct ck_artifact wanted = {.tier = identity->tier, .kind = identity->kind, .sm = identity->sm};
    if (!ck_artifact_valid(&wanted)) {
        cukiln_fail(CUKILN_ERROR_UNKNOWN_IDENTITY, "the identity's tier, kind and sm name no artifact");
        return CUKILN_ERROR_UNKNOWN_IDENTITY;
    }
    const struct ck_label label = ck_artifact_label(&wanted);
    *artifact = ck_area_find_artifact(module->area, &wanted);
    if (!*artifact) {
        cukiln_fail(CUKILN_ERROR_UNKNOWN_IDENTITY, "area \"%s\" holds no %s", module->area->name, label.text);
        return CUKILN_ERROR_UNKNOWN_IDENTITY;
    }
    const cukiln_identity held = ck_identity(module->area, *artifact);
    if (memcmp(&held, identity, sizeof held) == 0)
        return CUKILN_OK;
    return cukiln_fail(CUKILN_ERROR_UNKNOWN_IDENTITY,
                       "%s.%s is not the identity asked for: it has sha256 %s and ptx_sha256 %s",
                       module->area->name, label.text, ck_hex(ck_digest_at(held.sha256)).text,
                       ck_hex(ck_digest_at(held.ptx_sha256)).text);
}

static cukiln_status check_usable(const struct ck_module *module, const struct ck_artifact *artifact)
{
    /* These two steer selection only. Whoever names an artifact has made the choice. */
    struct ck_request request = module->request;
    request.policy.force_jit = false;
    request.policy.compatible_cubins = true;
    const cukiln_status status = ck_verdict_status(ck_judge(artifact, &request));
    if (!status)
        return status;
    return cukiln_fail(status, "cannot load %s.%s on %s: it %s", module->area->name,
                       ck_artifact_label(artifact).text, request.device,
                       ck_verdict_reason(artifact, &request).text);
}

cukiln_status cukiln_resolve(cukiln_runtime *runtime, cukiln_area area, cukiln_identity *identity)
{
    if (!runtime || !identity)
        return ck_refuse_null("cukiln_resolve");
    struct ck_module *module = NULL;
    const struct ck_artifact *artifact = NULL;
    cukiln_status status = find_live_module(runtime, area, &module);
    if (!status)
        status = ck_select(module->area, &module->request, &artifact);
    if (!status)
        *identity = ck_identity(module->area, artifact);
    return status;
}

cukiln_status cukiln_effective(cukiln_runtime *runtime, cukiln_identity *identity)
{
    if (!runtime || !identity)
        return ck_refuse_null("cukiln_effective");
    struct ck_module *module = NULL;
    const struct ck_artifact *artifact = NULL;
    cukiln_status status = find_live_module(runtime, identity->area, &module);
    if (!status)
        status = find_artifact(module, identity, &artifact);
    if (status || !module->request.policy.force_jit)
        return status;
    const struct ck_artifact *ptx = ck_area_find_ptx(module->area, artifact->tier);
    if (!ptx || !ck_is_at_hand(ptx, &module->request.policy))
        return cukiln_fail(
            CUKILN_ERROR_NO_ARTIFACT, "JIT is forced, but area \"%s\" has %s PTX of tier %s%s",
            module->area->name, ptx ? "withheld the" : "no", ck_tier_label(artifact->tier).text,
            ptx && ptx->needs_device_runtime ? ", which cannot load without the device runtime" : "");
    *identity = ck_identity(module->area, ptx);
    return CUKILN_OK;
}

cukiln_status cukiln_load(cukiln_runtime *runtime, const cukiln_identity *identity)
{
    if (!runtime || !identity)
        return ck_refuse_null("cukiln_load");
    struct ck_module *module = NULL;
    struct ck_image image = {.memory.at_once = true};
    bool pushed = false;
    cukiln_status status = ck_module_by_handle(runtime, identity->area, &module);
    if (!status)
        status = ck_context_enter(runtime, &pushed);
    if (!status)
        status = find_artifact(module, identity, &image.artifact);
    if (!status)
        status = check_usable(module, image.artifact);
    if (!status)
        status = ck_module_load(runtime, module, &image, true);
    return ck_context_leave(runtime, pushed, status);
}

cukiln_status cukiln_loaded(cukiln_runtime *runtime, cukiln_area area, cukiln_identity *identity)
{
    if (!runtime || !identity)
        return ck_refuse_null("cukiln_loaded");
    struct ck_module *module = NULL;
    const cukiln_status status = find_live_module(runtime, area, &module);
    if (status)
        return status;
    if (!atomic_load_explicit(&module->loaded, memory_order_acquire))
        return cukiln_fail(CUKILN_ERROR_NOT_LOADED,
                           "area \"%s\" is not loaded yet: preload it, or look up one of its kernels",
                           module->area->name);
    *identity = ck_identity(module->area, module->artifact);
    return CUKILN_OK;
}
