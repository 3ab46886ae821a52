#include "frontend/host_probe.h"

#include "project/flags.h"
#include "support/file.h"
#include "support/path.h"

#include <stdlib.h>
#include <string.h>

#define PROBE_NAME "cukiln-probe"

/* cukiln/launch.h has included these before the user's. */
#define FIRST_INCLUDES "#include <stdbool.h>\n#include <stddef.h>\n#include <stdint.h>\n"

static const char *cxx_standard(struct ck_arena *arena, const struct area_spec *area)
{
    const char *standard = "c++17";
    const flag_list flags = flags_pair(arena, area->settings.flags);
    CK_EACH (const struct flag, flag, flags)
        if (ck_flag_is(flag->name, "-std --std") && flag->value && strcmp(flag->value, standard) > 0)
            standard = flag->value;
    return ck_format(arena, "-std=%s", standard);
}

static bool run_with_text(struct host_probe *probe, ck_strings options, const char *text)
{
    struct ck_arena *arena = probe->toolchain->arena;
    const struct host_headers *host = probe->area->host;
    probe->outcome = (struct ck_outcome){ck_string_bytes(""), ck_string_bytes("")};
    struct ck_command command = {.environment = probe->toolchain->environment, .folder = probe->root};
    const char *source =
        ck_format(arena, FIRST_INCLUDES "#line 1 \"host_header\"\n%s%s", host->includes, text);
    if (!ck_make_temporary_folder(arena, &command.shared_folder) ||
        !ck_create_file(ck_path_join(arena, command.shared_folder, "cukiln-source"), ck_string_bytes(source)))
        return false;
    ck_strings_extend(arena, &command.arguments, host->command);
    ck_strings_extend(arena, &command.arguments,
                      probe->language == LANGUAGE_C
                          ? CK_STRINGS("-xc", "-std=gnu11")
                          : CK_STRINGS("-xc++", cxx_standard(arena, probe->area->spec)));
    ck_strings_extend(arena, &command.arguments, options);
    ck_strings_extend(arena, &command.arguments, CK_STRINGS("-w", CK_SHARED_FOLDER "/cukiln-source"));
    return ck_run_command(arena, &command, &probe->outcome);
}

bool host_probe_run(struct host_probe *probe, ck_strings options)
{
    return run_with_text(probe, options, "");
}

/* Each body has a line of its own, so that the compiler's messages tell which it refuses. */
static const char *probe_text(struct ck_arena *arena, const char *prelude, ck_strings bodies)
{
    struct ck_text text = ck_text(arena);
    ck_print(&text, "%s#line 1 \"" PROBE_NAME "\"\n", prelude);
    for (size_t i = 0; i < bodies.count; i++) {
        if (bodies.items[i])
            ck_print(&text, "void cukiln_probe_%zu(void) { %s }", i, bodies.items[i]);
        ck_print(&text, "\n");
    }
    return text.data;
}

/* False if the log blames no line that is still there. */
static bool drop_refused(ck_strings bodies, const char *log)
{
    bool dropped = false;
    while ((log = strstr(log, PROBE_NAME ":"))) {
        log += strlen(PROBE_NAME ":");
        const size_t line = strtoul(log, NULL, 10);
        if (line >= 1 && line <= bodies.count && bodies.items[line - 1]) {
            bodies.items[line - 1] = NULL;
            dropped = true;
        }
    }
    return dropped;
}

bool host_probe_try(struct host_probe *probe, ck_strings options, const char *prelude, ck_strings bodies)
{
    while (!run_with_text(probe, options, probe_text(probe->toolchain->arena, prelude, bodies)))
        if (!drop_refused(bodies, probe->outcome.err.data))
            return false;
    return true;
}
