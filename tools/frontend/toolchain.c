#include "frontend/toolchain.h"

#include "base/file.h"
#include "base/path.h"
#include "command/verbs.h"
#include "frontend/process.h"
#include "rtc/nvrtc.h"
#include "runtime/os.h"

#include <stdlib.h>
#include <string.h>
#include <zstd.h>

static bool ask(struct ck_arena *arena, ck_strings arguments, ck_strings environment, struct outcome *outcome)
{
    return run_command(arena, &(struct command){arguments, environment, .folder = "/"}, outcome) ||
           ck_error("%s\n%s%s", cukiln_error_message(), outcome->out.data, outcome->err.data);
}

static bool ask_one(struct ck_arena *arena, const char *tool, const char *flag, ck_strings environment,
                    const char **answer)
{
    struct outcome outcome;
    const bool answered = ask(arena, (ck_strings){(const char *[]){tool, flag}, 2, 2}, environment, &outcome);
    *answer = outcome.out.data;
    return answered;
}

bool tool_version(struct ck_arena *arena, const char *tool, ck_strings environment, const char **version)
{
    if (!ask_one(arena, tool, "--version", environment, version))
        return false;
    const char *found = strstr(*version, ", V");
    *version = found ? ck_copy(arena, found + 3, strspn(found + 3, "0123456789.")) : "";
    return **version || ck_error("%s does not give its version as NVIDIA's tools do", tool);
}

static bool find_host_compiler(struct ck_arena *arena, const struct arguments *arguments,
                               struct toolchain *toolchain)
{
    const char *names[] = {option_value(arguments, OPTION_HOST_COMPILER), getenv("CUDAHOSTCXX"),
                           getenv("NVCC_CCBIN"), "gcc"};
    const char *const *name = names;
    while (!*name || !**name)
        name++;
    toolchain->host_compiler = ck_find_program(arena, *name);
    if (!toolchain->host_compiler) /* nvcc's own variable may name a folder */
        toolchain->host_compiler = ck_find_program(arena, ck_format(arena, "%s/gcc", *name));
    if (!toolchain->host_compiler)
        return ck_error("nvcc needs a host C++ compiler, and there is no %s: install one, name it with "
                        "--host-compiler, or use --compiler nvrtc",
                        *name);
    const char *paths[] = {toolchain->front_end, toolchain->host_compiler};
    for (size_t i = 0; i < CK_COUNT(paths); i++)
        if (strpbrk(paths[i], SHELL_SPECIALS))
            return ck_error("nvcc would hand the path %s to a shell: move it, or use --compiler nvrtc",
                            paths[i]);
    return true;
}

static bool find_tools(struct ck_arena *arena, const struct arguments *arguments,
                       const struct project *project, struct toolchain *toolchain)
{
    const struct ck_toolkit *toolkit = &toolchain->toolkit;
    if (!ck_toolkit_find(arena, option_value(arguments, OPTION_TOOLKIT), &toolchain->toolkit))
        return false;
    toolchain->ptxas = ck_find_program(arena, ck_toolkit_ptxas(arena, toolkit));
    if (!toolchain->ptxas)
        return ck_error("%s (by %s) is not a CUDA toolkit: it has no bin/ptxas", toolkit->root,
                        toolkit->found_by);

    bool all_ptx = true;
    CK_EACH (const struct area_spec, area, project->areas)
        all_ptx &= area_is_ptx(area);
    if (all_ptx)
        return true;
    const bool nvcc = project->compiler == COMPILER_NVCC;
    toolchain->front_end = nvcc ? ck_find_program(arena, toolkit->nvcc) : ck_toolkit_nvrtc(arena, toolkit);
    if (!toolchain->front_end)
        return ck_error("the toolkit %s (by %s) has no %s", toolkit->root, toolkit->found_by,
                        nvcc ? "bin/nvcc" : "NVRTC (libnvrtc.so)");
    return !nvcc || find_host_compiler(arena, arguments, toolchain);
}

/* The files that decide what the front end makes of a source, beside the headers. Some may not exist. */
static ck_strings front_end_files(struct ck_arena *arena, const struct toolchain *toolchain)
{
    static const char *const parts[] = {"bin/nvcc.profile", "nvvm/bin/cicc",
                                        "nvvm/libdevice/libdevice.10.bc"};
    ck_strings files = {0};
    if (toolchain->front_end)
        ck_strings_add(arena, &files, toolchain->front_end);
    if (!toolchain->host_compiler)
        return files;
    ck_strings_add(arena, &files, toolchain->host_compiler);
    for (size_t i = 0; i < CK_COUNT(parts); i++)
        ck_strings_add(arena, &files, ck_path_join(arena, toolchain->toolkit.root, parts[i]));
    return files;
}

