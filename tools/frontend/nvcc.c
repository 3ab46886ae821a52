/* The nvcc front end. It runs the two commands that nvcc would: the host's preprocessor, in the project's
 * root, and then cicc on that text alone, under a fixed name and apart from the sources. So neither the
 * checkout's path nor a file's time reaches the PTX, and a launcher needs nothing but the step's folder. */
#include "frontend/nvcc.h"

#include "code/extern_variables.h"
#include "frontend/cicc_declarations.h"
#include "frontend/instance_text.h"
#include "frontend/layouts.h"
#include "frontend/nvcc_probe.h"
#include "frontend/preprocessed.h"
#include "frontend/ptxas.h"
#include "frontend/source_copy.h"
#include "project/flags.h"
#include "support/file.h"
#include "support/path.h"

#include <string.h>

/* A path that starts with one of these would mean something else to the preprocessor. */
static const char *as_operand(struct ck_arena *arena, const char *path)
{
    return strchr("-=$@", path[0]) ? ck_format(arena, "./%s", path) : path;
}

static ck_strings path_options(struct ck_arena *arena, const char *option, ck_strings paths)
{
    ck_strings words = {0};
    for (size_t i = 0; i < paths.count; i++)
        ck_strings_extend(arena, &words, CK_STRINGS(option, as_operand(arena, paths.items[i])));
    return words;
}

static ck_strings preprocessor_command(struct ck_arena *arena, const struct unit *unit, ck_strings command)
{
    const struct area_spec *area = unit->area;
    /* With no output to put it beside, the host compiler would write a depfile over a file in the root. */
    if (ck_strings_have(command, "-MD") || ck_strings_have(command, "-MMD"))
        ck_strings_extend(arena, &command, CK_STRINGS("-MF", CK_SHARED_FOLDER "/unused.d"));
    /* From the last to the first, so that no text of the user's is taken for a stand-in. */
    dryrun_replace(arena, &command, DRYRUN_PREINCLUDE,
                   path_options(arena, "-include", area->settings.preinclude));
    dryrun_replace(arena, &command, DRYRUN_DEFINE, area_macro_options(arena, unit->area, unit->tier));
    dryrun_replace(arena, &command, DRYRUN_SYSTEM_INCLUDE,
                   path_options(arena, "-isystem", area->settings.system_include));
    dryrun_replace(arena, &command, DRYRUN_INCLUDE, path_options(arena, "-I", area->settings.include));
    ck_strings_extend(arena, &command, CK_STRINGS(PREPROCESSOR_TRACE_FLAGS));
    ck_strings_add(arena, &command, as_operand(arena, unit->source->path));
    return command;
}

static const char *cicc_input(struct ck_arena *arena, const struct unit *unit)
{
    return ck_format(arena, "%s.cup", unit->source->name);
}

/* Static and anonymous names are made unique by the source's path, or else at random. The source's name takes
 * the place of both. */
static ck_strings cicc_command(struct ck_arena *arena, const struct unit *unit, ck_strings command)
{
    dryrun_set_value(command, "--orig_src_file_name", cicc_input(arena, unit));
    dryrun_set_value(command, "--orig_src_path_name", unit->source->name);
    dryrun_replace(arena, &command, DRYRUN_SEED, CK_STRINGS("--frandom-seed", unit->source->name));
    ck_strings_extend(
        arena, &command,
        CK_STRINGS(cicc_input(arena, unit), "-o", unit->packager.count ? DRYRUN_IR : "out.ptx"));
    return command;
}

void nvcc_plan_commands(struct toolchain *toolchain, const struct dryrun *dryrun, struct unit *unit)
{
    struct ck_arena *arena = toolchain->arena;
    unit->preprocessor = preprocessor_command(arena, unit, dryrun->preprocessor);
    unit->packager = dryrun->fatbinary;
    unit->compiler = cicc_command(arena, unit, dryrun->cicc);
    unit->environment = dryrun->environment;
    unit->warnings = dryrun->warnings;
    if (flags_have(unit->area->settings.flags, "-src-in-ptx --source-in-ptx"))
        ck_strings_add(arena, &unit->warnings,
                       "--source-in-ptx adds no source lines here, since cicc runs apart from the sources");

    struct ck_hasher key = ck_hasher();
    ck_hash_digest(&key, toolchain->compiler_key);
    toolchain_hash_file(toolchain, &key, dryrun->libdevice); /* -ldir can choose another */
    toolchain_hash_command(toolchain, &key, unit->compiler);
    toolchain_hash_command(toolchain, &key, unit->packager);
    ck_hash_string(&key, layouts_are_wanted(unit) ? "with layouts" : "");
    unit->compiler_key = ck_hash_end(&key);
}

