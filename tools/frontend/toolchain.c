#include "frontend/toolchain.h"

#include "base/version.h"
#include "frontend/environment.h"
#include "project/nvcc_environment.h"
#include "support/file.h"
#include "support/path.h"
#include "support/system.h"
#include "syntax/elf.h"

#include <stdlib.h>
#include <string.h>
#include <zstd.h>

enum {
    LARGEST_SCRIPT = 256 << 10,
    MOST_FILES_OF_A_TOOL = 256 /* a script that names itself through a link would never end */
};

static bool read_launcher(struct ck_arena *arena, const char *text, ck_strings *launcher)
{
    if (!text)
        return true;
    if (!ck_split_words(arena, text, launcher) || launcher->count == 0)
        return ck_error("--launcher \"%s\" is not a command", text);
    const char *program = ck_find_program(arena, launcher->items[0]);
    if (!program)
        return ck_error("--launcher: there is no program %s", launcher->items[0]);
    launcher->items[0] = program;
    return true;
}

bool toolchain_start(struct ck_arena *arena, const struct toolchain_request *request, struct ck_cache *cache,
                     struct toolchain *toolchain)
{
    *toolchain = (struct toolchain){.arena = arena, .cache = cache, .request = *request};
    ck_strings kept = {0};
    toolchain->environment = tool_environment(arena, ck_strings_join(arena, request->keep_env, ","),
                                              request->launcher != NULL, &kept);
    struct ck_hasher hasher = ck_hasher();
    ck_hash_strings(&hasher, kept);
    toolchain->kept_variables = ck_hash_end(&hasher);
    toolchain->history = ck_cache_key("answer");
    toolchain->record =
        json_owned(arena, json_pack("{s:s, s:s}", "cukiln", CUKILN_VERSION, "zstd", ZSTD_versionString()));
    return read_launcher(arena, request->launcher, &toolchain->launcher);
}

bool toolchain_find_toolkit(struct toolchain *toolchain)
{
    return ck_toolkit_find(toolchain->arena, toolchain->request.toolkit, &toolchain->toolkit);
}

/* Turns -I/home/me/include into -Iinclude, so that a manifest holds no path of the machine's. */
static const char *without_folders(struct ck_arena *arena, const char *text)
{
    struct ck_text result = ck_text(arena);
    while (*text) {
        const char *word = ck_copy(arena, text, strcspn(text + 1, " :") + 1);
        ck_print(&result, "%.*s%s", (int)strcspn(word, "/"), word,
                 strchr(word, '/') ? ck_path_name(word) : "");
        text += strlen(word);
    }
    return ck_text_bytes(&result).data;
}

json_t *nvcc_environment_record(struct ck_arena *arena, const struct ck_toolkit *toolkit)
{
    json_t *record = json_owned(arena, json_object());
    if (toolkit->nvcc.count > 1) {
        const ck_strings flags = {toolkit->nvcc.items + 1, toolkit->nvcc.count - 1, 0};
        json_object_set_new(record, "nvcc_flags",
                            json_lenient(without_folders(arena, ck_strings_join(arena, flags, " "))));
    }
    json_t *variables = json_owned(arena, json_object());
    const ck_strings entries = nvcc_environment(arena);
    for (size_t i = 0; i < entries.count; i++) {
        const char *name = ck_copy(arena, entries.items[i], strcspn(entries.items[i], "="));
        const char *typed = getenv(name); /* the entry has the working folder in it */
        json_object_set_new(variables, name, json_lenient(without_folders(arena, typed ? typed : "")));
    }
    if (entries.count > 0)
        json_object_set(record, "environment", variables);
    return record;
}

static bool is_program_itself(struct ck_arena *arena, const char *path, const char *program)
{
    const char *real = ck_path_real(arena, path);
    cukiln_blob file;
    const bool binary = ck_map_file(path, &file) && ck_is_elf((struct ck_bytes){file.bytes, file.size});
    ck_unmap_file(file);
    return binary && real && ck_starts_with(ck_path_name(real), program);
}

/* Adds the files that a script names by a path, whether whole or after $(dirname "$0"), but for those it
 * writes. */
