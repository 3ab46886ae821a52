#include "manifest/recipe.h"

#include "project/flags.h"
#include "project/instantiate.h"
#include "support/file.h"
#include "support/path.h"

#include <string.h>

/* A folder that the settings give, and the name that stands for it in a manifest if its path is absolute. */
struct anchor {
    const char *mark;
    const char *folder;
};

typedef CK_LIST(struct anchor) anchor_list;

static anchor_list anchors_of(struct ck_arena *arena, const struct area_spec *area)
{
    anchor_list anchors = {0};
    const ck_strings include = settings_search_path(arena, &area->settings);
    for (size_t i = 0; i < include.count; i++)
        CK_PUSH(arena, anchors) = (struct anchor){ck_format(arena, "$include%zu", i + 1), include.items[i]};
    for (size_t i = 0; i < area->sources.count; i++)
        CK_PUSH(arena, anchors) = (struct anchor){i == 0 ? "$source" : ck_format(arena, "$source%zu", i + 1),
                                                  ck_path_folder(arena, area->sources.items[i].path)};
    return anchors;
}

static anchor_list anchors_of_inputs(struct ck_arena *arena, const struct area_spec *area)
{
    anchor_list anchors = anchors_of(arena, area);
    const ck_strings preinclude = area->settings.preinclude;
    for (size_t i = 0; i < preinclude.count; i++)
        CK_PUSH(arena, anchors) = (struct anchor){ck_format(arena, "$preinclude%zu", i + 1),
                                                  ck_path_folder(arena, preinclude.items[i])};
    const ck_strings searched = area->settings.searched_by_variable;
    for (size_t i = 0; i < searched.count; i++)
        CK_PUSH(arena, anchors) = (struct anchor){ck_format(arena, "$path%zu", i + 1), searched.items[i]};
    return anchors;
}

/* NULL for an absolute path that lies below no anchor. */
static const char *portable_path(struct ck_arena *arena, anchor_list anchors, const char *path)
{
    if (path[0] != '/')
        return path[0] == '$' ? ck_format(arena, "./%s", path) : path;
    CK_EACH (const struct anchor, anchor, anchors) {
        const char *rest = ck_path_below(anchor->folder, path);
        if (rest)
            return ck_path_tidy(arena, ck_format(arena, "%s/%s", anchor->mark, rest));
    }
    return NULL;
}

const char *local_path(struct ck_arena *arena, const struct area_spec *area, const char *portable)
{
    const anchor_list anchors = anchors_of_inputs(arena, area);
    CK_EACH (const struct anchor, anchor, anchors) {
        const char *rest = ck_path_below(anchor->mark, portable);
        if (rest)
            return ck_path_join(arena, anchor->folder, rest);
    }
    return portable;
}

/* The input's own hash if it is clean already, or has changed since it was compiled. */
static struct ck_digest clean_hash(const char *path, struct ck_digest compiled)
{
    struct ck_arena scratch = {0};
    struct ck_bytes bytes;
    struct ck_digest hash = compiled;
    if (ck_read_file(&scratch, path, SIZE_MAX, &bytes) &&
        ck_digest_equal(ck_sha256(bytes.data, bytes.size), compiled)) {
        const struct ck_bytes clean = ck_clean_text(&scratch, bytes);
        hash = ck_sha256(clean.data, clean.size);
    }
    ck_arena_free(&scratch);
    return hash;
}

/* Each folder has its names in one string, as the words of a shell, since the system's headers alone make
 * dozens. */
static void add_absent(struct ck_arena *arena, anchor_list anchors, const char *path, json_t *absent)
{
    const char *portable = portable_path(arena, anchors, ck_path_tidy(arena, path));
    if (!portable)
        return;
    /* An anchor that is missing itself has no folder above it. */
    const bool is_anchor = portable[0] == '$' && !strchr(portable, '/');
    const char *folder = is_anchor ? portable : ck_path_folder(arena, portable);
    struct ck_text names = ck_text(arena);
    ck_print(&names, *json_text(absent, folder) ? "%s " : "%s", json_text(absent, folder));
    for (const char *at = is_anchor ? "." : ck_path_name(portable); *at; at++)
        ck_print(&names, strchr(" \t\n\"'\\", *at) ? "\\%c" : "%c", *at);
    ck_print(&names, "%s", ck_ends_with(path, "/") ? "/" : "");
    json_object_set_new_nocheck(absent, folder, json_lenient(names.data));
}