static struct ck_hex hash_contents(ck_strings files)
{
    struct ck_hasher hasher = ck_hasher();
    for (size_t i = 0; i < files.count; i++) {
        cukiln_blob mapping;
        ck_os_map(files.items[i], &mapping);
        ck_hash_digest(&hasher, ck_sha256(mapping.bytes, mapping.size));
        ck_os_unmap(mapping);
    }
    return ck_hex(ck_hash_end(&hasher));
}

static bool probe_front_end(struct ck_arena *arena, const struct toolchain *toolchain, json_t *record)
{
    const char *version;
    if (toolchain->host_compiler) {
        const char *host;
        if (!tool_version(arena, toolchain->front_end, toolchain->environment, &version) ||
            !ask_one(arena, toolchain->host_compiler, "--version", toolchain->environment, &host))
            return false;
        json_object_set_new(record, "nvcc", json_string(version));
        json_object_set_new(record, "host_compiler", json_lenient(ck_copy(arena, host, strcspn(host, "\n"))));
    } else if (toolchain->front_end) {
        struct ck_nvrtc nvrtc;
        if (!ck_nvrtc_open(arena, toolchain->front_end, &nvrtc))
            return false;
        json_object_set_new(record, "nvrtc", json_string(ck_version_label(nvrtc.version).text));
    }
    return true;
}

/* Static and anonymous names are made unique by the source's path, or else at random. The flags that pin them
 * are recent or undocumented, so nvcc is asked whether it takes each. */
static const char *probe_naming_flags(struct ck_arena *arena, const struct toolchain *toolchain)
{
    static const char *const candidates[] = {"--frandom-seed=", "-Xcicc=--orig_src_path_name,"};
    ck_strings taken = {0};
    for (size_t i = 0; toolchain->host_compiler && i < CK_COUNT(candidates); i++) {
        const char *words[] = {"-ptx", "--dryrun", "x.cup", ck_format(arena, "%sx", candidates[i])};
        ck_strings command = toolchain_nvcc(arena, toolchain);
        ck_strings_extend(arena, &command, (ck_strings){words, CK_COUNT(words), 0});
        struct outcome outcome;
        if (ask(arena, command, toolchain->environment, &outcome) &&
            strstr(outcome.err.data, "--orig_src_path_name \""))
            ck_strings_add(arena, &taken, candidates[i]);
    }
    return ck_strings_join(arena, taken, " ");
}

/* Asks the tools about themselves. Their contents are hashed only for a cache's sake. */
static json_t *probe(struct ck_arena *arena, const struct toolchain *toolchain, bool for_cache)
{
    json_t *record = json_owned(arena, json_object());
    const char *version;
    const char *help;
    if (!probe_front_end(arena, toolchain, record) ||
        !tool_version(arena, toolchain->ptxas, toolchain->environment, &version) ||
        !ask_one(arena, toolchain->ptxas, "--help", toolchain->environment, &help))
        return NULL;
    json_object_set_new(record, "ptxas", json_string(version));

    /* Unlike nvcc's list, this one says which SMs have a and f targets. */
    tier_list targets = {0};
    cukiln_tier tier;
    while ((help = strstr(help, "'sm_")) && help++)
        if (ck_target_parse((struct ck_span){help, strcspn(help, "'")}, &tier) == CUKILN_OK)
            tier_list_add(arena, &targets, tier);

    const ck_strings front_end = for_cache ? front_end_files(arena, toolchain) : (ck_strings){0};
    const ck_strings ptxas = {(const char *[]){toolchain->ptxas}, for_cache, 1};
    return json_owned(arena, json_pack("{s:O, s:s, s:s, s:s, s:s}", "record", record, "naming_flags",
                                       probe_naming_flags(arena, toolchain), "targets",
                                       tier_list_text(arena, targets), "front_end",
                                       hash_contents(front_end).text, "ptxas", hash_contents(ptxas).text));
}