static void add_named_files(struct ck_arena *arena, const char *script, const char *text, ck_strings *files)
{
    for (const char *at = text; (at = strchr(at, '/'));) {
        const char *before = at;
        while (before > text && strchr("\"' ", before[-1]))
            before--;
        const bool quoted = at > text && strchr("\"'", at[-1]) && at - 1 > text && at[-2] != ')';
        const size_t length = strcspn(at, quoted ? "\"'\n" : "\"'\n\t ;|&)");
        const char *path = ck_copy(arena, at, length);
        const char *readings[] = {path, ck_format(arena, "%s%s", ck_path_folder(arena, script), path)};
        const bool written = before > text && before[-1] == '>';
        for (size_t i = 0; !written && i < CK_COUNT(readings); i++)
            if (ck_file_status(readings[i]).kind == CK_FILE_REGULAR && !ck_strings_have(*files, readings[i]))
                ck_strings_add(arena, files, readings[i]);
        at += length;
    }
}

/* The tool's own file and, if that is a script, those that it names, and so on. */
static ck_strings files_of_tool(struct ck_arena *arena, const char *path)
{
    ck_strings files = {0};
    ck_strings_add(arena, &files, path);
    for (size_t i = 0; i < files.count && i < MOST_FILES_OF_A_TOOL; i++) {
        cukiln_blob file;
        ck_map_file(files.items[i], &file);
        if (ck_bytes_start_with((struct ck_bytes){file.bytes, file.size}, "#!"))
            add_named_files(arena, files.items[i], ck_copy(arena, file.bytes, file.size), &files);
        ck_unmap_file(file);
    }
    return files;
}

void toolchain_pass_variables(struct toolchain *toolchain, const char *path)
{
    struct ck_arena *arena = toolchain->arena;
    const ck_strings files = files_of_tool(arena, path);
    for (size_t i = 0; i < files.count; i++) {
        struct ck_bytes text;
        if (!ck_read_file(arena, files.items[i], LARGEST_SCRIPT, &text) || strlen(text.data) != text.size)
            continue;
        const ck_strings named = variables_named_in(arena, text.data, toolchain->environment);
        ck_strings_extend(arena, &toolchain->environment, named);
        for (size_t j = 0; j < named.count; j++) {
            struct ck_hasher hasher = ck_hasher();
            ck_hash_digest(&hasher, toolchain->kept_variables);
            ck_hash_string(&hasher, named.items[j]);
            toolchain->kept_variables = ck_hash_end(&hasher);
        }
    }
}

void toolchain_watch(struct toolchain *toolchain, const char *path, const char *program)
{
    const struct ck_file_status status = ck_file_status(path);
    ck_hash_file_status(&toolchain->history, path);
    if (status.kind != CK_FILE_ABSENT)
        ck_strings_add(toolchain->arena, &toolchain->files, path);
    const bool is_wrapper = program && !is_program_itself(toolchain->arena, path, program);
    if (is_wrapper)
        toolchain_pass_variables(toolchain, path);
    toolchain->always_ask |= is_wrapper || !ck_file_is_settled(status);
}

static const struct ck_outcome *recall(const struct toolchain *toolchain, struct ck_digest question)
{
    CK_EACH (const struct answer, answer, toolchain->answers)
        if (ck_digest_equal(answer->question, question))
            return &answer->outcome;
    return NULL;
}

/* Tools are large, so their hashes are cached by their status. */
static void hash_contents(const struct toolchain *toolchain, struct ck_hasher *key, const char *path,
                          struct ck_digest status)
{
    struct ck_result result;
    if (ck_cache_get(toolchain->arena, toolchain->cache, status, &result)) {
        ck_hash_string(key, result.data.data);
        return;
    }
    const bool settled = ck_file_is_settled(ck_file_status(path));
    struct ck_digest digest = {{0}};
    const bool is_read = ck_hash_file(path, &digest);
    const struct ck_hex hash = ck_hex(digest);
    if (settled && is_read)
        ck_cache_put(toolchain->arena, toolchain->cache, status,
                     (struct ck_result){.data = ck_string_bytes(hash.text)});
    ck_hash_string(key, hash.text);
}

