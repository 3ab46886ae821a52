#include "frontend/workspace.h"

#include "frontend/environment.h"
#include "support/file.h"
#include "support/path.h"
#include "table/area.h"

static bool make_folder(struct workspace *work)
{
    if (!work->has_folder)
        ck_remove_with_arena(&work->arena, work->folder);
    work->has_folder = true;
    return ck_make_folders(&work->arena, work->folder);
}

void workspace_log(struct workspace *work, const char *text)
{
    const bool unended = *text && !ck_ends_with(text, "\n");
    work->log = ck_format(&work->arena, "%s%s%s", work->log, text, unended ? "\n" : "");
}

bool workspace_run(struct workspace *work, const struct tool_run *run)
{
    struct ck_arena *arena = &work->arena;
    const struct toolchain *toolchain = work->toolchain;
    const bool apart = run->place == TOOL_APART || run->place == TOOL_LAUNCHED_APART;
    const bool launched = toolchain->launcher.count > 0 &&
                          (run->place == TOOL_LAUNCHED_IN_ROOT || run->place == TOOL_LAUNCHED_APART);
    struct ck_command command = {
        .folder = apart ? work->folder : work->root,
        .shared_folder = run->place == TOOL_IN_ROOT ? work->folder : NULL,
        .name = run->name ? run->name : ck_path_name(run->arguments.items[0]),
        .group = &work->group,
    };
    if (launched)
        ck_strings_extend(arena, &command.arguments, toolchain->launcher);
    ck_strings_extend(arena, &command.arguments, run->arguments);
    ck_strings_extend(arena, &command.environment,
                      run->environment.count ? run->environment : toolchain->environment);
    if (run->place == TOOL_IN_ROOT) /* so that a tool that is stopped leaves nothing in /tmp */
        environment_set(arena, &command.environment, "TMPDIR=" CK_SHARED_FOLDER);
    else if (apart && !launched)
        environment_set(arena, &command.environment, "TMPDIR=.");
    ck_strings_add(arena, &work->commands, ck_strings_join(arena, command.arguments, " "));

    struct ck_outcome outcome = {ck_string_bytes(""), ck_string_bytes("")};
    const bool done = make_folder(work) && ck_run_command(arena, &command, &outcome);
    if (run->outcome) {
        *run->outcome = outcome;
    } else {
        workspace_log(work, outcome.out.data);
        workspace_log(work, outcome.err.data);
    }
    return done;
}

bool workspace_write(struct workspace *work, const char *name, struct ck_bytes bytes)
{
    return make_folder(work) &&
           ck_replace_file(&work->arena, ck_path_join(&work->arena, work->folder, name), bytes);
}

bool workspace_read(struct workspace *work, const char *name, struct ck_bytes *bytes)
{
    /* cicc exits with 0 when it could not write, so the disk is asked whether it has room still. */
    static const char block[8192];
    return workspace_write(work, "room", (struct ck_bytes){block, sizeof block}) &&
           ck_read_file(&work->arena, ck_path_join(&work->arena, work->folder, name), CK_MAX_ARTIFACT_SIZE,
                        bytes);
}
