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
    for (size_t i = 0; i < build->verifications.count; i++)
        ck_arena_free(&build->verifications.items[i]->kept);
}

bool build_options_read(const struct arguments *arguments, struct build_options *options)
{
    *options = (struct build_options){
        .output = option_value(arguments, OPTION_OUTPUT),
        .cache = option_value(arguments, OPTION_CACHE),
        .depfile = option_value(arguments, OPTION_DEPFILE),
        .stamp = option_value(arguments, OPTION_STAMP),
        .tools = {option_value(arguments, OPTION_TOOLKIT), option_value(arguments, OPTION_HOST_COMPILER),
                  option_value(arguments, OPTION_LAUNCHER), arguments->values[OPTION_KEEP_ENV]},
        .no_cache = option_given(arguments, OPTION_NO_CACHE),
        .against_compiler = option_given(arguments, OPTION_AGAINST_COMPILER),
        .verbose = option_given(arguments, OPTION_VERBOSE),
        .quiet = option_given(arguments, OPTION_QUIET),
    };
    if (options->cache && options->no_cache)
        return ck_error("--cache and --no-cache contradict each other");
    const char *jobs = option_value(arguments, OPTION_JOBS);
    char *end = NULL;
    options->jobs = jobs ? strtoul(jobs, &end, 10) : 0;
    return !jobs || (!*end && options->jobs >= 1 && options->jobs <= 4096) ||
           ck_error("-j takes a number from 1 to 4096, not \"%s\"", jobs);
}

static bool prepare(struct build *build, const struct build_options *options)
{
    build->files = ck_files_open(build->arena, build->project->root);
    if ((!options->no_cache && !ck_cache_open(build->arena, options->cache, &build->cache)) ||
        !toolchain_start(build->arena, &options->tools, &build->cache, &build->toolchain) ||
        !plan_build(build) || !output_open(build))
        return false;
    for (size_t i = 0; i < build->steps.count; i++)
        build->steps.items[i]->work.folder =
            ck_format(build->arena, "%s/%s", build->work, build->steps.items[i]->title);
    return true;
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

static enum exit_status run(struct build *build, const struct build_options *options, struct totals *totals)
{
    const double start = ck_os_milliseconds();
    struct jobserver server;
    jobserver_open(build->arena, options->jobs, &server);
    if (!prepare(build, options))
        return report_failure(EXIT_FINDING);
    if (!unchanged_find(build, &totals->summary) && !make_table(build, &server, options->verbose, totals))
        return EXIT_FINDING;
    if (!depfile_write(build, options->depfile, options->stamp, start))
        return report_failure(EXIT_FINDING);
    if (!options->quiet)
        print_line("%s\nbuilt by %s\n%zu of %zu steps ran, %s written in %s, %.2f s", totals->summary,
                   build->toolchain.summary, totals->steps.ran, build->steps.count,
                   count_text(build->arena, totals->output.written, "file"), build->output,
                   (ck_os_milliseconds() - start) / 1e3);
    return EXIT_FINE;
}

static void gather_verifications(struct ck_arena *arena, const struct build *build, struct verification *all)
{
    for (size_t i = 0; i < build->verifications.count; i++) {
        const struct verify_job *job = build->verifications.items[i];
        ck_strings_add_each(arena, &all->differences, "", job->differences);
        all->compared += job->compared;
        all->uncompared += job->uncompared;
    }
}

enum exit_status build_project(struct ck_arena *arena, const struct project *project,
                               const struct build_options *options, struct verification *verification)
{
    struct build build = {.arena = ck_subarena(arena),
                          .project = project,
                          .output = options->output,
                          .against_compiler = options->against_compiler};
    struct totals totals = {0};
    signal(SIGCHLD, SIG_DFL); /* a parent that ignores it would hide how the tools exit */
    signal(SIGXFSZ, SIG_IGN); /* a limit on file size is then a failed write, like a full disk */
    const enum exit_status status = run(&build, options, &totals);
    if (verification)
        gather_verifications(arena, &build, verification);
    free_plan(&build);
    ck_arena_free(build.arena);
    if (totals.steps.signal) {
        remark(REMARK_NOTE, options->no_cache ? "interrupted" : "interrupted; finished steps are cached");
        raise(totals.steps.signal);
    }
    return status;
}

enum exit_status run_build(struct ck_arena *arena, const struct arguments *arguments)
{
    struct build_options options;
    if (!build_options_read(arguments, &options))
        return report_failure(EXIT_USAGE);
    if (make_has_option('q')) /* make asks whether there is work to do, and runs the line only if there is */
        return EXIT_FINDING;
    if (make_has_option('n') || make_has_option('t')) {
        remark(REMARK_NOTE, "nothing is built, since make runs with -n or -t");
        return EXIT_FINE;
    }
    struct project project;
    const enum exit_status status = project_load(arena, arguments, &project);
    return status ? status : build_project(arena, &project, &options, NULL);
}
