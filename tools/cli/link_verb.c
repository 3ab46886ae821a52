/* The verb that runs another's link command. */
#include "cli/run.h"

#include "link/stand_in.h"
#include "support/path.h"

static const char *text_of(const struct arguments *arguments, enum option_id option)
{
    return !option_given(arguments, option) ? ""
           : option_specs[option].value     ? option_value(arguments, option)
                                            : "yes";
}

/* The command may link in another folder. */
static const char *path_of(struct ck_arena *arena, const struct arguments *arguments, enum option_id option)
{
    const char *path = option_value(arguments, option);
    return path ? ck_path_absolute(arena, path) : "";
}

enum exit_status run_link(struct ck_arena *arena, const struct arguments *arguments)
{
    const struct link_request request = {
        .name = text_of(arguments, OPTION_TABLE_NAME),
        .manifest = path_of(arena, arguments, OPTION_WRITE_MANIFEST),
        .compression = text_of(arguments, OPTION_COMPRESS),
        .runtime = path_of(arena, arguments, OPTION_RUNTIME),
        .cache = path_of(arena, arguments, OPTION_CACHE),
        .jobs = text_of(arguments, OPTION_JOBS),
        .at_start = text_of(arguments, OPTION_AT_START),
        .no_cache = text_of(arguments, OPTION_NO_CACHE),
        .verbose = text_of(arguments, OPTION_VERBOSE),
        .quiet = text_of(arguments, OPTION_QUIET),
        .linker = "",
    };
    if (!check_build_options(arguments))
        return report_failure(EXIT_USAGE);
    int status;
    return link_run_command(arena, request, arguments->operands, &status) ? (enum exit_status)status
                                                                          : report_failure(EXIT_FINDING);
}

enum exit_status run_as_linker(struct ck_arena *arena, ck_strings arguments)
{
    int status;
    return link_stand_in(arena, arguments, &status) ? (enum exit_status)status : report_failure(EXIT_FINDING);
}
