/* nvcc's commands are changed in two ways. Libraries are named by their files and not by -L and -l, which
 * nvlink would record in a cubin. And libnvvm is reached by a link in the step's folder, since some toolkits
 * do not have it where nvcc says, nor by the one name that nvlink tries. */
#include "frontend/nvlink.h"

#include "frontend/dryrun.h"
#include "frontend/ptxas.h"
#include "project/flags.h"
#include "support/file.h"
#include "support/path.h"
#include "syntax/ptx.h"
#include "syntax/symbol.h"

#include <string.h>

#define NVVM_OPTION "-nvvmpath="
#define RUNTIME_OPTION "-lcudadevrt"

enum {
    MOST_SYMBOLS_NAMED = 8
};

/* ---- Planning ---- */

/* A relative folder is left out, since nvlink runs apart from the sources. */
static ck_strings folders_after(struct ck_arena *arena, ck_strings command, const char *option)
{
    ck_strings values = {0};
    for (size_t i = 1; i < command.count; i++)
        if (ck_starts_with(command.items[i], option) && command.items[i][strlen(option)] == '/')
            ck_strings_add(arena, &values, command.items[i] + strlen(option));
    return values;
}

static const char *find_libnvvm(struct ck_arena *arena, ck_strings command)
{
    const ck_strings given = folders_after(arena, command, NVVM_OPTION);
    ck_strings folders = {0};
    for (size_t i = 0; i < given.count; i++)
        ck_strings_extend(arena, &folders,
                          CK_STRINGS(ck_path_join(arena, given.items[i], "lib64"),
                                     ck_path_join(arena, given.items[i], "../lib")));
    ck_strings_extend(arena, &folders, folders_after(arena, command, "-L"));
    return ck_find_file(arena, folders, CK_STRINGS("libnvvm.so", "libnvvm.so.4"));
}

/* Returns its path; NULL if the toolkit lacks it, or the command leaves it out. */
static const char *watch_runtime(struct toolchain *toolchain, ck_strings command)
{
    struct ck_arena *arena = toolchain->arena;
    if (!ck_strings_have(command, RUNTIME_OPTION))
        return NULL;
    const char *path = ck_find_file(arena, folders_after(arena, command, "-L"), CK_STRINGS("libcudadevrt.a"));
    if (path && !ck_strings_have(toolchain->files, path))
        toolchain_watch(toolchain, path, NULL);
    return path;
}

bool nvlink_open(struct toolchain *toolchain)
{
    struct ck_arena *arena = toolchain->arena;
    ck_strings command;
    if (!dryrun_ask_link(toolchain, newest_target(toolchain), CK_STRINGS("-dlto"), &command))
        return false;
    toolchain->libnvvm = find_libnvvm(arena, command);
    if (!toolchain->libnvvm)
        return ck_error(
            "linking needs libnvvm.so, which the toolkit %s lacks: it is in the package nvidia-nvvm "
            "for pip, and cuda-nvvm-impl for conda",
            toolchain->toolkit.root);
    toolchain_watch(toolchain, command.items[0], "nvlink");
    toolchain_watch(toolchain, toolchain->libnvvm, NULL);
    watch_runtime(toolchain, command);
    struct ck_outcome version;
    if (!toolchain_ask_plainly(toolchain, CK_STRINGS(command.items[0], "--version"), has_nvidia_version,
                               &version))
        return false;
    json_object_set_new(toolchain->record, "nvlink", json_string(nvidia_version(arena, version.out.data)));
    return true;
}

static bool adapt_command(struct ck_arena *arena, ck_strings given, ck_strings *command)
{
    for (size_t i = 0; i < given.count; i++) {
        const char *word = given.items[i];
        const bool is_library = ck_starts_with(word, "-l") && !ck_flag_is(word, "-lto -lineinfo");
        if (ck_starts_with(word, "-L") || strcmp(word, RUNTIME_OPTION) == 0)
            continue;
        if (is_library || ck_flag_is(word, "--library --library-path -optf --options-file"))
            return ck_error("nvlink would be given %s, but the cache could not see a library or a file of "
                            "options change: list the library's sources, or the options themselves",
                            word);
        ck_strings_add(arena, command, ck_starts_with(word, NVVM_OPTION) ? NVVM_OPTION "nvvm" : word);
    }
    return true;
}

