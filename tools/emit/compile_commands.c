#include "emit/compile_commands.h"

#include "project/flags.h"
#include "report/json.h"
#include "support/file.h"
#include "support/path.h"
#include "support/system.h"

#include <string.h>

static void add_language_flags(struct ck_arena *arena, ck_strings flags, ck_strings *words)
{
    ck_strings_add(arena, words, "-std=c++17");
    const flag_list list = flags_pair(arena, flags_without(arena, flags, UNDEFINE_FLAGS));
    CK_EACH (const struct flag, flag, list) {
        if (ck_flag_is(flag->name, "-std --std") && flag->value)
            ck_strings_add(arena, words, ck_format(arena, "-std=%s", flag->value));
        else if (ck_flag_is(flag->name, "-extended-lambda --extended-lambda -expt-extended-lambda "
                                        "--expt-extended-lambda"))
            ck_strings_add(arena, words, "-D__CUDACC_EXTENDED_LAMBDA__");
    }
}

/* clang refuses a GPU that is newer than itself, so it gets an old one, and the macros of the real tier. */
static void add_tier(struct ck_arena *arena, cukiln_tier tier, ck_strings *words)
{
    const unsigned number = tier.number;
    ck_strings_extend(arena, words,
                      CK_STRINGS("--cuda-gpu-arch=sm_80", "-U__CUDA_ARCH__",
                                 ck_format(arena, "-D__CUDA_ARCH__=%u0", number)));
    if (tier.suffix)
        ck_strings_add(arena, words, ck_format(arena, "-D__CUDA_ARCH_FAMILY_SPECIFIC__=%u0", number));
    if (tier.suffix == 'a')
        ck_strings_extend(arena, words,
                          CK_STRINGS(ck_format(arena, "-D__CUDA_ARCH_SPECIFIC__=%u0", number),
                                     ck_format(arena, "-D__CUDA_ARCH_FEAT_SM%u_ALL", number)));
}

static ck_strings arguments_for(struct ck_arena *arena, const char *toolkit, const struct compiled_area *area)
{
    const struct settings *settings = &area->spec->settings;
    ck_strings words = {0};
    ck_strings_extend(arena, &words,
                      CK_STRINGS("clang++", "-xcuda", "--cuda-device-only", "-nocudalib",
                                 "-Wno-unknown-cuda-version", ck_format(arena, "--cuda-path=%s", toolkit)));
    add_tier(arena, area->tier, &words);
    if (area->spec->kind == AREA_LINKED)
        ck_strings_add(arena, &words, "-fgpu-rdc");
    add_language_flags(arena, settings->flags, &words);
    ck_strings_add_each(arena, &words, "-I", settings->include);
    ck_strings_add_each(arena, &words, "-isystem", settings->system_include);
    ck_strings_add(arena, &words, ck_format(arena, "-isystem%s/include/cccl", toolkit));
    ck_strings_extend(arena, &words, area_macro_options(arena, area->spec, area->tier));
    for (size_t i = 0; i < settings->preinclude.count; i++)
        ck_strings_extend(arena, &words, CK_STRINGS("-include", settings->preinclude.items[i]));
    return words;
}

/* An entry's "output" tells it from that of another table, or of a host compiler, for the same file. */
static void put_entry(json_t *entries, json_t *entry)
{
    size_t index;
    json_t *other;
    json_array_foreach (entries, index, other) {
        if (strcmp(json_text(other, "file"), json_text(entry, "file")) == 0 &&
            strcmp(json_text(other, "output"), json_text(entry, "output")) == 0) {
            json_array_set_new(entries, index, entry);
            return;
        }
    }
    json_array_append_new(entries, entry);
}

/* NULL on failure. */
static json_t *read_entries(struct ck_arena *arena, const char *path)
{
    struct ck_bytes text = {0};
    if (ck_file_exists(path) && !ck_read_file(arena, path, SIZE_MAX, &text))
        return NULL;
    json_t *entries = text.size ? json_parse(arena, path, text) : json_owned(arena, json_array());
    if (json_is_array(entries))
        return entries;
    ck_error("%s is not a list of compile commands, and would be overwritten: name another file", path);
    return NULL;
}

static bool update(struct ck_arena *arena, const struct compile_commands *commands, const char *path)
{
    json_t *entries = read_entries(arena, path);
    if (!entries)
        return false;
    const char *root = ck_path_real(arena, commands->root);
    const char *toolkit = ck_path_real(arena, commands->toolkit);
    if (!root || !toolkit)
        return ck_error("the folder %s does not exist", root ? commands->toolkit : commands->root);
    CK_EACH (const struct compiled_area, area, commands->areas) {
        CK_EACH (const struct source, source, area->spec->sources) {
            const char *file = ck_path_tidy(arena, ck_path_join(arena, root, source->path));
            ck_strings arguments = arguments_for(arena, toolkit, area);
            ck_strings_extend(arena, &arguments, CK_STRINGS("-c", file));
            put_entry(entries, json_pack("{s:o, s:o, s:o, s:s}", "directory", json_lenient(root), "file",
                                         json_lenient(file), "arguments", json_strings(arguments), "output",
                                         ck_format(arena, "%s.ptx", area->spec->name)));
        }
    }
    struct ck_bytes text;
    return json_render(arena, entries, &text) &&
           (ck_file_holds(path, text) || ck_replace_file(arena, path, text));
}

/* The lock lets several tables that are built at once share the file. */
bool compile_commands_write(struct ck_arena *arena, const struct compile_commands *commands, const char *path)
{
    struct ck_arena *locked = ck_subarena(arena);
    path = ck_path_follow_links(arena, path);
    const char *folder = ck_path_folder(locked, path);
    const bool written = ck_make_folders(locked, folder) && ck_lock_folder(locked, folder, NULL) &&
                         update(locked, commands, path);
    ck_arena_free(locked);
    return written;
}
