/* A preprocessor has no option that adds text after its main file, and a source that another file includes
 * sees other values of __INCLUDE_LEVEL__ and __BASE_FILE__. So the preprocessor lists the macros that are
 * defined at the end of the source, and then reads the instances under those macros alone. */
#include "frontend/instance_text.h"

#include <string.h>

#define INSTANCES_FILE "instances.cu"

/* The unit's command, without its source and without what it would print about headers. */
static ck_strings bare_command(struct ck_arena *arena, ck_strings command, bool keep_includes)
{
    ck_strings words = {0};
    for (size_t i = 0; i + 1 < command.count; i++) {
        const char *word = command.items[i];
        if (!keep_includes && ck_flag_is(word, "-include -imacros"))
            i++;
        else if (!ck_flag_is(word, "-dI -Wp,-v"))
            ck_strings_add(arena, &words, word);
    }
    ck_strings_add(arena, &words, "-w");
    return words;
}

static bool run_preprocessor(struct workspace *work, const struct unit *unit, ck_strings command,
                             struct ck_bytes *output)
{
    struct ck_outcome outcome;
    const struct tool_run run = {TOOL_IN_ROOT, command, unit->environment, "the preprocessor", &outcome};
    if (!workspace_run(work, &run)) {
        workspace_log(work, outcome.err.data);
        return false;
    }
    *output = outcome.out;
    return true;
}

bool append_instances(struct workspace *work, const struct unit *unit, struct ck_bytes instances,
                      struct ck_bytes *text)
{
    if (instances.size == 0)
        return true;
    struct ck_arena *arena = &work->arena;
    const ck_strings command = unit->preprocessor;
    ck_strings list_macros = bare_command(arena, command, true);
    ck_strings_extend(arena, &list_macros, CK_STRINGS("-dM", command.items[command.count - 1]));
    ck_strings expand = bare_command(arena, command, false);
    ck_strings_add(arena, &expand, CK_SHARED_FOLDER "/" INSTANCES_FILE);

    struct ck_bytes macros;
    struct ck_bytes expanded;
    if (!run_preprocessor(work, unit, list_macros, &macros))
        return false;
    const char *source = ck_format(arena, "%s%s", macros.data, instances.data);
    if (!workspace_write(work, INSTANCES_FILE, ck_string_bytes(source)) ||
        !run_preprocessor(work, unit, expand, &expanded))
        return false;
    const char *first = strstr(expanded.data, "\n# 1 \"" CK_INSTANCE_PLACE);
    if (!first)
        return ck_error("the preprocessor wrote no line markers: drop the flag that hides them");
    struct ck_text whole = ck_text(arena);
    ck_append(&whole, text->data, text->size);
    ck_print(&whole, "%s", first);
    *text = ck_text_bytes(&whole);
    return true;
}