static void set_keys(struct toolchain *toolchain, struct linker *linker)
{
    struct ck_hasher key = ck_hasher();
    ck_hash_digest(&key, toolchain->kept_variables);
    toolchain_hash_file(toolchain, &key, toolchain->libnvvm);
    toolchain_hash_command(toolchain, &key, linker->optimising);
    linker->ptx_key = ck_hash_end(&key);

    key = ck_hasher();
    ck_hash_digest(&key, toolchain->ptxas_key);
    toolchain_hash_command(toolchain, &key, linker->ptxas_flags);
    toolchain_hash_command(toolchain, &key, linker->plain);
    if (linker->runtime)
        toolchain_hash_file(toolchain, &key, linker->runtime);
    linker->cubin_key = ck_hash_end(&key);
}

/* These commands differ between tiers only in their target, so nvcc is asked about one, and only once. */
bool nvlink_plan(struct toolchain *toolchain, cukiln_tier tier, ck_strings flags, struct linker *linker)
{
    struct ck_arena *arena = toolchain->arena;
    const cukiln_tier *newest = newest_target(toolchain);
    ck_strings optimising;
    ck_strings plain;
    struct dryrun relocatable;
    *linker = (struct linker){.tier = tier};
    if (!dryrun_ask_link(toolchain, newest, ck_strings_concat(arena, flags, CK_STRINGS("-dlto")),
                         &optimising) ||
        !dryrun_ask_link(toolchain, newest, flags, &plain) ||
        !dryrun_ask(toolchain, newest, ck_strings_concat(arena, flags, CK_STRINGS("-rdc=true")),
                    &relocatable) ||
        !adapt_command(arena, command_for_target(arena, optimising, tier), &linker->optimising) ||
        !adapt_command(arena, command_for_target(arena, plain, tier), &linker->plain))
        return false;
    linker->environment = relocatable.environment;
    linker->ptxas_flags = ptxas_flags_from_nvcc(arena, relocatable.ptxas);
    linker->runtime = watch_runtime(toolchain, plain);
    set_keys(toolchain, linker);
    return true;
}

/* ---- Running ---- */

/* sccache refuses a program that is no compiler, and would have nothing to keep for it. */
static enum tool_place place_of_nvlink(const struct toolchain *toolchain)
{
    for (size_t i = 0; i < toolchain->launcher.count; i++)
        if (ck_ends_with(toolchain->launcher.items[i], "ccache"))
            return TOOL_APART;
    return TOOL_LAUNCHED_APART;
}

struct link_call {
    ck_strings command;
    ck_strings more; /* options and inputs */
    struct ck_outcome *outcome;
};

static bool run_nvlink(struct workspace *work, const struct linker *linker, const struct link_call *call,
                       struct ck_bytes *output)
{
    struct tool_run run = {place_of_nvlink(work->toolchain), .environment = linker->environment,
                           .outcome = call->outcome};
    ck_strings_extend(&work->arena, &run.arguments, call->command);
    ck_strings_extend(&work->arena, &run.arguments, call->more);
    ck_strings_extend(&work->arena, &run.arguments, CK_STRINGS("-o", "linked"));
    return workspace_run(work, &run) && workspace_read(work, "linked", output);
}

/* Puts libnvvm and the objects in the step's folder, and adds the objects' names to `files`. */
static bool set_out(struct workspace *work, object_list objects, ck_strings *files)
{
    struct ck_arena *arena = &work->arena;
    CK_EACH (const struct object, object, objects) {
        if (!workspace_write(work, object->file, object->bytes))
            return false;
        ck_strings_add(arena, files, object->file);
    }
    const char *folder = ck_path_join(arena, work->folder, "nvvm/lib64");
    return ck_make_folders(arena, folder) &&
           ck_make_link(ck_path_join(arena, folder, "libnvvm.so"), work->toolchain->libnvvm);
}

