/* A project's settings as a manifest records them. check and diff compare these, key by key. */
#include "project/project.h"

#include "base/path.h"

#include <stdlib.h>
#include <string.h>

#define SOURCE_MARK "$source"
#define INCLUDE_MARK "$include"

ck_strings area_defines(struct ck_arena *arena, const struct area_spec *area, cukiln_tier tier)
{
    ck_strings defines = {0};
    ck_strings_extend(arena, &defines, area->settings.define);
    CK_EACH (const struct tier_define, entry, area->settings.tier_define)
        if (ck_tier_compare(entry->tier, tier) == 0)
            ck_strings_add(arena, &defines, entry->define);
    return defines;
}

const char *portable_path(struct ck_arena *arena, const struct area_spec *area, const char *path)
{
    if (path[0] != '/')
        return path[0] == '$' ? ck_format(arena, "./%s", path) : path;
    for (size_t i = 0; i < area->settings.include.count; i++) {
        const char *rest = ck_path_below(area->settings.include.items[i], path);
        if (rest)
            return ck_path_tidy(arena, ck_format(arena, INCLUDE_MARK "%zu/%s", i + 1, rest));
    }
    const char *rest = ck_path_below(ck_path_folder(arena, area->source), path);
    return rest ? ck_format(arena, SOURCE_MARK "/%s", rest) : NULL;
}

const char *local_path(struct ck_arena *arena, const struct area_spec *area, const char *portable)
{
    if (ck_starts_with(portable, SOURCE_MARK))
        return ck_format(arena, "%s%s", ck_path_folder(arena, area->source), portable + strlen(SOURCE_MARK));
    if (!ck_starts_with(portable, INCLUDE_MARK))
        return portable;
    char *rest;
    const unsigned long number = strtoul(portable + strlen(INCLUDE_MARK), &rest, 10);
    const ck_strings include = area->settings.include;
    return number >= 1 && number <= include.count ? ck_format(arena, "%s%s", include.items[number - 1], rest)
                                                  : portable;
}

/* Bytes that are not UTF-8 stay, so that rendering refuses them rather than recording another text. */
static json_t *exact_strings(ck_strings list)
{
    json_t *array = json_array();
    for (size_t i = 0; i < list.count; i++)
        json_array_append_new(array, json_string_nocheck(list.items[i]));
    return array;
}

static json_t *portable_paths(struct ck_arena *arena, const struct area_spec *area, ck_strings paths)
{
    ck_strings portable = {0};
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = portable_path(arena, area, paths.items[i]);
        ck_strings_add(arena, &portable, path ? path : ck_path_name(paths.items[i]));
    }
    return exact_strings(portable);
}

json_t *project_recipe(struct ck_arena *arena, const struct project *project)
{
    json_t *json =
        json_pack("{s:s, s:s, s:s}", "compiler", choice_word(arena, OPTION_COMPILER, (int)project->compiler),
                  "embed", choice_word(arena, OPTION_EMBED, (int)project->embedding), "compress",
                  choice_word(arena, OPTION_COMPRESS, (int)project->compression));
    json_object_set_new(json, "min_driver",
                        project->min_driver ? json_string(ck_version_label(project->min_driver).text)
                                            : json_null());
    return json_owned(arena, json);
}

json_t *area_recipe(struct ck_arena *arena, const struct area_spec *area)
{
    const struct settings *settings = &area->settings;
    json_t *tier_define = json_object();
    CK_EACH (const struct tier_define, entry, settings->tier_define) {
        const struct ck_label tier = ck_tier_label(entry->tier);
        if (!json_object_get(tier_define, tier.text))
            json_object_set_new(tier_define, tier.text, json_array());
        json_array_append_new(json_object_get(tier_define, tier.text), json_string_nocheck(entry->define));
    }
    json_t *instantiate = json_object();
    CK_EACH (const struct ck_instance, instance, area->instances)
        json_object_set_new(instantiate, instance->name, json_string(instance->expression));
    json_t *requested = json_pack(
        "{s:s, s:s, s:s, s:s}", "tiers", targets_text(arena, &settings->matrix.tiers), "sms",
        targets_text(arena, &settings->matrix.sms), "ptx", targets_text(arena, &settings->matrix.ptx),
        "cubins", choice_word(arena, OPTION_CUBINS, settings->cubins));
    return json_owned(arena,
                      json_pack("{s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "source",
                                json_string_nocheck(portable_path(arena, area, area->source)), "requested",
                                requested, "include", portable_paths(arena, area, settings->include),
                                "preinclude", portable_paths(arena, area, settings->preinclude), "define",
                                exact_strings(settings->define), "tier_define", tier_define, "flags",
                                exact_strings(settings->flags), "instantiate", instantiate));
}
