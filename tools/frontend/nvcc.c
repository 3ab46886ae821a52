/* The nvcc front end, in two runs. The first preprocesses, in the project's root. The second compiles that
 * text alone, under a fixed name and apart from the sources, so that neither the checkout's path nor a file's
 * time reaches the PTX, and a launcher needs nothing but the step's folder.
 *
 * nvcc runs its own steps through a shell. So paths and macros go to the preprocessor in a response file,
 * which nvcc never reads. */
#include "build/build.h"

#include "frontend/preprocessed.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static void add_word(struct ck_text *file, const char *word)
{
    for (; *word; word++) {
        if (!isalnum((unsigned char)*word))
            ck_append(file, "\\", 1);
        ck_append(file, word, 1);
    }
    ck_append(file, "\n", 1);
}

/* A path that starts with '-', '=', '$' or '@' would mean something else. */
static void add_path(struct ck_text *file, const char *flag, const char *path)
{
    add_word(file, flag);
    add_word(file, strchr("-=$@", path[0]) ? ck_format(file->arena, "./%s", path) : path);
}

static struct ck_bytes response_file(const struct artifact_job *job, struct ck_arena *arena, bool with_source)
{
    const struct area_spec *spec = job->area->spec;
    const ck_strings defines = area_defines(arena, spec, job->artifact.tier);
    struct ck_text file = {.arena = arena};
    for (size_t i = 0; i < spec->settings.include.count; i++)
        add_path(&file, "-I", spec->settings.include.items[i]);
    for (size_t i = 0; i < defines.count; i++)
        add_word(&file, ck_format(arena, "-D%s", defines.items[i]));
    add_path(&file, "-include", "cuda_runtime.h"); /* nvcc's own comes after these */
    for (size_t i = 0; i < spec->settings.preinclude.count; i++)
        add_path(&file, "-include", spec->settings.preinclude.items[i]);
    if (with_source)
        add_path(&file, "-include", spec->source);
    return ck_text_bytes(&file);
}

static ck_strings nvcc_command(struct artifact_job *job, const char *const *words)
{
    struct ck_arena *arena = &job->step.scratch;
    ck_strings command = toolchain_nvcc(arena, &job->area->build->toolchain);
    const struct ck_label tier = ck_tier_label(job->artifact.tier);
    /* Under -arch, nvcc -E leaves out the feature macros of a and f targets. */
    ck_strings_add(arena, &command,
                   ck_format(arena, "-gencode=arch=compute_%s,code=compute_%s", tier.text, tier.text));
    ck_strings_extend(arena, &command, job->area->spec->settings.flags);
    for (; *words; words++)
        ck_strings_add(arena, &command, *words);
    return command;
}

/* A source that has instances to follow it, or a name that a shell would read, is included before a stub. */
static bool preprocess(struct artifact_job *job, const char *folder, struct ck_bytes *text)
{
    struct ck_arena *arena = &job->step.scratch;
    const struct area_spec *spec = job->area->spec;
    const bool stub = spec->instances.count > 0 || strpbrk(spec->source, SHELL_SPECIALS ",") ||
                      strchr("-@", spec->source[0]);
    const char *response = "@" SHARED_FOLDER "/options";
    const char *words[] = {
        "-E", "-Xcompiler", response, "-x", "cu", stub ? SHARED_FOLDER "/stub.cu" : spec->source, NULL};
    return step_write(job, folder, "options", response_file(job, arena, stub)) &&
           (!stub || step_write(job, folder, "stub.cu", ck_instances_source(arena, spec->instances))) &&
           step_run(job, folder, TOOL_IN_ROOT, nvcc_command(job, words), text);
}

/* nvcc also gives its shell the real path of its input. */
static bool move_from_unsafe_folder(struct artifact_job *job, const char **folder)
{
    if (!strpbrk(*folder, SHELL_SPECIALS))
        return true;
    struct ck_arena *arena = &job->step.scratch;
    char *safe = mkdtemp(ck_format(arena, "/tmp/cukiln-XXXXXX"));
    if (!safe)
        return ck_error(
            "nvcc would hand the output folder's path to a shell, and /tmp cannot stand in for it");
    *folder = ck_own(arena, safe, step_remove_folder);
    return true;
}

static bool compile(struct artifact_job *job, const char *folder, struct ck_bytes text, struct ck_bytes *ptx)
{
    struct ck_arena *arena = &job->step.scratch;
    const struct toolchain *toolchain = &job->area->build->toolchain;
    const char *area = job->area->spec->name;
    const char *input = ck_format(arena, "%s.cup", area);
    ck_strings command = nvcc_command(job, (const char *[]){"-ptx", input, "-o", "out.ptx", NULL});
    for (size_t i = 0; i < toolchain->naming_flags.count; i++)
        ck_strings_add(arena, &command, ck_format(arena, "%s%s", toolchain->naming_flags.items[i], area));
    return move_from_unsafe_folder(job, &folder) && step_write(job, folder, input, text) &&
           step_run(job, folder, TOOL_LAUNCHED_APART, command, NULL) &&
           step_read(job, folder, "out.ptx", ptx);
}

static struct ck_digest code_key(const struct artifact_job *job, struct ck_digest code)
{
    struct ck_hasher hasher = ck_cache_key("code");
    ck_hash_digest(&hasher, job->area->build->toolchain.front_end_key);
    ck_hash_string(&hasher, job->step.title);
    ck_hash_strings(&hasher, job->area->spec->settings.flags);
    ck_hash_digest(&hasher, code);
    return ck_hash_end(&hasher);
}

/* Whether the result is whole, and holds no line number: not in a warning, nor in line information. */
static bool stands_for_any_layout(struct ck_arena *arena, const struct ck_result *result)
{
    return result->log.size == 0 && !strstr(result->data.data, "\t.file") &&
           !strstr(result->data.data, "__cuda_local_var") &&
           ck_ptx_read(arena, result->data, &(struct ck_ptx){0});
}

bool compile_with_nvcc(struct artifact_job *job, const char *folder, struct ck_result *result,
                       ck_strings *read)
{
    struct ck_arena *arena = &job->step.scratch;
    struct ck_cache *cache = &job->area->build->cache;
    struct ck_bytes text;
    if (!preprocess(job, folder, &text))
        return false;
    const struct preprocessed preprocessed = preprocessed_read(arena, text);
    if (preprocessed.headers.count == 0)
        return ck_error("the preprocessor named no header, so changes to them would go unseen: drop the flag "
                        "that hides them");
    ck_strings_extend(arena, read, preprocessed.headers);

    const struct ck_digest key = code_key(job, preprocessed.code);
    const bool known = !preprocessed.depends_on_layout && ck_cache_get(arena, cache, key, result);
    if (known)
        job->step.why =
            ck_format(arena, "%s; the code is as before, so it was only preprocessed", job->step.why);
    else if (!compile(job, folder, text, &result->data))
        return false;
    result->log = ck_string_bytes(job->step.log);
    if (!known && !preprocessed.depends_on_layout && stands_for_any_layout(arena, result))
        ck_cache_put(arena, cache, key, *result);
    return true;
}