/* ---- Saying which files have a symbol ---- */

static bool declares(const char *ptx, const char *linkage, const char *symbol)
{
    struct ck_ptx_lexer lexer = ck_ptx_lexer(ck_string_bytes(ptx));
    for (struct ck_ptx_declaration found; ck_ptx_next_declaration(&lexer, &found);)
        if (ck_span_is(found.linkage, linkage) && ck_span_is(found.name, symbol))
            return true;
    return false;
}

/* An object cannot be read, so it is linked alone to PTX, with -r to keep what its own kernels do not use.
 * CUDA 12 needs -force-partial-lto as well. */
static bool ptx_of_object(struct workspace *work, const struct linker *linker, struct object *object,
                          struct ck_bytes *ptx)
{
    struct ck_outcome ignored;
    struct link_call call = {linker->optimising, CK_STRINGS("--emit-ptx", "-r", "-force-partial-lto"),
                             &ignored};
    return set_out(work, (object_list){object, 1, 0}, &call.more) && run_nvlink(work, linker, &call, ptx);
}

static ck_strings ptx_of_each(struct workspace *work, const struct linker *linker, object_list objects)
{
    ck_strings texts = {0};
    CK_EACH (struct object, object, objects) {
        struct ck_bytes ptx;
        ck_strings_add(&work->arena, &texts, ptx_of_object(work, linker, object, &ptx) ? ptx.data : "");
    }
    return texts;
}

static const char *sources_with(struct ck_arena *arena, object_list objects, ck_strings texts,
                                const char *linkage, const char *symbol)
{
    ck_strings sources = {0};
    for (size_t i = 0; i < texts.count; i++)
        if (declares(texts.items[i], linkage, symbol))
            ck_strings_add(arena, &sources, objects.items[i].source);
    return sources.count ? ck_strings_join(arena, sources, " and ") : "its sources";
}

/* The symbols that nvlink quotes after these words. */
static ck_strings quoted_after(struct ck_arena *arena, const char *log, const char *words)
{
    ck_strings symbols = {0};
    for (const char *at = log; (at = strstr(at, words));) {
        at += strlen(words);
        ck_strings_add(arena, &symbols, ck_copy(arena, at, strcspn(at, "'\n")));
    }
    ck_strings_sort(&symbols);
    return symbols;
}

static bool explain_duplicate(struct workspace *work, const struct linker *linker, object_list objects,
                              const char *symbol)
{
    struct ck_arena *arena = &work->arena;
    const ck_strings texts = ptx_of_each(work, linker, objects);
    return ck_error("%s is defined more than once, in %s: keep one definition, or make them static or inline",
                    ck_symbol_readable(arena, symbol),
                    sources_with(arena, objects, texts, ".visible", symbol));
}

static bool explain_undefined(struct workspace *work, const struct linker *linker, object_list objects,
                              ck_strings symbols)
{
    struct ck_arena *arena = &work->arena;
    const ck_strings texts = ptx_of_each(work, linker, objects);
    struct ck_text text = ck_text(arena);
    bool of_runtime = false;
    for (size_t i = 0; i < symbols.count && i < MOST_SYMBOLS_NAMED; i++) {
        ck_print(&text, "%s is used in %s, but is undefined\n  ", ck_symbol_readable(arena, symbols.items[i]),
                 sources_with(arena, objects, texts, ".extern", symbols.items[i]));
        of_runtime |= ck_starts_with(symbols.items[i], "__cudaCDP");
    }
    if (symbols.count > MOST_SYMBOLS_NAMED)
        ck_print(&text, "%zu more symbols are undefined\n  ", symbols.count - MOST_SYMBOLS_NAMED);
    if (of_runtime && !linker->runtime)
        return ck_error(
            "%sa nested launch needs the device runtime, libcudadevrt.a, which the toolkit lacks or "
            "the flags leave out",
            text.data);
    return ck_error("%sadd the file that has the definition to the area's sources", text.data);
}

