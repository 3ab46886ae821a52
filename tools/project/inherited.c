#include "project/inherited.h"

#include "project/flag_syntax.h"
#include "project/flags.h"
#include "report/json.h"
#include "support/file.h"
#include "support/path.h"
#include "support/system.h"

#include <string.h>

enum {
    LARGEST_FILE = 16 << 20
};

/* Flags that choose nvcc's outputs or its linking, which cukiln does itself. */
#define DROPPED_ALONE                                                                                \
    "-c --compile -dc --device-c -dlto --dlink-time-opt -lto --lto -ewp --extensible-whole-program " \
    "-keep --keep -save-temps --save-temps -MD -MMD -MP"
#define DROPPED_WITH_VALUE \
    "-rdc --relocatable-device-code -x --x -keep-dir --keep-dir -MF -MT -t --threads -time --time"
/* These name the builder's folders, which cukiln hides by itself. */
#define PREFIX_MAPS "-ffile-prefix-map -fdebug-prefix-map -fmacro-prefix-map"

/* The flags for device code that NVRTC also takes. A table's own replaces an inherited one of its row. */
static const char *const device_flags[] = {
    "-std --std",
    "-use_fast_math --use_fast_math",
    "-fmad --fmad",
    "-ftz --ftz",
    "-prec-div --prec-div",
    "-prec-sqrt --prec-sqrt",
    "-maxrregcount --maxrregcount",
    "-G --device-debug",
    "-dopt --dopt",
    "-lineinfo --generate-line-info",
    "-restrict --restrict",
    "-extra-device-vectorization --extra-device-vectorization",
};

static bool read_strings(struct ck_arena *arena, const json_t *object, const char *key, ck_strings *list)
{
    const json_t *array = json_object_get(object, key);
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_is_string(json_array_get(array, i)))
            ck_strings_add(arena, list, json_string_value(json_array_get(array, i)));
    return !array || (json_is_array(array) && list->count == json_array_size(array)) ||
           ck_error("\"%s\" must be a list of strings", key);
}

/* Adds what nvcc makes of the PTX `arch` for `codes`, such as [sm_80,compute_80]. */
static bool add_codes(struct ck_arena *arena, const char *arch, const char *codes, struct matrix *matrix)
{
    cukiln_tier tier;
    if (ck_target_parse(ck_span(arch), &tier) != CUKILN_OK)
        return false;
    matrix->tiers.kind = matrix->sms.kind = matrix->ptx.kind = TARGETS_LISTED;
    matrix->from_archs = true;
    tier_list_add(arena, &matrix->tiers.list, tier);
    for (char *rest = ck_format(arena, "%s", codes), *code; (code = strsep(&rest, "[]\"\\,"));) {
        cukiln_tier sm;
        if (ck_starts_with(code, "compute_")) {
            tier_list_add(arena, &matrix->ptx.list, tier);
        } else if (strchr(code, '_')) { /* sm_80, or lto_80, which becomes that when it is linked */
            if (ck_target_parse(ck_span(strchr(code, '_') + 1), &sm) != CUKILN_OK)
                return false;
            tier_list_add(arena, &matrix->sms.list, (cukiln_tier){sm.number, 0});
            if (sm.number == tier.number)
                tier_list_add(arena, &matrix->real_archs, tier);
        }
    }
    return true;
}

static bool add_gencode(struct ck_arena *arena, const char *value, struct matrix *matrix)
{
    const char *arch = strstr(value, "arch=");
    const char *codes = strstr(value, "code=");
    if (!arch || !codes)
        return ck_error("-gencode takes arch=...,code=..., not %s", value);
    arch += strlen("arch=");
    codes += strlen("code=");
    return add_codes(
        arena, ck_copy(arena, arch, strcspn(arch, ",\"")),
        ck_copy(arena, codes, codes < arch ? (size_t)(arch - codes) - strlen("arch=") : strlen(codes)),
        matrix);
}

