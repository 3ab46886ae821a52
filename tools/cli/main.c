#include "base/suggest.h"
#include "base/version.h"
#include "cli/demangle_guard.h"
#include "cli/help.h"
#include "cli/parse.h"
#include "cli/run.h"
#include "cli/verbs.h"
#include "frontend/frontend.h"
#include "link/stand_in.h"
#include "report/console.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *allocate_or_exit(size_t size)
{
    void *memory = malloc(size);
    if (!memory)
        ck_exhausted(&(struct ck_arena){0});
    return memory;
}

static bool find_verb(const char *name, enum verb_id *verb)
{
    struct ck_suggestions near = {.wanted = name};
    for (*verb = 0; *verb < VERB_COUNT; ++*verb) {
        if (strcmp(verbs[*verb].name, name) == 0)
            return true;
        ck_suggest(&near, ck_span(verbs[*verb].name));
    }
    return ck_error("\"%s\" is not a verb%s", name,
                    near.count ? ck_advice(&near).text : "; see cukiln --help");
}

static enum exit_status run_verb(struct ck_arena *arena, int argc, char **argv)
{
    const bool help = strcmp(argv[0], "help") == 0;
    enum verb_id verb;
    struct arguments arguments = {0};
    if (!find_verb(argv[help], &verb))
        return report_failure(EXIT_USAGE);
    if (!help && !parse_arguments(arena, verb, argc, argv, &arguments)) {
        report_failure(EXIT_USAGE);
        remark(REMARK_NOTE, "see cukiln %s --help", verbs[verb].name);
        return EXIT_USAGE;
    }
    if (!help && !option_given(&arguments, OPTION_HELP))
        return verbs[verb].run(arena, &arguments);
    print_help(arena, verb);
    return EXIT_FINE;
}

static enum exit_status run(struct ck_arena *arena, int argc, char **argv)
{
    if (argc > 0 && link_is_stand_in(argv[0]))
        return run_as_linker(arena, (ck_strings){(const char **)argv, (size_t)argc, 0});
    if (argc < 2) {
        ck_error("name a verb, such as build or audit; see cukiln --help");
        return report_failure(EXIT_USAGE);
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 ||
        (strcmp(argv[1], "help") == 0 && argc == 2))
        print_overview(arena);
    else if (strcmp(argv[1], "--version") == 0)
        puts("cukiln " CUKILN_VERSION);
    else if (strcmp(argv[1], "--man-page") == 0)
        print_man_page();
    else if (strcmp(argv[1], "--bash-completion") == 0)
        print_bash_completion();
    else if (strcmp(argv[1], NVRTC_STEP_VERB) == 0)
        return nvrtc_step(arena, (ck_strings){(const char **)argv + 2, (size_t)argc - 2, 0})
                   ? EXIT_FINE
                   : report_failure(EXIT_FINDING);
    else
        return run_verb(arena, argc - 1, argv + 1);
    return EXIT_FINE;
}

int main(int argc, char **argv)
{
    json_set_alloc_funcs(allocate_or_exit, free);
    guard_demangler();
    struct ck_arena arena = {0};
    enum exit_status status = run(&arena, argc, argv);
    ck_arena_free(&arena);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        ck_error("cannot write to standard output: %s", strerror(errno));
        status = report_failure(EXIT_FINDING);
    }
    return (int)status;
}