/* ---- Linking ---- */

/* nvlink writes .target sm_90 for objects of 90a, and likewise for each a and f tier, though it keeps their
 * special instructions. So the suffix is put back. */
static void restore_suffix(struct ck_arena *arena, cukiln_tier tier, struct ck_bytes *ptx)
{
    const char *directive = ck_format(arena, "\n.target sm_%u", tier.number);
    const char *line = strstr(ptx->data, directive);
    if (!tier.suffix || !line)
        return;
    const char *rest = line + strlen(directive);
    if (*rest != '\n' && *rest != ',') /* this nvlink has kept it */
        return;
    *ptx =
        ck_string_bytes(ck_format(arena, "%.*s%c%s", (int)(rest - ptx->data), ptx->data, tier.suffix, rest));
}

bool nvlink_to_ptx(struct workspace *work, const struct linker *linker, object_list objects,
                   struct ck_bytes *ptx)
{
    struct link_call call = {linker->optimising, CK_STRINGS("--emit-ptx"), NULL};
    if (set_out(work, objects, &call.more) && run_nvlink(work, linker, &call, ptx)) {
        restore_suffix(&work->arena, linker->tier, ptx);
        return true;
    }
    const ck_strings symbols = quoted_after(&work->arena, work->log, "Linking globals named '");
    if (symbols.count > 0 && strstr(work->log, "multiply defined"))
        return explain_duplicate(work, linker, objects, symbols.items[0]);
    return false;
}

/* A quick cubin for nvlink to check, which never ships. */
static bool assemble_for_check(struct workspace *work, const struct linker *linker, struct ck_bytes ptx,
                               struct ck_bytes *cubin)
{
    const ck_strings flags = CK_STRINGS("-arch=", "--compile-only", "-O0", "-w");
    return ptxas_run(work, "check", command_for_target(&work->arena, flags, linker->tier), ptx, cubin);
}

/* It is cached, so that an edit to one file does not repeat this for the others. */
static bool cubin_of_object(struct workspace *work, const struct linker *linker, struct object *object,
                            struct ck_bytes *cubin)
{
    struct ck_hasher hasher = ck_cache_key("whole object as cubin");
    ck_hash_digest(&hasher, linker->ptx_key);
    ck_hash_digest(&hasher, linker->cubin_key);
    ck_hash_bytes(&hasher, object->bytes.data, object->bytes.size);
    const struct ck_digest key = ck_hash_end(&hasher);
    struct ck_result result = {0};
    if (!ck_cache_get(&work->arena, work->toolchain->cache, key, &result)) {
        struct ck_bytes ptx;
        if (!ptx_of_object(work, linker, object, &ptx))
            return false;
        restore_suffix(&work->arena, linker->tier, &ptx);
        if (!assemble_for_check(work, linker, ptx, &result.data))
            return false;
        ck_cache_put(&work->arena, work->toolchain->cache, key, result);
    }
    *cubin = result.data;
    return true;
}

