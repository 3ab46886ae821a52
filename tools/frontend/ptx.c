/* The front end for a source that is PTX already. */
#include "frontend/frontend.h"

#include "frontend/dryrun.h"
#include "frontend/ptxas.h"
#include "support/file.h"
#include "support/path.h"

static bool open_ptxas_alone(struct toolchain *toolchain)
{
    if (!ptxas_open_toolkits(toolchain))
        return false;
    toolchain->summary =
        ck_format(toolchain->arena, "ptxas %s in %s (by %s)", json_text(toolchain->record, "ptxas"),
                  toolchain->toolkit.root, toolchain->toolkit.found_by);
    return true;
}

static bool read_tier(const struct source *source, const char *path, cukiln_tier *tier)
{
    (void)source;
    struct ck_arena scratch = {0};
    struct ck_bytes text;
    struct ck_ptx ptx = {0};
    const bool read = ck_read_text(&scratch, path, CK_MAX_ARTIFACT_SIZE, &text) &&
                      (ck_ptx_read(&scratch, text, &ptx) || ck_error("%s: %s", path, cukiln_error_message()));
    *tier = ptx.target;
    ck_arena_free(&scratch);
    return read;
}

static bool plan(struct toolchain *toolchain, struct unit *unit)
{
    struct ck_arena *arena = toolchain->arena;
    const ck_strings flags = unit->area->settings.flags;
    if (toolchain->nvcc.count > 0) {
        struct dryrun dryrun;
        if (!dryrun_ask(toolchain, newest_target(toolchain), flags, &dryrun))
            return false;
        unit->ptxas_flags = ptxas_flags_from_nvcc(arena, dryrun.ptxas);
        return true;
    }
    ck_strings unused = {0};
    unit->ptxas_flags =
        ptxas_flags_from_table(arena, flags, toolchain->nvrtc ? CK_AS_NVRTC : CK_AS_NVCC, &unused);
    for (size_t i = 0; i < unused.count; i++) /* beside NVRTC, the table's flags serve the other areas */
        if (!toolchain->nvrtc || ck_strings_have(unit->area->own.flags, unused.items[i]))
            ck_strings_add(
                arena, &unit->warnings,
                ck_format(arena,
                          "the flag %s does nothing to a PTX source; give ptxas's own flags after -Xptxas",
                          unused.items[i]));
    return true;
}

static bool read_source(struct workspace *work, const struct unit *unit, struct compiled *compiled)
{
    const char *path = ck_path_join(&work->arena, work->root, unit->source->path);
    compiled->trace.source = unit->source->path;
    compiled->trace.started = ck_file_clock_last_tick();
    return ck_read_text(&work->arena, path, CK_MAX_ARTIFACT_SIZE, &compiled->output);
}

static bool assemble_plainly(struct workspace *work, const struct unit *unit, ck_tiers sms,
                             struct plain_output *output)
{
    struct ck_arena *arena = &work->arena;
    struct compiled source = {0};
    if (!read_source(work, unit, &source))
        return false;
    output->ptx = source.output;
    for (size_t i = 0; i < sms.count; i++) {
        const cukiln_tier target = {sms.items[i].number, unit->tier.suffix};
        if (!ptxas_run(work, "plain", command_for_target(arena, unit->ptxas_flags, target), source.output,
                       &output->cubins[i]))
            return false;
    }
    return true;
}

const struct frontend ptx_frontend = {.open = open_ptxas_alone,
                                      .read_tier = read_tier,
                                      .plan = plan,
                                      .compile = read_source,
                                      .compile_plainly = assemble_plainly};