static bool plan(struct toolchain *toolchain, struct unit *unit)
{
    struct dryrun dryrun;
    if (!dryrun_ask(toolchain, &unit->tier, unit->area->settings.flags, &dryrun))
        return false;
    nvcc_plan_commands(toolchain, &dryrun, unit);
    unit->ptxas_flags = ptxas_flags_from_nvcc(toolchain->arena, dryrun.ptxas);
    return true;
}

/* The preprocessor does not report the files that its command names, nor its macros. */
static void trace_command(struct ck_arena *arena, ck_strings command, struct ck_trace *trace)
{
    ck_strings defines = {0};
    CK_PUSH(arena, trace->lookups) = (struct ck_lookup){"stdc-predef.h", NULL};
    for (size_t i = 1; i + 1 < command.count; i++) {
        const char *word = command.items[i];
        if (strcmp(word, "-include") == 0 || strcmp(word, "-imacros") == 0)
            CK_PUSH(arena, trace->lookups) = (struct ck_lookup){command.items[++i], "."};
        else if (ck_starts_with(word, "-D"))
            ck_strings_add(arena, &defines, word[2] ? word + 2 : command.items[++i]);
        else if (word[0] == '@' || ck_starts_with_any(word, "-imacros -include") ||
                 ck_ends_with(word, "=native") || /* its macros are those of this machine's processor */
                 strstr(word, "-specs") || (ck_starts_with(word, "-Wp,") && strcmp(word, "-Wp,-v") != 0))
            trace->incomplete = true;
    }
    trace->text = ck_defines_source(arena, defines);
}

static bool preprocess(struct workspace *work, const struct unit *unit, struct ck_bytes instances,
                       struct ck_trace *trace, struct preprocessed *result, struct neutral_paths *paths)
{
    struct ck_arena *arena = &work->arena;
    struct ck_outcome outcome;
    trace->started = ck_file_clock_tick();
    const bool done =
        workspace_run(work, &(struct tool_run){TOOL_IN_ROOT, unit->preprocessor, unit->environment,
                                               "the preprocessor", &outcome});
    workspace_log(work, preprocessed_read_log(arena, outcome.err.data, trace));
    if (!done || !append_instances(work, unit, instances, &outcome.out))
        return false;
    trace->source = unit->source->path;
    trace_command(arena, unit->preprocessor, trace);
    *result = preprocessed_read(arena, outcome.out, unit->source->path, trace);
    *paths = neutral_paths_start(arena, work->root, trace->folders);
    preprocessed_hide_paths(arena, result, unit->source->path, paths);
    return trace->headers.count > 0 ||
           ck_error("the preprocessor named no header, so changes to them would go unseen: "
                    "drop the flag that hides them");
}

/* The file that cicc wrote for this option; "" if there is none. */
static const char *side_file(struct workspace *work, const struct unit *unit, const char *option)
{
    const ck_strings command = unit->compiler;
    struct ck_bytes text;
    for (size_t i = 1; i < command.count; i++)
        if (strcmp(command.items[i - 1], option) == 0 && workspace_read(work, command.items[i], &text))
            return text.data;
    return "";
}

/* What cicc makes, and whether a line number may have reached it: in line information, or in a name. */
struct cicc_output {
    struct compiled compiled;
    bool has_line_numbers;
};

static bool read_ptx(struct workspace *work, struct cicc_output *output)
{
    struct ck_bytes *ptx = &output->compiled.output;
    if (!workspace_read(work, "out.ptx", ptx))
        return false;
    output->has_line_numbers = strstr(ptx->data, "\t.file") || strstr(ptx->data, "__cuda_local_var");
    return ck_ptx_read(&work->arena, *ptx, &(struct ck_ptx){0}); /* it may be cut short */
}