/* Without -code, -arch=sm_80 is a cubin and its PTX, and -arch=compute_80 is the PTX alone. */
static bool add_arch(struct ck_arena *arena, const char *arch, const char *codes, struct matrix *matrix)
{
    if (!strchr(arch, '_')) /* all, all-major or native */
        return parse_archs(arena, arch, matrix);
    return add_codes(arena, arch, codes ? codes : ck_format(arena, "%s,compute_", arch), matrix);
}

static bool is_dropped(ck_strings flags, size_t *at)
{
    const char *value;
    const char *flag = flags.items[*at];
    return ck_flag_is(flag, DROPPED_ALONE " " PREFIX_MAPS) || ck_starts_with(flag, "-Wl,") ||
           flags_take_value(flags, at, DROPPED_WITH_VALUE, &value);
}

/* cukiln must know each folder that is searched, so the host compiler's -isystem becomes nvcc's. */
static void add_host_flags(struct ck_arena *arena, ck_strings words, ck_strings *flags)
{
    ck_strings others = {0};
    for (size_t at = 0; at < words.count; at++) {
        const char *folder =
            ck_starts_with(words.items[at], "-isystem") ? words.items[at] + strlen("-isystem") : NULL;
        if (folder && !*folder && at + 1 < words.count)
            folder = words.items[++at];
        if (folder)
            ck_strings_extend(arena, flags, CK_STRINGS("-isystem", folder));
        else
            ck_strings_add(arena, &others, words.items[at]);
    }
    ck_strings_add_each(arena, flags, "-Xcompiler=", others);
}

static bool takes_host_folders(struct ck_arena *arena, ck_strings flags, size_t *at, ck_strings *kept)
{
    size_t end = *at;
    const char *value;
    ck_strings words = {0};
    if (!flags_take_value(flags, &end, "-Xcompiler --compiler-options", &value) ||
        !strstr(value, "-isystem") || !flag_split_forwarded(arena, value, &words))
        return false;
    add_host_flags(arena, words, kept);
    *at = end;
    return true;
}

/* Takes out the flags that choose the targets and the host compiler, which a table's own may not hold. */
static bool read_flags(struct ck_arena *arena, ck_strings flags, struct settings *settings,
                       const char **host_compiler)
{
    struct matrix *matrix = &settings->matrix;
    const bool takes_targets = matrix->tiers.kind == TARGETS_DEFAULT || matrix->tiers.kind == TARGETS_LISTED;
    const char *arch = NULL;
    const char *codes = NULL;
    ck_strings kept = {0};
    for (size_t at = 0; at < flags.count; at++) {
        const char *gencode;
        if (flags_take_value(flags, &at, "-gencode --generate-code", &gencode)) {
            if (takes_targets && !add_gencode(arena, gencode, matrix))
                return false;
        } else if (!flags_take_value(flags, &at, "-arch --gpu-architecture", &arch) &&
                   !flags_take_value(flags, &at, "-code --gpu-code", &codes) &&
                   !flags_take_value(flags, &at, "-ccbin --compiler-bindir", host_compiler) &&
                   !takes_host_folders(arena, flags, &at, &kept) && !is_dropped(flags, &at)) {
            ck_strings_add(arena, &kept, flags.items[at]);
        }
    }
    return (!arch || !takes_targets || add_arch(arena, arch, codes, matrix)) &&
           settings_add_flags(arena, settings, kept);
}

static bool read_object(struct ck_arena *arena, const json_t *json, struct settings *settings,
                        const char **host_compiler)
{
    *settings = (struct settings){.cubins = CUBINS_UNSET};
    *host_compiler = json_string_value(json_object_get(json, "host_compiler"));
    const char *archs = json_text(json, "archs");
    ck_strings macros = {0};
    ck_strings flags = {0};
    if (!read_strings(arena, json, "include", &settings->include) ||
        !read_strings(arena, json, "system_include", &settings->system_include) ||
        !read_strings(arena, json, "preinclude", &settings->preinclude) ||
        !read_strings(arena, json, "define", &macros) || !read_strings(arena, json, "flags", &flags) ||
        (*archs && !parse_archs(arena, archs, &settings->matrix)))
        return false;
    for (size_t i = 0; i < macros.count; i++)
        if (macro_is_undefine(macros.items[i])
                ? !settings_add_flags(arena, settings, CK_STRINGS(macros.items[i]))
                : !settings_add_define(arena, &settings->define, macros.items[i]))
            return false;
    return read_flags(arena, flags, settings, host_compiler);
}

