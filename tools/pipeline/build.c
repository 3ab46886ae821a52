#include "pipeline/build.h"

#include "code/kernels.h"
#include "emit/compile_commands.h"
#include "emit/depfile.h"
#include "emit/output.h"
#include "frontend/host_headers.h"
#include "os/os.h"
#include "pipeline/advise.h"
#include "pipeline/gather.h"
#include "pipeline/no_handle.h"
#include "pipeline/schedule.h"
#include "pipeline/unchanged.h"
#include "report/grid.h"
#include "support/file.h"
#include "support/path.h"

#include <signal.h>

struct build {
    const struct build_options *options;
    struct ck_cache cache;
    struct toolchain toolchain;
    struct messages messages;
    struct jobserver server;
    struct plan plan;
    struct output_folder folder;
    struct built_table built;
    struct schedule_result steps;
    const char *summary;
};

static size_t count_kernels(const struct ck_area *area)
{
    size_t count = 0;
    CK_EACH (const struct ck_kernel, kernel, area->kernels)
        count += ck_kernel_is_first_of_its_name(area, kernel);
    return count;
}

static const char *summarise(const struct plan *plan, struct ck_digest digest)
{
    struct ck_arena *arena = plan->arena;
    struct grid grid = {.arena = arena};
    uint64_t all_raw = 0;
    uint64_t all_packed = 0;
    GRID_ROW(&grid, "area", "kernels", "tiers", "SMs", "raw", "packed");
    for (size_t i = 0; i < plan->areas.count; i++) {
        const struct area_plan *area = plan->areas.items[i];
        const struct built_area *built = &area->collect.built;
        uint64_t raw = 0;
        CK_EACH (const struct ck_artifact, artifact, built->index.artifacts)
            raw += artifact->shipped ? artifact->size : 0;
        GRID_ROW(&grid, area->spec->name, ck_format(arena, "%zu", count_kernels(&built->index)),
                 tier_list_text(arena, area->targets.tiers), tier_list_text(arena, area->targets.sms),
                 size_text(arena, raw), size_text(arena, built->packed.size),
                 area->targets.unserved.count
                     ? ck_format(arena, "does not serve %s", tier_list_text(arena, area->targets.unserved))
                     : "");
        all_raw += raw;
        all_packed += built->packed.size;
    }
    if (plan->areas.count > 1)
        GRID_ROW(&grid, "total", "", "", "", size_text(arena, all_raw), size_text(arena, all_packed));
    return ck_format(arena, "%s\ntable %s, digest %s", grid_text(&grid, ""), plan->project->name,
                     ck_hex(digest).text);
}

/* This comes before any compile, since an editor is most needed while a source does not build. */
static bool write_compile_commands(const struct plan *plan, const char *path)
{
    struct compile_commands commands = {plan->project->root, plan->toolchain->toolkit.root, {0}};
    for (size_t i = 0; i < plan->areas.count; i++) {
        const struct area_plan *area = plan->areas.items[i];
        if (area_is_cuda(area->spec))
            CK_PUSH(plan->arena, commands.areas) =
                (struct compiled_area){area->spec, area->targets.tiers.items[area->targets.tiers.count - 1]};
    }
    return !path || commands.areas.count == 0 || compile_commands_write(plan->arena, &commands, path);
}

static bool open_ptx_folder(struct plan *plan, const char *folder)
{
    if (!folder)
        return true;
    if (!ck_make_folders(plan->arena, folder))
        return ck_error("--keep-ptx: %s", cukiln_error_message());
    plan->keep_ptx = ck_path_real(plan->arena, folder);
    return plan->keep_ptx || ck_error("--keep-ptx: \"%s\" names no folder", folder);
}

static bool prepare(struct build *build)
{
    const struct build_options *options = build->options;
    struct plan *plan = &build->plan;
    struct ck_arena *arena = plan->arena;
    jobserver_open(arena, options->jobs, &build->server);
    if ((!options->no_cache && !ck_cache_open(arena, options->cache, &build->cache)) ||
        !toolchain_start(arena, &options->tools, &build->cache, &build->toolchain) ||
        !open_ptx_folder(plan, options->keep_ptx) || !plan_make(plan) ||
        !write_compile_commands(plan, options->compile_commands) ||
        !folder_open(arena, options->output, plan->project->name, &build->folder))
        return false;
    for (size_t i = 0; i < plan->steps.count; i++)
        plan->steps.items[i]->work.folder =
            ck_format(arena, "%s/%s", build->folder.work, plan->steps.items[i]->title);
    build->built = (struct built_table){plan->project, .toolchain = build->toolchain.record,
                                        .tool_files = build->toolchain.files,
                                        .system_folders = build->toolchain.system_folders};
    for (size_t i = 0; i < plan->areas.count; i++)
        CK_PUSH(arena, build->built.areas) = &plan->areas.items[i]->collect.built;
    return host_headers_open(&build->toolchain, plan->project, build->built.areas);
}