/* The IR cannot be read, so the command and the device code that cicc lowered to C must tell. */
static bool make_object(struct workspace *work, const struct unit *unit, struct cicc_output *output)
{
    const char *device_code = side_file(work, unit, "--gen_device_file_name");
    const char *command = ck_strings_join(&work->arena, unit->compiler, " ");
    output->has_line_numbers = !*device_code || strstr(device_code, "__cuda_local_var") ||
                               strstr(command, "line-info") || strstr(command, "debug") ||
                               ck_strings_have(unit->compiler, "-g");
    return workspace_run(work,
                         &(struct tool_run){TOOL_APART, unit->packager, .environment = unit->environment}) &&
           workspace_read(work, DRYRUN_OBJECT, &output->compiled.output);
}

/* The stubs register each variable with __shadow_var(SYMBOL,::NAME), and then 1 if it is declared extern. */
static bool registers_an_extern(const char *stubs)
{
    for (; (stubs = strstr(stubs, "__shadow_var(")); stubs++)
        if (ck_starts_with(strchrnul(stubs, ')'), "), 1,"))
            return true;
    return false;
}

static bool check_externs(struct workspace *work, const struct unit *unit, const char *stubs)
{
    if (!registers_an_extern(stubs))
        return true;
    struct ck_outcome outcome;
    struct tool_run run = {TOOL_LAUNCHED_APART, {0}, unit->environment, "cicc", &outcome};
    ck_strings_extend(&work->arena, &run.arguments, unit->compiler);
    ck_strings_add(&work->arena, &run.arguments, "--device-c");
    if (!workspace_run(work, &run)) {
        workspace_log(work, outcome.err.data);
        return false;
    }
    struct ck_bytes ptx;
    return workspace_read(work, "out.ptx", &ptx) && ck_check_no_extern_variables(&work->arena, ptx.data);
}

static bool run_cicc(struct workspace *work, const struct unit *unit, struct ck_bytes text,
                     struct ck_result *result, bool *has_line_numbers)
{
    struct ck_outcome outcome;
    if (!workspace_write(work, cicc_input(&work->arena, unit), text))
        return false;
    const bool done = workspace_run(
        work, &(struct tool_run){TOOL_LAUNCHED_APART, unit->compiler, unit->environment, "cicc", &outcome});
    const bool is_linked = unit->packager.count > 0;
    result->log = ck_string_bytes(ck_format(&work->arena, "%s%s", outcome.out.data, outcome.err.data));
    workspace_log(work, result->log.data);
    struct cicc_output output = {0};
    if (!done || !(is_linked ? make_object(work, unit, &output) : read_ptx(work, &output)))
        return false;
    const char *stubs = side_file(work, unit, "--stub_file_name");
    output.compiled.declarations =
        cicc_declarations(&work->arena, side_file(work, unit, "--gen_device_file_name"), stubs);
    const struct ck_bytes ptx = is_linked ? ck_string_bytes("") : output.compiled.output;
    if (!layouts_ask_cicc(work, unit, ptx, &output.compiled.declarations))
        return false;
    result->data = compiled_join(&work->arena, &output.compiled);
    *has_line_numbers = output.has_line_numbers || result->log.size > 0;
    return is_linked || check_externs(work, unit, stubs);
}

/* cicc reads nothing but the preprocessed text, so its result is cached by that text too. This spares a
 * compile after a change to a comment, and wherever the files that the preprocessor depends on are not known
 * for sure. */
static bool compile_text(struct workspace *work, const struct unit *unit, struct preprocessed text,
                         struct compiled *compiled)
{
    struct ck_arena *arena = &work->arena;
    struct ck_cache *cache = work->toolchain->cache;
    struct ck_hasher hasher = ck_cache_key("code");
    ck_hash_digest(&hasher, unit->compiler_key);
    ck_hash_digest(&hasher, text.code);
    struct ck_hasher exact_hasher = hasher;
    ck_hash_bytes(&exact_hasher, text.text.data, text.text.size);
    const struct ck_digest code_key = ck_hash_end(&hasher);
    const struct ck_digest exact_key = ck_hash_end(&exact_hasher);