/* The answers are cached by the files' status, which any rewrite changes, even one that keeps the mtime. */
static json_t *probe_through_cache(struct ck_arena *arena, const struct toolchain *toolchain,
                                   struct ck_cache *cache)
{
    struct ck_hasher hasher = ck_cache_key("toolchain");
    const ck_strings files = front_end_files(arena, toolchain);
    ck_hash_file_status(&hasher, toolchain->ptxas);
    for (size_t i = 0; i < files.count; i++)
        ck_hash_file_status(&hasher, files.items[i]);
    const char *host = ""; /* asked each time, since it is often a wrapper, such as ccache */
    if (toolchain->host_compiler &&
        !ask_one(arena, toolchain->host_compiler, "--version", toolchain->environment, &host))
        return NULL;
    ck_hash_string(&hasher, host);
    const struct ck_digest key = ck_hash_end(&hasher);

    struct ck_result result = {0};
    if (ck_cache_get(arena, cache, key, &result))
        return json_parse(arena, "the cache", result.data);
    json_t *facts = probe(arena, toolchain, cache->folder != NULL);
    if (facts && json_render(arena, facts, &result.data))
        ck_cache_put(arena, cache, key, result);
    return facts;
}

static struct ck_digest tool_key(struct ck_hasher hasher, const json_t *facts, const char *tool)
{
    ck_hash_string(&hasher, json_text(facts, tool));
    ck_hash_string(&hasher, json_text(json_object_get(facts, "record"), "ptxas"));
    return ck_hash_end(&hasher);
}

static bool read_launcher(struct ck_arena *arena, const char *text, ck_strings *launcher)
{
    if (!text)
        return true;
    if (!split_words(arena, text, launcher) || launcher->count == 0)
        return ck_error("--launcher \"%s\" is not a command", text);
    const char *program = ck_find_program(arena, launcher->items[0]);
    if (!program)
        return ck_error("--launcher: there is no program %s", launcher->items[0]);
    launcher->items[0] = program;
    return true;
}

bool toolchain_open(struct ck_arena *arena, const struct arguments *arguments, const struct project *project,
                    struct ck_cache *cache, struct toolchain *toolchain)
{
    *toolchain = (struct toolchain){0};
    struct ck_hasher variables = ck_hasher();
    toolchain->environment = tool_environment(arena, arguments, &variables);
    if (!read_launcher(arena, option_value(arguments, OPTION_LAUNCHER), &toolchain->launcher) ||
        !find_tools(arena, arguments, project, toolchain))
        return false;
    const json_t *facts = probe_through_cache(arena, toolchain, cache);
    struct targets targets;
    if (!facts)
        return false;
    toolchain->record = json_object_get(facts, "record");
    if (!parse_tiers(arena, json_text(facts, "targets"), &targets))
        return ck_error("%s --help lists no targets", toolchain->ptxas);
    toolchain->targets = targets.list;
    split_words(arena, json_text(facts, "naming_flags"), &toolchain->naming_flags);

    char *minor;
    toolchain->version = (uint32_t)strtoul(json_text(toolchain->record, "ptxas"), &minor, 10) * 1000;
    toolchain->version += *minor ? (uint32_t)strtoul(minor + 1, NULL, 10) * 10 : 0;
    toolchain->ptxas_key = tool_key(variables, facts, "ptxas");
    ck_hash_string(&variables, toolchain->toolkit.root); /* its headers are found by this path */
    ck_hash_string(&variables, json_text(toolchain->record, "host_compiler"));
    toolchain->front_end_key = tool_key(variables, facts, "front_end");
    json_object_set_new(toolchain->record, "cukiln", json_string(CUKILN_VERSION));
    json_object_set_new(toolchain->record, "zstd", json_string(ZSTD_versionString()));
    return true;
}

ck_strings toolchain_nvcc(struct ck_arena *arena, const struct toolchain *toolchain)
{
    ck_strings words = {0};
    ck_strings_add(arena, &words, toolchain->front_end);
    ck_strings_add(arena, &words, "-ccbin");
    ck_strings_add(arena, &words, toolchain->host_compiler);
    return words;
}

