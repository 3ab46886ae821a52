#include "project/project.h"

#include "project/flags.h"
#include "support/path.h"

#include <string.h>
#include <strings.h>

const char *const compiler_words[] = {[COMPILER_NVCC] = "nvcc", [COMPILER_NVRTC] = "nvrtc", NULL};
const char *const embedding_words[] = {
    [EMBED_ARRAY] = "array", [EMBED_INCBIN] = "incbin", [EMBED_FILE] = "file", NULL};
const char *const binding_words[] = {
    [BINDING_PYTHON] = "python", [BINDING_RUST] = "rust", [BINDING_COUNT] = "none", NULL};
const char *const compression_words[] = {[CK_COMPRESS_BEST] = "best",
                                         [CK_COMPRESS_FAST] = "fast",
                                         [CK_COMPRESS_SMALLEST] = "smallest",
                                         [CK_COMPRESS_NONE] = "none",
                                         NULL};
const char *const cubins_words[] = {
    [CUBINS_BEST_TIER] = "best-tier", [CUBINS_EVERY_TIER] = "every-tier", NULL};

int choice_parse(struct ck_arena *arena, const char *const *words, const char *word)
{
    ck_strings all = {0};
    for (int value = 0; words[value]; value++) {
        if (strcasecmp(words[value], word) == 0)
            return value;
        ck_strings_add(arena, &all, words[value]);
    }
    ck_error("expected one of %s", ck_strings_join(arena, all, "|"));
    return -1;
}

bool bindings_parse(struct ck_arena *arena, const char *list, bool wanted[BINDING_COUNT])
{
    memset(wanted, 0, BINDING_COUNT * sizeof *wanted);
    for (char *rest = ck_format(arena, "%s", list), *word; (word = strsep(&rest, ",; "));) {
        const int binding = *word ? choice_parse(arena, binding_words, word) : BINDING_COUNT;
        if (binding < 0)
            return ck_error("%s, not \"%s\"", cukiln_error_message(), word);
        if (binding < BINDING_COUNT)
            wanted[binding] = true;
    }
    return true;
}

bool source_is_cubin(const struct source *source)
{
    return ck_path_has_extension(source->path, ".cubin");
}

bool source_is_fatbin(const struct source *source)
{
    return ck_path_has_extension(source->path, ".fatbin");
}

bool source_is_cuda(const struct source *source)
{
    return !source_is_cubin(source) && !source_is_fatbin(source) &&
           !ck_path_has_extension(source->path, ".ptx");
}

bool area_is_cuda(const struct area_spec *area)
{
    return area->kind == AREA_WHOLE || area->kind == AREA_LINKED;
}

bool area_is_fatbin(const struct area_spec *area)
{
    return source_is_fatbin(area->sources.items);
}

const char *area_source(const struct area_spec *area)
{
    return area->sources.items[0].path;
}

ck_strings area_macros(struct ck_arena *arena, const struct area_spec *area, cukiln_tier tier)
{
    ck_strings macros = {0};
    ck_strings_extend(arena, &macros, area->settings.define);
    CK_EACH (const struct tier_define, entry, area->settings.tier_define)
        if (ck_tier_compare(entry->tier, tier) == 0)
            ck_strings_add(arena, &macros, entry->define);
    return macros;
}

ck_strings area_macro_options(struct ck_arena *arena, const struct area_spec *area, cukiln_tier tier)
{
    const ck_strings macros = area_macros(arena, area, tier);
    for (size_t i = 0; i < macros.count; i++)
        if (!macro_is_undefine(macros.items[i]))
            macros.items[i] = ck_format(arena, "-D%s", macros.items[i]);
    return macros;
}

ck_strings area_host_folders(struct ck_arena *arena, const struct area_spec *area)
{
    ck_strings folders = ck_strings_concat(arena, CK_STRINGS("."), area->settings.include);
    CK_EACH (const struct source, source, area->sources)
        ck_strings_add(arena, &folders, ck_path_folder(arena, source->path));
    return ck_strings_concat(arena, folders, area->settings.system_include);
}

ck_strings project_bindings(struct ck_arena *arena, const struct project *project)
{
    ck_strings names = {0};
    for (size_t i = 0; i < BINDING_COUNT; i++)
        if (project->bindings[i])
            ck_strings_add(arena, &names, binding_words[i]);
    return names;
}
