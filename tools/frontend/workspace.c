#include "build/build.h"

#include "base/file.h"
#include "base/path.h"

void step_remove_folder(void *path)
{
    ck_remove_tree(path);
}

bool step_folder(struct artifact_job *job, const char **folder)
{
    struct ck_arena *arena = &job->step.scratch;
    *folder =
        ck_own(arena, ck_format(arena, "%s/%s", job->area->build->work, job->step.title), step_remove_folder);
    return ck_make_folders(arena, *folder);
}

bool step_write(struct artifact_job *job, const char *folder, const char *name, struct ck_bytes bytes)
{
    return ck_create_file(ck_path_join(&job->step.scratch, folder, name), bytes);
}

bool step_run(struct artifact_job *job, const char *folder, enum tool_place place, ck_strings arguments,
              struct ck_bytes *out)
{
    struct step *step = &job->step;
    struct ck_arena *arena = &step->scratch;
    const struct build *build = job->area->build;
    struct command command = {
        .folder = place == TOOL_LAUNCHED_APART ? folder : build->project->root,
        .shared_folder = place == TOOL_IN_ROOT ? folder : NULL,
        .group = &step->group,
    };
    if (place != TOOL_IN_ROOT)
        ck_strings_extend(arena, &command.arguments, build->toolchain.launcher);
    ck_strings_extend(arena, &command.arguments, arguments);
    ck_strings_extend(arena, &command.environment, build->toolchain.environment);
    if (place == TOOL_IN_ROOT) /* so that a tool that is stopped leaves nothing in /tmp */
        ck_strings_add(arena, &command.environment, "TMPDIR=" SHARED_FOLDER);
    else if (place == TOOL_LAUNCHED_APART && build->toolchain.launcher.count == 0)
        ck_strings_add(arena, &command.environment, "TMPDIR=.");
    ck_strings_add(arena, &step->commands, ck_strings_join(arena, command.arguments, " "));

    struct outcome outcome;
    const bool done = run_command(arena, &command, &outcome);
    if (out)
        *out = outcome.out;
    step->log =
        ck_format(arena, "%s%s%s", step->log ? step->log : "", out ? "" : outcome.out.data, outcome.err.data);
    return done;
}

bool step_read(struct artifact_job *job, const char *folder, const char *name, struct ck_bytes *bytes)
{
    /* nvcc exits with 0 when it could not write, so the disk is asked whether it has room still. */
    static const char block[8192];
    return step_write(job, folder, "room", (struct ck_bytes){block, sizeof block}) &&
           ck_read_file(&job->step.scratch, ck_path_join(&job->step.scratch, folder, name),
                        CK_MAX_ARTIFACT_SIZE, bytes);
}

bool step_keep_image(struct artifact_job *job, struct ck_bytes bytes)
{
    job->image = (struct ck_bytes){ck_copy(&job->image_arena, bytes.data, bytes.size), bytes.size};
    return ck_artifact_describe(&job->artifact, bytes);
}