/* nvcc prints the line that it would run: ptxas FLAGS... "x.ptx" -o "x.cubin". */
static bool ask_nvcc_for_ptxas_line(struct ck_arena *arena, const struct toolchain *toolchain,
                                    ck_strings flags, struct ck_bytes *line)
{
    ck_strings arguments = toolchain_nvcc(arena, toolchain);
    const char *arch =
        ck_format(arena, "-arch=sm_%u", toolchain->targets.items[toolchain->targets.count - 1].number);
    ck_strings_extend(arena, &arguments,
                      (ck_strings){(const char *[]){"-cubin", arch, "--dryrun", "x.ptx"}, 4, 4});
    ck_strings_extend(arena, &arguments, flags);
    struct outcome outcome;
    if (!ask(arena, arguments, toolchain->environment, &outcome))
        return ck_error("nvcc refuses the flags %s: %s", ck_strings_join(arena, flags, " "),
                        cukiln_error_message());
    const char *start = strstr(outcome.err.data, "#$ ptxas ");
    const char *end = start ? strstr(start, "\"x.ptx\"") : NULL;
    if (!end)
        return ck_error("with the flags %s, nvcc would not run ptxas", ck_strings_join(arena, flags, " "));
    start += strlen("#$ ptxas ");
    *line = ck_string_bytes(ck_copy(arena, start, (size_t)(end - start)));
    return true;
}

/* With no nvcc to ask, these are the few flags of NVRTC's that reach ptxas. A * stands for the value. */
static struct ck_bytes translate_for_ptxas(struct ck_arena *arena, ck_strings flags)
{
    static const char *const counterparts[][2] = {
        {"-G --device-debug", "-g --dont-merge-basicblocks --return-at-end"},
        {"-lineinfo --generate-line-info", "--generate-line-info"},
        {"-w --disable-warnings", "-w"},
        {"-Werror --Werror --warning-as-error", "--warning-as-error"},
        {"-fmad --fmad", "--fmad *"},
        {"-maxrregcount --maxrregcount", "-maxrregcount=*"},
        {"-Ofc --Ofast-compile", "--Ofast-compile=*"},
        {"-device-stack-protector --device-stack-protector", "--device-stack-protector=*"},
        {"-Xptxas --ptxas-options", "*"},
    };
    struct ck_text line = {.arena = arena};
    ck_print(&line, "-arch= -m64");
    for (size_t i = 0; i < flags.count; i++) {
        const size_t length = strcspn(flags.items[i], "=");
        const char *name = ck_format(arena, " %.*s ", (int)length, flags.items[i]);
        const char *value = flags.items[i][length] ? flags.items[i] + length + 1
                            : i + 1 < flags.count  ? flags.items[i + 1]
                                                   : "";
        for (size_t row = 0; row < CK_COUNT(counterparts); row++) {
            const char *words = counterparts[row][1];
            if (strstr(ck_format(arena, " %s ", counterparts[row][0]), name))
                ck_print(&line, " %.*s%s", (int)strcspn(words, "*"), words, strchr(words, '*') ? value : "");
        }
    }
    for (char *comma = line.data; (comma = strchr(comma, ','));)
        *comma = ' ';
    return ck_text_bytes(&line);
}

bool toolchain_ptxas_flags(struct ck_arena *arena, const struct toolchain *toolchain, struct ck_cache *cache,
                           ck_strings flags, ck_strings *ptxas_flags)
{
    struct ck_result result = {.data = translate_for_ptxas(arena, flags)};
    struct ck_hasher hasher = ck_cache_key("ptxas flags");
    ck_hash_digest(&hasher, toolchain->front_end_key);
    ck_hash_strings(&hasher, flags);
    const struct ck_digest key = ck_hash_end(&hasher);
    if (toolchain->host_compiler && !ck_cache_get(arena, cache, key, &result)) {
        if (!ask_nvcc_for_ptxas_line(arena, toolchain, flags, &result.data))
            return false;
        ck_cache_put(arena, cache, key, result);
    }
    if (!split_words(arena, result.data.data, ptxas_flags))
        return false;
    for (size_t i = 0; i < ptxas_flags->count; i++)
        if (ck_starts_with(ptxas_flags->items[i], "-arch="))
            ptxas_flags->items[i] = "-arch=";
    return true;
}

const char *toolchain_summary(struct ck_arena *arena, const struct toolchain *toolchain)
{
    const char *tool = toolchain->host_compiler ? "nvcc" : toolchain->front_end ? "nvrtc" : "ptxas";
    return ck_format(arena, "%s %s in %s (by %s)%s%s", tool, json_text(toolchain->record, tool),
                     toolchain->toolkit.root, toolchain->toolkit.found_by,
                     toolchain->host_compiler ? ", with " : "",
                     json_text(toolchain->record, "host_compiler"));
}
