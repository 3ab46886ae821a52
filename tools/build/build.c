#include "build/build.h"

#include "command/console.h"
#include "command/verbs.h"
#include "output/output.h"
#include "runtime/os.h"

#include <signal.h>
#include <stdlib.h>

struct totals {
    struct schedule_result steps;
    struct output output;
    const char *summary;
};

static const char *summarise(const struct build *build, struct ck_digest digest)
{
    struct ck_arena *arena = build->arena;
    struct grid grid = {.arena = arena};
    uint64_t all_raw = 0;
    uint64_t all_packed = 0;
    GRID_ROW(&grid, "area", "kernels", "tiers", "SMs", "raw", "packed");
    for (size_t i = 0; i < build->areas.count; i++) {
        const struct area_plan *area = build->areas.items[i];
        uint64_t raw = 0;
        CK_EACH (const struct ck_artifact, artifact, area->index.artifacts)
            raw += artifact->shipped ? artifact->size : 0;
        GRID_ROW(&grid, area->spec->name, ck_format(arena, "%zu", area->index.kernels.count),
                 tier_list_text(arena, area->tiers), tier_list_text(arena, area->sms), size_text(arena, raw),
                 size_text(arena, area->packed.size),
                 area->unserved.count
                     ? ck_format(arena, "does not serve %s", tier_list_text(arena, area->unserved))
                     : "");
        all_raw += raw;
        all_packed += area->packed.size;
    }
    if (build->areas.count > 1)
        GRID_ROW(&grid, "total", "", "", "", size_text(arena, all_raw), size_text(arena, all_packed));
    return ck_format(arena, "%s\ntable %s, digest %s", grid_text(&grid, ""), build->project->name,
                     ck_hex(digest).text);
}

static void free_plan(struct build *build)
{
    for (size_t i = 0; i < build->areas.count; i++) {
        struct area_plan *area = build->areas.items[i];
        for (size_t j = 0; j < area->jobs.count; j++) {
            ck_arena_free(&area->jobs.items[j]->image_arena);
            ck_arena_free(&area->jobs.items[j]->kept);
        }
        ck_arena_free(&area->kept);
    }
}

static bool read_jobs(const struct arguments *arguments, size_t *jobs)
{
    const char *text = option_value(arguments, OPTION_JOBS);
    char *end = NULL;
    *jobs = text ? strtoul(text, &end, 10) : 0;
    return !text || (!*end && *jobs >= 1 && *jobs <= 4096) ||
           ck_error("-j takes a number from 1 to 4096, not \"%s\"", text);
}

static bool prepare(struct build *build, const struct arguments *arguments)
{
    const bool cached = !option_given(arguments, OPTION_NO_CACHE) && !option_given(arguments, OPTION_REBUILD);
    build->files = ck_files_open(build->arena, build->project->root);
    return (!cached || ck_cache_open(build->arena, option_value(arguments, OPTION_CACHE), &build->cache)) &&
           toolchain_open(build->arena, arguments, build->project, &build->cache, &build->toolchain) &&
           plan_build(build) && output_open(build);
}

/* Prints any failure. */
static bool run_steps_and_write(struct build *build, struct jobserver *server, bool verbose,
                                struct totals *totals)
{
    const size_t said = remarks_made();
    if (!schedule_run(build->arena, build->steps, server, verbose, &totals->steps))
        return false;
    if (!advise(build) || !output_write(build, &totals->output)) {
        report_failure(EXIT_FINDING);
        return false;
    }
    totals->summary = summarise(build, totals->output.digest);
    if (remarks_made() == said) /* else the next build must say those things again */
        unchanged_store(build, totals->output.files, totals->summary);
    return true;
}

/* A failed build has added to the cache too. */
static bool make_table(struct build *build, struct jobserver *server, bool verbose, struct totals *totals)
{
    const bool made = run_steps_and_write(build, server, verbose, totals);
    ck_cache_trim(build->arena, &build->cache);
    if (build->cache.unwritable)
        remark(REMARK_WARNING, "cannot write to the cache %s, so the next build repeats this work",
               build->cache.folder);
    return made;
}

static enum exit_status run(struct build *build, const struct arguments *arguments, struct totals *totals)
{
    const double start = ck_os_milliseconds();
    size_t jobs;
    if (!read_jobs(arguments, &jobs))
        return report_failure(EXIT_USAGE);
    struct jobserver server;
    jobserver_open(build->arena, jobs, &server);
    if (!prepare(build, arguments))
        return report_failure(EXIT_FINDING);
    if (!unchanged_find(build, &totals->summary) &&
        !make_table(build, &server, option_given(arguments, OPTION_VERBOSE), totals))
        return EXIT_FINDING;
    if (!depfile_write(build, option_value(arguments, OPTION_DEPFILE), option_value(arguments, OPTION_STAMP),
                       start))
        return report_failure(EXIT_FINDING);
    if (!option_given(arguments, OPTION_QUIET) && !option_given(arguments, OPTION_REBUILD))
        print_line("%s\nbuilt by %s\n%zu of %zu steps ran, %s written in %s, %.2f s", totals->summary,
                   toolchain_summary(build->arena, &build->toolchain), totals->steps.ran, build->steps.count,
                   count_text(build->arena, totals->output.written, "file"), build->output,
                   (ck_os_milliseconds() - start) / 1e3);
    return EXIT_FINE;
}

enum exit_status build_project(const struct arguments *arguments, const struct project *project,
                               const char *output)
{
    struct ck_arena arena = {0};
    struct build build = {.arena = &arena, .project = project, .output = output};
    struct totals totals = {0};
    signal(SIGCHLD, SIG_DFL); /* a parent that ignores it would hide how the tools exit */
    signal(SIGXFSZ, SIG_IGN); /* a limit on file size is then a failed write, like a full disk */
    const enum exit_status status = run(&build, arguments, &totals);
    free_plan(&build);
    ck_arena_free(&arena);
    if (totals.steps.signal) {
        remark(REMARK_NOTE, "interrupted; finished steps are cached");
        raise(totals.steps.signal);
    }
    return status;
}

enum exit_status run_build(struct ck_arena *arena, const struct arguments *arguments)
{
    if (option_given(arguments, OPTION_CACHE) && option_given(arguments, OPTION_NO_CACHE)) {
        remark(REMARK_ERROR, "--cache and --no-cache contradict each other");
        return EXIT_USAGE;
    }
    struct project project;
    const enum exit_status status = project_load(arena, arguments, &project);
    return status ? status : build_project(arguments, &project, option_value(arguments, OPTION_OUTPUT));
}