void recipe_add_inputs(struct ck_arena *arena, const char *root, const struct area_spec *area,
                       ck_inputs inputs, ck_strings system_folders, json_t *json)
{
    const anchor_list anchors = anchors_of_inputs(arena, area);
    json_t *hashes = json_owned(arena, json_object());
    json_t *clean_hashes = json_owned(arena, json_object());
    json_t *absent = json_owned(arena, json_object());
    CK_EACH (const struct ck_input, input, inputs) {
        if (ck_input_is_absent(input)) {
            add_absent(arena, anchors, input->path, absent);
            continue;
        }
        const char *name = portable_path(arena, anchors, input->path);
        if (!name && ck_path_is_below_any(system_folders, input->path))
            continue;
        name = name ? name : input->path;
        json_object_set_new_nocheck(hashes, name, json_string(ck_hex(input->sha256).text));
        if (ck_path_has_extension(input->path, ".cubin"))
            continue;
        const struct ck_digest clean = clean_hash(ck_path_join(arena, root, input->path), input->sha256);
        if (!ck_digest_equal(clean, input->sha256))
            json_object_set_new_nocheck(clean_hashes, name, json_string(ck_hex(clean).text));
    }
    json_object_set(json, "inputs", hashes);
    if (json_object_size(clean_hashes) > 0)
        json_object_set(json, "clean_inputs", clean_hashes);
    if (json_object_size(absent) > 0)
        json_object_set(json, "absent", absent);
}

/* Its hashes are "" if the area lacks it. */
static struct recorded_input input_named(const json_t *json, const char *name)
{
    const char *hash = json_text(json_object_get(json, "inputs"), name);
    const char *clean = json_text(json_object_get(json, "clean_inputs"), name);
    return (struct recorded_input){name, hash, *clean ? clean : hash};
}

recorded_inputs recipe_inputs(struct ck_arena *arena, const json_t *json)
{
    recorded_inputs inputs = {0};
    const char *name;
    json_t *hash;
    json_object_foreach (json_object_get(json, "inputs"), name, hash)
        CK_PUSH(arena, inputs) = input_named(json, name);
    return inputs;
}

void recipe_find_changed_inputs(struct findings *findings, const json_t *before, const json_t *now)
{
    const recorded_inputs inputs = recipe_inputs(findings->arena, now);
    const recorded_inputs old_inputs = recipe_inputs(findings->arena, before);
    CK_EACH (const struct recorded_input, input, inputs) {
        const struct recorded_input old = input_named(before, input->name);
        if (strcmp(old.sha256, input->sha256) != 0 && strcmp(old.clean_sha256, input->clean_sha256) != 0)
            finding(findings, "cause", "the source %s %s", input->name,
                    *old.sha256 ? "changed" : "is now read");
    }
    CK_EACH (const struct recorded_input, old, old_inputs)
        if (!*input_named(now, old->name).sha256)
            finding(findings, "cause", "the source %s is no longer read", old->name);
}

ck_strings recipe_absent_paths(struct ck_arena *arena, const struct area_spec *area, const json_t *json)
{
    ck_strings paths = {0};
    const char *folder;
    json_t *text;
    json_object_foreach (json_object_get(json, "absent"), folder, text) {
        ck_strings names = {0};
        if (json_is_string(text) && ck_split_words(arena, json_string_value(text), &names))
            ck_strings_add_each(arena, &paths, ck_format(arena, "%s/", local_path(arena, area, folder)),
                                names);
    }
    return paths;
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
        const char *path = portable_path(arena, anchors_of(arena, area), paths.items[i]);
        ck_strings_add(arena, &portable, path ? path : ck_path_name(paths.items[i]));
    }
    return exact_strings(portable);
}

/* "flags" has every -U already, so here one appears only where a later definition overrides it. */
static json_t *recorded_macros(struct ck_arena *arena, ck_strings macros)
{
    ck_strings recorded = {0};
    for (size_t i = 0; i < macros.count; i++)
        if (!macro_is_undefine(macros.items[i]) || macro_is_defined_after(macros, i))
            ck_strings_add(arena, &recorded, macros.items[i]);
    return exact_strings(recorded);
}

json_t *project_recipe(struct ck_arena *arena, const struct project *project)
{
    json_t *json =
        json_pack("{s:s, s:s, s:s}", "compiler", compiler_words[project->compiler], "embed",
                  embedding_words[project->embedding], "compress", compression_words[project->compression]);
    json_object_set_new(json, "min_driver",
                        project->min_driver ? json_string(ck_version_label(project->min_driver).text)
                                            : json_null());
    const ck_strings bindings = project_bindings(arena, project);
    if (bindings.count > 0)
        json_object_set_new(json, "bindings", json_strings(bindings));
    return json_owned(arena, json);
}