bool nvlink_check_prototypes(struct workspace *work, const struct linker *linker, object_list objects)
{
    struct ck_arena *arena = &work->arena;
    struct ck_outcome outcome = {.err = ck_string_bytes("")};
    struct link_call call = {linker->plain, CK_STRINGS("-w", "-r"), &outcome};
    struct ck_bytes cubin;
    if (objects.count < 2)
        return true;
    CK_EACH (struct object, object, objects) {
        const char *file = ck_format(arena, "%s.cubin", object->file);
        if (!cubin_of_object(work, linker, object, &cubin) || !workspace_write(work, file, cubin))
            return false;
        ck_strings_add(arena, &call.more, file);
    }
    if (run_nvlink(work, linker, &call, &cubin))
        return true;
    const ck_strings symbols = quoted_after(arena, outcome.err.data, "Prototype doesn't match for '");
    if (symbols.count == 0) /* code that is not optimised can pass a limit that the linked code keeps */
        return strstr(outcome.err.data, "nvlink error") != NULL;
    const ck_strings texts = ptx_of_each(work, linker, objects);
    return ck_error(
        "%s is declared in %s with another result or other parameters than it has in %s: declare it "
        "once, in a header that they all include",
        ck_symbol_readable(arena, symbols.items[0]),
        sources_with(arena, objects, texts, ".extern", symbols.items[0]),
        sources_with(arena, objects, texts, ".visible", symbols.items[0]));
}

bool ptx_may_need_more(struct ck_bytes ptx)
{
    struct ck_ptx_lexer lexer = ck_ptx_lexer(ptx);
    for (struct ck_ptx_declaration found; ck_ptx_next_declaration(&lexer, &found);) {
        const bool of_driver = ck_span_is(found.kind, ".func") &&
                               ck_span_is_one_of(found.name, "vprintf malloc free __assertfail");
        if (ck_span_is(found.linkage, ".extern") && !ck_span_is(found.kind, ".shared") && !of_driver)
            return true;
    }
    return false;
}

/* nvlink knows which functions the driver supplies. Optimising would not change its answer. */
bool nvlink_check(struct workspace *work, const struct linker *linker, object_list objects,
                  struct ck_bytes ptx, bool *needs_runtime)
{
    struct ck_arena *arena = &work->arena;
    struct ck_bytes cubin;
    if (!assemble_for_check(work, linker, ptx, &cubin) || !workspace_write(work, "unit.cubin", cubin))
        return false;
    struct ck_outcome outcome = {.err = ck_string_bytes("")};
    struct link_call call = {linker->plain, CK_STRINGS("-w", "unit.cubin"), &outcome};
    *needs_runtime = false;
    if (run_nvlink(work, linker, &call, &cubin))
        return true;
    if (linker->runtime && strstr(outcome.err.data, "Undefined reference")) {
        *needs_runtime = true;
        ck_strings_add(arena, &call.more, linker->runtime);
        if (run_nvlink(work, linker, &call, &cubin))
            return true;
    }
    const ck_strings symbols = quoted_after(arena, outcome.err.data, "Undefined reference to '");
    if (symbols.count > 0)
        return explain_undefined(work, linker, objects, symbols);
    workspace_log(work, outcome.err.data);
    return false;
}

bool nvlink_with_runtime(struct workspace *work, const struct linker *linker, const char *area,
                         cukiln_tier target, struct ck_bytes ptx, struct ck_bytes *cubin)
{
    struct ck_arena *arena = &work->arena;
    const struct link_call call = {command_for_target(arena, linker->plain, target),
                                   CK_STRINGS("unit.cubin", linker->runtime), NULL};
    struct ck_bytes relocatable;
    return ptxas_run(work, area, command_for_target(arena, linker->ptxas_flags, target), ptx, &relocatable) &&
           workspace_write(work, "unit.cubin", relocatable) && run_nvlink(work, linker, &call, cubin);
}

bool nvlink_to_cubin(struct workspace *work, const struct linker *linker, object_list objects,
                     struct ck_bytes *cubin)
{
    struct ck_arena *arena = &work->arena;
    /* Else nvlink would drop the kernels that the objects' host code does not launch. */
    struct link_call call = {linker->optimising, CK_STRINGS("--ignore-host-info"), NULL};
    if (!set_out(work, objects, &call.more))
        return false;
    if (linker->runtime) {
        const char *folder = ck_format(arena, "-L%s", ck_path_folder(arena, linker->runtime));
        ck_strings_extend(arena, &call.more, CK_STRINGS(folder, RUNTIME_OPTION));
    }
    return run_nvlink(work, linker, &call, cubin);
}
