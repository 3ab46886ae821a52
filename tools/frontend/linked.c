/* The front end for sources that are linked. It compiles each as the nvcc front end does, but to an object of
 * LTO IR. The pipeline has nvlink make a tier's PTX of those. */
#include "frontend/frontend.h"

#include "frontend/nvcc.h"
#include "frontend/ptxas.h"
#include "project/flags.h"

#include <string.h>

static bool open_tools(struct toolchain *toolchain)
{
    return nvcc_frontend.open(toolchain) && nvlink_open(toolchain);
}

/* nvlink makes only PTX here, so what it would pass on to its own ptxas would be lost. */
static bool check_nvlink_options(struct ck_arena *arena, ck_strings flags)
{
    for (size_t at = 0; at < flags.count; at++) {
        const char *list = "";
        flags_take_value(flags, &at, "-Xnvlink --nvlink-options", &list);
        for (struct ck_span item; ck_list_next(&list, &item);) {
            const char *option = ck_copy(arena, item.text, item.length);
            if (ck_flag_is(option, "-g --debug -Ofc --Ofast-compile "
                                   "-Xptxas --Xptxas -maxrregcount --maxrregcount -device-stack-protector "
                                   "--device-stack-protector"))
                return ck_error("-Xnvlink %s would not reach the cubins, which ptxas makes from the linked "
                                "PTX: give ptxas its options with -Xptxas",
                                option);
        }
    }
    return true;
}

static bool plan(struct toolchain *toolchain, struct unit *unit)
{
    const ck_strings flags = unit->area->settings.flags;
    if (flags_have(flags, "-G --device-debug") &&
        !flags_have(flags, "-dopt --dopt")) /* with both, it is -lineinfo */
        return ck_error("it is linked with link-time optimisation, which nvcc does not allow with -G: use "
                        "-lineinfo, or #include its files in one source");
    /* nvcc gives these to the ptxas of a whole program, but not to the one that nvlink runs. */
    const ck_strings later_flags =
        flags_without(toolchain->arena, flags, "-Ofc --Ofast-compile -sanitize --sanitize");
    struct dryrun object;
    struct dryrun whole; /* the linked PTX is assembled as that of one source is */
    if (!check_nvlink_options(toolchain->arena, flags) ||
        !dryrun_ask_object(toolchain, unit->tier, flags, &object) ||
        !dryrun_ask(toolchain, newest_target(toolchain), later_flags, &whole))
        return false;
    nvcc_plan_commands(toolchain, &object, unit);
    unit->ptxas_flags = ptxas_flags_from_nvcc(toolchain->arena, whole.ptxas);
    return nvlink_plan(toolchain, unit->tier, later_flags, &unit->linker);
}

/* `goal` is -fatbin or -c. */
static bool compile_objects_plainly(struct workspace *work, const struct unit *unit, const char *goal,
                                    object_list *objects)
{
    const struct ck_label tier = ck_tier_label(unit->tier);
    const char *code = ck_format(&work->arena, "-gencode=arch=compute_%s,code=lto_%s", tier.text, tier.text);
    const char *extension = strcmp(goal, "-c") == 0 ? "o" : "fatbin";
    *objects = (object_list){0};
    CK_EACH (const struct source, source, unit->area->sources) {
        struct unit part = *unit;
        part.source = source;
        struct object object = {source->path,
                                .file = ck_format(&work->arena, "%s.%s", source->name, extension)};
        const char *output = ck_format(&work->arena, CK_SHARED_FOLDER "/%s", object.file);
        if (!nvcc_run_plainly(work, &part, CK_STRINGS("-rdc=true", goal, code, "-o", output)) ||
            !workspace_read(work, object.file, &object.bytes))
            return false;
        CK_PUSH(&work->arena, *objects) = object;
    }
    return true;
}

static bool compile_plainly(struct workspace *work, const struct unit *unit, ck_tiers sms,
                            struct plain_output *output)
{
    object_list objects = {0};
    if (!compile_objects_plainly(work, unit, "-fatbin", &objects) ||
        !nvlink_to_ptx(work, &unit->linker, objects, &output->ptx))
        return false;
    if (unit->tier.suffix) {
        output->why_not = "nvcc's own link drops the a or f of a target";
        return true;
    }
    /* nvlink brings in the device runtime only for host objects, so only then is the host code compiled. */
    if (ptx_may_need_more(output->ptx) && !compile_objects_plainly(work, unit, "-c", &objects))
        return false;
    output->why_not =
        "nvcc links afresh for each SM, so only the cubin of a tier's own SM comes from its PTX";
    for (size_t i = 0; i < sms.count; i++)
        if (sms.items[i].number == unit->tier.number &&
            !nvlink_to_cubin(work, &unit->linker, objects, &output->cubins[i]))
            return false;
    return true;
}

const struct frontend linked_frontend = {.worth_caching = true,
                                         .open = open_tools,
                                         .plan = plan,
                                         .compile = nvcc_compile,
                                         .compile_plainly = compile_plainly};