static struct ck_digest status_key(const char *path)
{
    struct ck_hasher hasher = ck_cache_key("tool");
    ck_hash_file_status(&hasher, path);
    return ck_hash_end(&hasher);
}

static struct ck_digest hash_with_named_files(const struct toolchain *toolchain, const char *path)
{
    struct ck_hasher hasher = ck_hasher();
    const ck_strings files = files_of_tool(toolchain->arena, path);
    for (size_t i = 0; i < files.count; i++)
        hash_contents(toolchain, &hasher, files.items[i], status_key(files.items[i]));
    return ck_hash_end(&hasher);
}

void toolchain_hash_file(struct toolchain *toolchain, struct ck_hasher *key, const char *path)
{
    if (!toolchain->cache->folder)
        return;
    const struct ck_digest status = status_key(path);
    if (!recall(toolchain, status)) {
        const char *hash =
            ck_format(toolchain->arena, "%s", ck_hex(hash_with_named_files(toolchain, path)).text);
        CK_PUSH(toolchain->arena, toolchain->answers) =
            (struct answer){status, {.out = ck_string_bytes(hash)}};
    }
    ck_hash_string(key, recall(toolchain, status)->out.data);
}

void toolchain_hash_command(struct toolchain *toolchain, struct ck_hasher *key, ck_strings command)
{
    ck_hash_strings(key, command);
    for (size_t i = 0; i < command.count; i++) {
        const char *value = strstr(command.items[i], "=/");
        const char *path = value ? value + 1 : command.items[i];
        if (path[0] == '/' && ck_file_status(path).kind == CK_FILE_REGULAR)
            toolchain_hash_file(toolchain, key, path);
    }
}

bool toolchain_ask(struct toolchain *toolchain, const struct ck_command *command,
                   bool (*is_whole)(const struct ck_outcome *), struct ck_outcome *outcome)
{
    struct ck_arena *arena = toolchain->arena;
    struct ck_hasher hasher = toolchain->history;
    ck_hash_strings(&hasher, command->arguments);
    ck_hash_strings(&hasher, command->environment);
    const struct ck_digest question = ck_hash_end(&hasher);
    const struct ck_outcome *known = recall(toolchain, question);
    if (known) {
        *outcome = *known;
        return true;
    }
    struct ck_result result;
    if (!toolchain->always_ask && ck_cache_get(arena, toolchain->cache, question, &result)) {
        *outcome = (struct ck_outcome){result.data, result.log};
    } else {
        if (!ck_run_command(arena, command, outcome))
            return ck_error("%s\n%s%s", cukiln_error_message(), outcome->out.data, outcome->err.data);
        if (is_whole && !is_whole(outcome))
            return ck_error("the answer of %s is cut short, or is not that of NVIDIA's tool\n%.400s%.400s",
                            ck_strings_join(arena, command->arguments, " "), outcome->out.data,
                            outcome->err.data);
        if (!toolchain->always_ask)
            ck_cache_put(arena, toolchain->cache, question,
                         (struct ck_result){.data = outcome->out, .log = outcome->err});
    }
    CK_PUSH(arena, toolchain->answers) = (struct answer){question, *outcome};
    return true;
}

bool toolchain_ask_plainly(struct toolchain *toolchain, ck_strings arguments,
                           bool (*is_whole)(const struct ck_outcome *), struct ck_outcome *outcome)
{
    const struct ck_command command = {arguments, toolchain->environment, .folder = "/"};
    return toolchain_ask(toolchain, &command, is_whole, outcome);
}

const char *nvidia_version(struct ck_arena *arena, const char *text)
{
    const char *found = strstr(text, ", V");
    return found ? ck_copy(arena, found + 3, strspn(found + 3, "0123456789.")) : "";
}

bool has_nvidia_version(const struct ck_outcome *outcome)
{
    const char *found = strstr(outcome->out.data, ", V");
    return found && strchr(found, '\n');
}

uint32_t release_number(const char *version)
{
    char *minor;
    const uint32_t major = (uint32_t)strtoul(version, &minor, 10);
    return major * 1000 + (*minor ? (uint32_t)strtoul(minor + 1, NULL, 10) * 10 : 0);
}