    struct ck_result result;
    bool has_line_numbers;
    if ((!text.depends_on_layout && ck_cache_get(arena, cache, code_key, &result)) ||
        ck_cache_get(arena, cache, exact_key, &result)) {
        work->why = ck_format(arena, "%s; the code is as before, so it was only preprocessed", work->why);
        workspace_log(work, result.log.data);
    } else if (!run_cicc(work, unit, text.text, &result, &has_line_numbers)) {
        return false;
    } else {
        const bool any_layout = !text.depends_on_layout && !has_line_numbers;
        ck_cache_put(arena, cache, any_layout ? code_key : exact_key, result);
    }
    compiled_split(result.data, compiled);
    return true;
}

struct compile_call {
    struct workspace *work;
    const struct unit *unit;
    struct compiled *compiled;
};

static bool compile_with(void *context, struct ck_bytes instances)
{
    const struct compile_call *call = context;
    struct workspace *work = call->work;
    struct preprocessed text;
    struct neutral_paths paths;
    *call->compiled = (struct compiled){0};
    if (!preprocess(work, call->unit, instances, &call->compiled->trace, &text, &paths))
        return false;
    const bool done = compile_text(work, call->unit, text, call->compiled);
    work->log = with_real_paths(&work->arena, &paths, work->log);
    return done;
}

bool nvcc_compile(struct workspace *work, const struct unit *unit, struct compiled *compiled)
{
    return ck_instances_compile(&work->arena, unit->source->instances, &work->log, compile_with,
                                &(struct compile_call){work, unit, compiled});
}

/* Whether nvcc would pass the text on as it is. It splits at commas, and runs its steps through a shell. */
static bool is_plain_text(const char *text)
{
    return !strpbrk(text, SHELL_SPECIALS ",'");
}

/* Gives the preprocessor options in a response file, which nvcc never reads. */
static bool add_response_file(struct workspace *work, const char *name, ck_strings options,
                              ck_strings *command)
{
    struct ck_arena *arena = &work->arena;
    ck_strings_extend(arena, command,
                      CK_STRINGS("-Xcompiler", ck_format(arena, "@" CK_SHARED_FOLDER "/%s", name)));
    return workspace_write(work, name, ck_response_text(arena, options));
}

static bool add_user_options(struct workspace *work, ck_strings options, ck_strings *command)
{
    struct ck_arena *arena = &work->arena;
    if (is_plain_text(ck_strings_join(arena, options, " "))) {
        ck_strings_extend(arena, command, options);
        return true;
    }
    ck_strings all = CK_STRINGS("-include", "cuda_runtime.h"); /* nvcc's own would come after the user's */
    ck_strings_extend(arena, &all, options);
    return add_response_file(work, "options", all, command);
}

struct plain_call {
    struct workspace *work;
    ck_strings command;
    struct source_copy copy; /* zeros if nvcc is given the source itself */
};

/* Has the host compiler give __FILE__ the name that the build gave it, in each of these files. */
static bool add_file_names(struct plain_call *call, ck_strings files, struct neutral_paths *paths)
{
    struct ck_arena *arena = &call->work->arena;
    ck_strings options = {0};
    for (size_t i = 0; i < files.count; i++) {
        const char *file = files.items[i];
        const struct neutral_path *hidden =
            path_is_private(file) ? neutral_path_for(arena, paths, file) : NULL;
        const char *name = hidden && hidden->is_in_code ? hidden->neutral : file;
        const char *from_copy = call->copy.path ? source_copy_name_of(arena, &call->copy, file) : NULL;
        if (name != file)
            ck_strings_add(arena, &options, ck_format(arena, "-fmacro-prefix-map=%s=%s", file, name));
        if (from_copy)
            ck_strings_add(arena, &options, ck_format(arena, "-fmacro-prefix-map=%s=%s", from_copy, name));
    }
    return options.count == 0 || add_response_file(call->work, "paths", options, &call->command);
}

/* The source is preprocessed once more, to learn which files it includes. */
static bool add_source(struct plain_call *call, struct unit unit)
{
    struct workspace *work = call->work;
    struct ck_arena *arena = &work->arena;
    const char *source = as_operand(arena, unit.source->path);
    unit.preprocessor = (ck_strings){unit.preprocessor.items, unit.preprocessor.count - 1, 0};
    ck_strings_add(arena, &unit.preprocessor, source);
    struct ck_trace trace = {0};
    struct preprocessed text;
    struct neutral_paths paths;
    if (!preprocess(work, &unit, (struct ck_bytes){0}, &trace, &text, &paths))
        return false;
    const char *real = ck_path_real(arena, ck_path_join(arena, work->root, source));
    const bool needs_copy =
        unit.source->instances.count > 0 || !real || !is_plain_text(real) || !is_plain_text(source);
    if (needs_copy && !source_copy_open(work, unit.source->name, source, trace.lookups, &call->copy))
        return false;
    ck_strings_extend(
        arena, &call->command,
        CK_STRINGS("-x", "cu", needs_copy ? source_copy_name_of(arena, &call->copy, source) : source));
    ck_strings_add(arena, &trace.headers, source);
    return add_file_names(call, trace.headers, &paths);
}