static bool read_all(struct ck_arena *arena, const json_t *json, struct inherited *inherited)
{
    struct inherited_settings one = {.json = json};
    if (!read_object(arena, json, &one.settings, &inherited->host_compiler))
        return false;
    CK_PUSH(arena, inherited->all) = one;
    json_t *sources = json_object_get(json, "sources");
    json_t *object;
    json_object_foreach (sources, one.source, object) {
        const char *host;
        one.json = object;
        if (!read_object(arena, object, &one.settings, &host))
            return ck_error("%s: %s", one.source, cukiln_error_message());
        if (host && (!inherited->host_compiler || strcmp(host, inherited->host_compiler) != 0))
            return ck_error("%s has a host compiler of its own, but a table has only one", one.source);
        CK_PUSH(arena, inherited->all) = one;
    }
    return true;
}

bool inherited_read(struct ck_arena *arena, const char *path, struct inherited *inherited)
{
    struct ck_bytes text;
    const json_t *json =
        ck_read_file(arena, path, LARGEST_FILE, &text) ? json_parse(arena, path, text) : NULL;
    if (!json)
        return false;
    *inherited = (struct inherited){.nvcc = json_string_value(json_object_get(json, "nvcc"))};
    return read_all(arena, json, inherited) ||
           ck_error("in the build system's CUDA settings (%s): %s", path, cukiln_error_message());
}

/* The last definition in `macros` of the macro that `macro` defines, or NULL. */
static const char *find_definition(ck_strings macros, const char *macro)
{
    const size_t length = strcspn(macro, "=(");
    for (size_t i = macros.count; i-- > 0;)
        if (strcspn(macros.items[i], "=(") == length && strncmp(macros.items[i], macro, length) == 0)
            return macros.items[i];
    return NULL;
}

static const char *with_value(struct ck_arena *arena, const char *macro)
{
    return strchr(macro, '=') ? macro : ck_format(arena, "%s=1", macro);
}

static bool defines_alike(struct ck_arena *arena, const char *one, const char *other)
{
    return other && strcmp(with_value(arena, one), with_value(arena, other)) == 0;
}

static bool inherit_macros(struct ck_arena *arena, ck_strings inherited, struct area_spec *area)
{
    const ck_strings theirs = macros_in_force(arena, inherited);
    const ck_strings own = macros_in_force(arena, area->settings.define);
    ck_strings macros = {0};
    for (size_t i = 0; i < inherited.count; i++) {
        const char *macro = inherited.items[i];
        const char *own_macro = find_definition(own, macro);
        if (!own_macro)
            ck_strings_add(arena, &macros, macro);
        else if (macro == find_definition(theirs, macro) && !defines_alike(arena, macro, own_macro))
            return ck_error(
                "area \"%s\" defines %s, but the build system gives the table's target %s, so the "
                "kernels and the host code would disagree: define it in one place",
                area->name, own_macro, macro);
    }
    ck_strings_extend(arena, &macros, area->settings.define);
    area->settings.define = macros;
    return true;
}

static const char *device_flag_row(const char *flag)
{
    for (size_t i = 0; i < CK_COUNT(device_flags); i++)
        if (ck_flag_is(flag, device_flags[i]))
            return device_flags[i];
    return NULL;
}