/* "source" is always the first one's path, and the other two keys are there only where they say more. */
static json_t *with_sources(struct ck_arena *arena, const struct area_spec *area, json_t *recipe)
{
    const anchor_list anchors = anchors_of(arena, area);
    json_t *list = json_owned(arena, json_array());
    CK_EACH (const struct source, source, area->sources) {
        json_t *path = json_string_nocheck(portable_path(arena, anchors, source->path));
        const struct ck_label target = ck_tier_label(source->target);
        json_array_append_new(list, source->target.number
                                        ? json_pack("{s:o, s:s}", "file", path, "target", target.text)
                                        : path);
    }
    if (area->sources.count > 1 || area->sources.items[0].target.number)
        json_object_set(recipe, "sources", list);
    if (area->kind == AREA_LINKED)
        json_object_set_new(recipe, "link", json_true());
    return json_owned(arena, recipe);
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
    /* A manifest that says "default" for a CUDA source has the three tiers that cukiln 1.x chose. */
    const bool tier_per_sm = area_is_cuda(area) && settings->matrix.tiers.kind == TARGETS_DEFAULT;
    json_t *requested =
        json_pack("{s:s, s:s, s:s, s:s}", "tiers",
                  tier_per_sm ? "each SM" : targets_text(arena, &settings->matrix.tiers), "sms",
                  targets_text(arena, &settings->matrix.sms), "ptx",
                  targets_text(arena, &settings->matrix.ptx), "cubins", cubins_words[settings->cubins]);
    return with_sources(
        arena, area,
        json_pack(
            "{s:o, s:o, s:o, s:o*, s:o, s:o, s:o, s:o, s:o, s:o*, s:o*}", "source",
            json_string_nocheck(portable_path(arena, anchors_of(arena, area), area_source(area))),
            "requested", requested, "include",
            portable_paths(arena, area, settings_search_path(arena, settings)), "system_include",
            settings->system_include.count ? portable_paths(arena, area, settings->system_include) : NULL,
            "preinclude", portable_paths(arena, area, settings->preinclude), "define",
            recorded_macros(arena, settings->define), "tier_define", tier_define, "flags",
            exact_strings(settings->flags), "instantiate", instantiate, "families", families_to_json(area),
            "host_header", settings->host_header.count ? exact_strings(settings->host_header) : NULL));
}

void recipe_find_changed_settings(struct findings *findings, const char *kind, const json_t *before,
                                  const json_t *now)
{
    /* All that area_recipe writes. It leaves some out when they are empty. */
    static const char *const keys[] = {
        "source", "requested",   "include",  "system_include", "preinclude", "define", "tier_define",
        "flags",  "instantiate", "families", "host_header",    "sources",    "link"};
    json_t *settings = json_owned(findings->arena, json_object());
    for (size_t i = 0; i < CK_COUNT(keys); i++) {
        json_t *value = json_object_get(now, keys[i]);
        if (value || json_object_get(before, keys[i]))
            json_object_set(settings, keys[i], value ? value : json_null());
    }
    find_changed_keys(findings, kind, "the setting", before, settings);
}

void recipe_find_stale_settings(struct findings *findings, const char *release, const json_t *json,
                                const struct area_spec *area)
{
    json_t *recipe = area_recipe(findings->arena, area);
    if (ck_starts_with(release, "1.0.")) /* it lacks this key, and "include" shows the order of its search */
        json_object_del(recipe, "system_include");
    recipe_find_changed_settings(findings, "stale", json, recipe);
}

void recipe_find_stale_table_settings(struct findings *findings, const char *release, const json_t *json,
                                      const struct project *project)
{
    json_t *recipe = project_recipe(findings->arena, project);
    if (json_object_get(json, "bindings") && !json_object_get(recipe, "bindings"))
        json_object_set_new(recipe, "bindings", json_null());
    /* The default was "fast" then, and is "best" now. Packing changes no kernel. */
    if (ck_starts_with(release, "1.") && strcmp(json_text(json, "compress"), "fast") == 0 &&
        project->compression == CK_COMPRESS_BEST)
        json_object_del(recipe, "compress");
    find_changed_keys(findings, "stale", "the setting", json, recipe);
}
