/* The two verbs that take a project. */
#include "cli/run.h"

#include "emit/depfile.h"
#include "inspect/check.h"
#include "pipeline/jobserver.h"
#include "project/describe.h"
#include "project/inherited.h"
#include "project/load.h"
#include "report/console.h"

#include <stdlib.h>

static bool read_matrix(struct ck_arena *arena, const struct arguments *arguments, struct matrix *matrix)
{
    const struct {
        enum option_id option;
        bool (*parse)(struct ck_arena *, const char *, struct targets *);
        struct targets *targets;
    } lists[] = {{OPTION_TIERS, parse_tiers, &matrix->tiers},
                 {OPTION_SMS, parse_sms, &matrix->sms},
                 {OPTION_PTX, parse_ptx, &matrix->ptx}};
    const bool archs = option_given(arguments, OPTION_ARCHS);
    for (size_t i = 0; i < CK_COUNT(lists); i++) {
        const char *name = option_specs[lists[i].option].name;
        if (!option_given(arguments, lists[i].option))
            continue;
        if (archs)
            return ck_error("--archs sets the tiers, SMs and PTX, so it cannot stand beside --%s", name);
        if (!lists[i].parse(arena, option_list(arena, arguments, lists[i].option), lists[i].targets))
            return ck_error("--%s: %s", name, cukiln_error_message());
    }
    return !archs || parse_archs(arena, option_list(arena, arguments, OPTION_ARCHS), matrix) ||
           ck_error("--archs: %s", cukiln_error_message());
}

static bool read_settings(struct ck_arena *arena, const struct arguments *arguments,
                          struct settings *settings)
{
    const char *cubins = option_value(arguments, OPTION_CUBINS);
    *settings = (struct settings){.cubins = cubins ? (enum cubins)choice_parse(arena, cubins_words, cubins)
                                                   : CUBINS_UNSET};
    ck_strings_extend(arena, &settings->include, arguments->values[OPTION_INCLUDE]);
    ck_strings_extend(arena, &settings->host_header, arguments->values[OPTION_HOST_HEADER]);
    for (size_t i = 0; i < arguments->values[OPTION_DEFINE].count; i++)
        if (!settings_add_define(arena, &settings->define, arguments->values[OPTION_DEFINE].items[i]))
            return false;
    return read_matrix(arena, arguments, &settings->matrix) &&
           settings_add_flags(arena, settings, arguments->compiler_flags);
}

static bool read_project_request(struct ck_arena *arena, const struct arguments *arguments,
                                 struct project_request *request)
{
    *request = (struct project_request){
        .operands = arguments->operands,
        .instantiate = arguments->values[OPTION_INSTANTIATE],
        .area = option_value(arguments, OPTION_AREA),
        .link = option_given(arguments, OPTION_LINK),
        .cubin_targets = arguments->values[OPTION_CUBIN_TARGET],
        .root = option_value(arguments, OPTION_ROOT),
        .name = option_value(arguments, OPTION_NAME),
        .compiler = option_value(arguments, OPTION_COMPILER),
        .embedding = option_value(arguments, OPTION_EMBED),
        .compression = option_value(arguments, OPTION_COMPRESS),
    };
    if (option_given(arguments, OPTION_BINDINGS))
        request->bindings = option_list(arena, arguments, OPTION_BINDINGS);
    if (request->bindings && !bindings_parse(arena, request->bindings, (bool[BINDING_COUNT]){0}))
        return ck_error("--bindings: %s", cukiln_error_message());
    const char *min_driver = option_value(arguments, OPTION_MIN_DRIVER);
    return read_settings(arena, arguments, &request->settings) &&
           (!min_driver || parse_driver_version(min_driver, &request->min_driver));
}

static bool read_build_options(const struct arguments *arguments, struct build_options *options)
{
    *options = (struct build_options){
        .output = option_value(arguments, OPTION_OUTPUT),
        .cache = option_value(arguments, OPTION_CACHE),
        .keep_ptx = option_value(arguments, OPTION_KEEP_PTX),
        .depfile = option_value(arguments, OPTION_DEPFILE),
        .stamp = option_value(arguments, OPTION_STAMP),
        .compile_commands = option_value(arguments, OPTION_COMPILE_COMMANDS),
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

bool check_build_options(const struct arguments *arguments)
{
    struct build_options options;
    return read_build_options(arguments, &options);
}

/* `inherit` is the value of --inherit, or NULL. */
static bool load_project(struct ck_arena *arena, const struct project_request *request, const char *inherit,
                         struct project *project)
{
    if (!inherit)
        return project_load(arena, request, project);
    struct inherited inherited;
    if (!inherited_read(arena, inherit, &inherited))
        return false;
    /* The build system's compilers replace those of the environment, and the options still win. */
    if ((inherited.nvcc && setenv("CUDACXX", inherited.nvcc, true) != 0) ||
        (inherited.host_compiler && setenv("CUDAHOSTCXX", inherited.host_compiler, true) != 0))
        ck_exhausted(arena);
    struct project_request inheriting = *request;
    inheriting.inherited = &inherited;
    return project_load(arena, &inheriting, project);
}

static enum exit_status describe(struct ck_arena *arena, const struct project_request *request)
{
    struct project project;
    if (!project_load(arena, request, &project))
        return report_failure(EXIT_FINDING);
    json_print(arena, project_describe(arena, &project));
    return EXIT_FINE;
}

enum exit_status run_build(struct ck_arena *arena, const struct arguments *arguments)
{
    struct project_request request;
    struct build_options options;
    if (!read_project_request(arena, arguments, &request) || !read_build_options(arguments, &options))
        return report_failure(EXIT_USAGE);
    if (option_given(arguments, OPTION_DESCRIBE))
        return describe(arena, &request);
    if (make_has_option('q')) /* make asks whether there is work to do, and runs the line only if there is */
        return EXIT_FINDING;
    if (make_has_option('n') || make_has_option('t')) {
        remark(REMARK_NOTE, "nothing is built, since make runs with -n or -t");
        return EXIT_FINE;
    }
    struct project project;
    const bool built = load_project(arena, &request, option_value(arguments, OPTION_INHERIT), &project) &&
                       depfile_check_name(arena, project.name, options.depfile, options.stamp) &&
                       build_project(arena, &project, &options, NULL);
    return built ? EXIT_FINE : report_failure(EXIT_FINDING);
}

enum exit_status run_check(struct ck_arena *arena, const struct arguments *arguments)
{
    struct project_request request;
    struct project project;
    struct check_request check = {&project, .rebuild = option_given(arguments, OPTION_REBUILD)};
    if (!read_project_request(arena, arguments, &request) || !read_build_options(arguments, &check.build))
        return report_failure(EXIT_USAGE);
    struct report report = report_start(arena, option_given(arguments, OPTION_JSON));
    const bool loaded = load_project(arena, &request, option_value(arguments, OPTION_INHERIT), &project);
    return conclude(loaded && inspect_check(&check, &report), &report);
}