static bool plain_command(struct plain_call *call, const struct unit *unit, ck_strings goal)
{
    struct ck_arena *arena = &call->work->arena;
    const struct settings *settings = &unit->area->settings;
    ck_strings_extend(arena, &call->command, call->work->toolchain->nvcc);
    ck_strings_extend(arena, &call->command, goal);
    ck_strings_extend(arena, &call->command, CK_STRINGS("--keep", "--keep-dir", CK_SHARED_FOLDER));
    ck_strings_extend(arena, &call->command, flags_without(arena, settings->flags, UNDEFINE_FLAGS));
    ck_strings options = path_options(arena, "-I", settings->include);
    ck_strings_extend(arena, &options, path_options(arena, "-isystem", settings->system_include));
    ck_strings_extend(arena, &options, area_macro_options(arena, unit->area, unit->tier));
    ck_strings_extend(arena, &options, path_options(arena, "-include", settings->preinclude));
    return add_user_options(call->work, options, &call->command) && add_source(call, *unit);
}

static bool call_with(void *context, struct ck_bytes instances)
{
    const struct plain_call *call = context;
    return (!call->copy.path || source_copy_write(call->work, &call->copy, instances)) &&
           workspace_run(call->work, &(struct tool_run){TOOL_IN_ROOT, .arguments = call->command});
}

bool nvcc_run_plainly(struct workspace *work, const struct unit *unit, ck_strings options)
{
    struct plain_call call = {.work = work};
    if (!is_plain_text(work->folder))
        return ck_error("nvcc would hand the path %s to a shell: set TMPDIR to another folder", work->folder);
    if (!plain_command(&call, unit, options) ||
        !ck_instances_compile(&work->arena, unit->source->instances, &work->log, call_with, &call))
        return false;
    work->log = ""; /* the build has shown the same warnings */
    return true;
}

static bool read_kept_file(struct workspace *work, const char *ending, struct ck_bytes *bytes)
{
    const ck_strings names = ck_list_folder(&work->arena, work->folder);
    for (size_t i = 0; i < names.count; i++)
        if (ck_ends_with(names.items[i], ending))
            return workspace_read(work, names.items[i], bytes);
    return ck_error("nvcc kept no file that ends in %s", ending);
}

/* One call makes a fatbin, and keeps the PTX and the cubins that went into it. */
static bool compile_plainly(struct workspace *work, const struct unit *unit, ck_tiers sms,
                            struct plain_output *output)
{
    struct ck_text code = ck_text(&work->arena);
    ck_print(&code, "-gencode=arch=compute_%s,code=[compute_%s", ck_tier_label(unit->tier).text,
             ck_tier_label(unit->tier).text);
    CK_EACH (const cukiln_tier, sm, sms)
        ck_print(&code, ",sm_%s", ck_tier_label((cukiln_tier){sm->number, unit->tier.suffix}).text);
    ck_print(&code, "]");
    if (!nvcc_run_plainly(work, unit,
                          CK_STRINGS("-fatbin", code.data, "-o", CK_SHARED_FOLDER "/plain.fatbin")))
        return false;
    for (size_t i = 0; i < sms.count; i++) {
        const cukiln_tier target = {sms.items[i].number, unit->tier.suffix};
        const char *ending =
            sms.count == 1 ? ".cubin" : ck_format(&work->arena, ".sm_%s.cubin", ck_tier_label(target).text);
        if (!read_kept_file(work, ending, &output->cubins[i]))
            return false;
    }
    return read_kept_file(work, ".ptx", &output->ptx);
}

const struct frontend nvcc_frontend = {.worth_caching = true,
                                       .open = nvcc_probe,
                                       .plan = plan,
                                       .compile = nvcc_compile,
                                       .compile_plainly = compile_plainly};