static void inherit_flags(struct ck_arena *arena, ck_strings inherited, enum compiler compiler,
                          struct area_spec *area)
{
    ck_strings flags = {0};
    bool taken = false;
    for (size_t i = 0; i < inherited.count; i++) {
        const char *word = inherited.items[i];
        const char *row = device_flag_row(word);
        if (row)
            taken = !flags_have(area->settings.flags, row);
        else if (word[0] == '-') /* a value goes with its flag */
            taken = compiler == COMPILER_NVCC || ck_flag_is(word, "-Xptxas --ptxas-options");
        if (taken)
            ck_strings_add(arena, &flags, word);
    }
    ck_strings_extend(arena, &flags, area->settings.flags);
    area->settings.flags = flags;
}

static bool has_at_every_tier(struct ck_arena *arena, const struct area_spec *area, const char *macro)
{
    CK_EACH (const struct tier_define, entry, area->settings.tier_define)
        if (find_definition(CK_STRINGS(entry->define), macro))
            return false;
    return defines_alike(arena, macro, find_definition(macros_in_force(arena, area->settings.define), macro));
}

static bool every_area_has(struct ck_arena *arena, const struct project *project, const char *macro)
{
    CK_EACH (const struct area_spec, area, project->areas)
        if (area_is_cuda(area) && !has_at_every_tier(arena, area, macro))
            return false;
    return true;
}

ck_strings inherited_host_macros(struct ck_arena *arena, const struct project *project)
{
    ck_strings chosen = {0};
    const ck_strings of_table = macros_in_force(arena, project->settings.define);
    CK_EACH (const struct area_spec, area, project->areas) {
        if (!area_is_cuda(area))
            continue;
        const ck_strings macros = macros_in_force(arena, area->settings.define);
        for (size_t i = 0; i < macros.count; i++)
            if (!find_definition(chosen, macros.items[i]) && every_area_has(arena, project, macros.items[i]))
                ck_strings_add(arena, &chosen, macros.items[i]);
        break;
    }
    for (size_t i = 0; i < of_table.count; i++)
        if (!find_definition(chosen, of_table.items[i]))
            ck_strings_add(arena, &chosen, find_definition(of_table, of_table.items[i]));
    return chosen;
}

static const struct inherited_settings *find_for_source(struct ck_arena *arena,
                                                        const struct inherited *inherited, const char *root,
                                                        const struct source *source)
{
    const char *path = ck_path_join(arena, root, source->path);
    CK_EACH (const struct inherited_settings, one, inherited->all)
        if (one->source && ck_is_same_file(one->source, path))
            return one;
    return inherited->all.items;
}

static bool inherit_settings(struct ck_arena *arena, const struct settings *inherited, enum compiler compiler,
                             struct area_spec *area)
{
    struct settings paths = *inherited;
    paths.matrix = (struct matrix){0};
    paths.define = paths.flags = (ck_strings){0};
    settings_merge(arena, &area->settings, &paths);
    if (!area_is_cuda(area))
        return true;
    struct matrix *matrix = &area->settings.matrix;
    if (matrix->tiers.kind == TARGETS_DEFAULT && matrix->sms.kind == TARGETS_DEFAULT) {
        const struct matrix own = *matrix;
        *matrix = inherited->matrix;
        matrix_override(matrix, &own);
    }
    inherit_flags(arena, inherited->flags, compiler, area);
    return inherit_macros(arena, inherited->define, area);
}

bool inherited_apply(struct ck_arena *arena, const struct inherited *inherited, struct project *project)
{
    project->host_macros = inherited_host_macros(arena, project);
    CK_EACH (struct area_spec, area, project->areas) {
        const struct inherited_settings *first =
            find_for_source(arena, inherited, project->root, area->sources.items);
        CK_EACH (const struct source, source, area->sources)
            if (!json_equal(find_for_source(arena, inherited, project->root, source)->json, first->json))
                return ck_error(
                    "the sources of area \"%s\" share their settings, but the build system gives %s and %s "
                    "different ones: give both the same source properties",
                    area->name, area->sources.items->path, source->path);
        if (!inherit_settings(arena, &first->settings, project->compiler, area))
            return false;
    }
    return true;
}