/* The depfile and the manifest list them with the sources, since the typed functions depend on them. */
static void add_host_inputs(struct ck_arena *arena, built_areas areas)
{
    for (size_t i = 0; i < areas.count; i++)
        if (areas.items[i]->host)
            CK_EXTEND(arena, areas.items[i]->inputs, areas.items[i]->host->inputs);
}

static bool write_output(struct build *build, struct ck_digest *digest)
{
    struct ck_arena *arena = build->plan.arena;
    const struct project *project = build->plan.project;
    struct table_handles handles = {.table = project->name};
    if ((!project->manifest_for_link && !handles_choose(arena, &build->built, &handles)) ||
        !host_headers_find_types(&build->toolchain, project->root, build->built.areas))
        return false;
    note_kernels_without_handles(arena, &build->messages, &handles);
    add_host_inputs(arena, build->built.areas);
    return output_write(&build->built, &handles, &build->folder, digest);
}

static bool run_steps(struct build *build, step_list steps)
{
    const struct schedule schedule = {steps, &build->server, &build->messages, build->options->verbose};
    const size_t ran_before = build->steps.ran;
    const bool ran = schedule_run(build->plan.arena, &schedule, &build->steps);
    build->steps.ran += ran_before;
    return ran;
}

static bool make_table(struct build *build)
{
    const struct plan *plan = &build->plan;
    struct ck_digest digest;
    const bool made = run_steps(build, plan->steps) && run_steps(build, gather_plan(plan->arena, plan)) &&
                      (plan->project->manifest_for_link || advise(plan)) && write_output(build, &digest);
    if (made) {
        build->summary = summarise(plan, digest);
        unchanged_store(plan, build->folder.hashes, build->summary);
    }
    ck_cache_trim(plan->arena, &build->cache); /* a failed build has added to the cache too */
    if (build->cache.unwritable)
        remark(REMARK_WARNING, "cannot write to the cache %s, so the next build repeats this work",
               build->cache.folder);
    return made;
}

/* With the steps that pack. An area's collecting and gathering count as one. */
static size_t count_steps(const struct plan *plan)
{
    size_t count = plan->steps.count;
    for (size_t i = 0; plan->project->compression != CK_COMPRESS_NONE && i < plan->jobs.count; i++)
        count += plan->jobs.items[i]->artifact.shipped && !plan->jobs.items[i]->only_to_check;
    return count;
}

static bool run(struct build *build)
{
    const struct build_options *options = build->options;
    struct ck_arena *arena = build->plan.arena;
    const double start = ck_os_milliseconds();
    const struct depfile_request rule = {options->depfile, options->stamp, options->output, ck_file_clock()};
    if (!prepare(build))
        return false;
    if (unchanged_find(&build->plan, options->output, &build->summary))
        add_host_inputs(arena, build->built.areas);
    else if (!make_table(build))
        return false;
    if (!depfile_write(arena, &build->built, &rule))
        return false;
    if (!options->quiet)
        print_line("%s\nbuilt by %s\n%zu of %zu steps ran, %s written in %s, %.2f s", build->summary,
                   build->toolchain.summary, build->steps.ran, count_steps(&build->plan),
                   count_text(arena, build->folder.changed.count, "file"), options->output,
                   (ck_os_milliseconds() - start) / 1e3);
    return true;
}

static void gather_verifications(struct ck_arena *arena, const struct plan *plan, struct verification *all)
{
    for (size_t i = 0; i < plan->verifications.count; i++) {
        const struct verify_job *job = plan->verifications.items[i];
        ck_strings_add_each(arena, &all->differences, "", job->differences);
        all->compared += job->compared;
        all->uncompared += job->uncompared;
        if (job->uncompared && !ck_strings_have(all->reasons, job->why_not))
            ck_strings_add(arena, &all->reasons, job->why_not);
    }
}

bool build_project(struct ck_arena *arena, const struct project *project, const struct build_options *options,
                   struct verification *verification)
{
    struct ck_arena *own = ck_subarena(arena);
    struct build build = {options, .messages = messages_start(own)};
    build.plan = (struct plan){own, project, &build.toolchain, &build.messages,
                               .against_compiler = options->against_compiler};
    ck_prepare_for_tools();
    const bool built = run(&build);
    if (verification)
        gather_verifications(arena, &build.plan, verification);
    plan_free(&build.plan);
    ck_arena_free(own);
    if (build.steps.signal) {
        remark(REMARK_NOTE, options->no_cache ? "interrupted" : "interrupted; finished steps are cached");
        raise(build.steps.signal); /* it ends the process, at once or when the signal is no longer held */
    }
    return built;
}
