#include "runtime/report.h"

#include "runtime/context.h"

static void write_area(const struct ck_module *module, struct ck_text *out)
{
    const bool loaded = atomic_load_explicit(&module->loaded, memory_order_acquire) != NULL;
    const struct ck_artifact *selected = NULL;
    ck_select(module->area, &module->request, &selected);
    const struct ck_artifact *artifact = loaded ? module->artifact : selected;
    if (!artifact) {
        ck_print(out, "%s\n", cukiln_error_message());
        return;
    }
    ck_print(out, "area \"%s\" %s %s sha256 %s (%s)\n", module->area->name, loaded ? "loaded" : "would load",
             ck_artifact_label(artifact).text, ck_hex(artifact->sha256).text,
             artifact == selected ? ck_choice_reason(module->area, &module->request, artifact).text
                                  : "the identity asked for");
}

size_t cukiln_report(cukiln_runtime *runtime, char *text, size_t size)
{
    struct ck_text out = ck_text_in(text, text ? size : 0);
    if (!runtime)
        return 0;

    struct ck_kept_message kept;
    ck_keep_message(&kept);
    ck_write_opening(runtime, &out);
    if (ck_context_check(runtime) != CUKILN_OK)
        ck_print(&out, "%s\n", cukiln_error_message());
    for (size_t i = 0; i < runtime->table.areas.count; i++)
        write_area(&runtime->modules[i], &out);
    cukiln_fail(CUKILN_OK, "%s", kept.text);
    return out.size;
}

cukiln_status cukiln_info(cukiln_runtime *runtime, cukiln_runtime_info *info)
{
    if (!runtime || !info)
        return ck_refuse_null("cukiln_info");
    *info = (cukiln_runtime_info){
        .context = runtime->context,
        .context_id = runtime->context_id,
        .device = runtime->device.ordinal,
        .sm = runtime->device.sm,
        .driver_version = runtime->driver.version,
        .area_count = (uint32_t)runtime->table.areas.count,
        .device_name = runtime->device.name,
        .driver_path = runtime->driver.path,
    };
    return ck_context_check(runtime);
}
