#include "project/project_file.h"

#include "base/suggest.h"
#include "project/instantiate.h"
#include "report/json.h"
#include "support/file.h"
#include "support/path.h"

#include <string.h>

enum {
    LARGEST_PROJECT_FILE = 16 << 20
};

enum scope {
    OF_PROJECT = 1,
    OF_AREA = 2
};

struct reader {
    struct ck_arena *arena;
    struct project *project;
    struct area_spec *area; /* NULL at the top */
    struct settings *settings;
    const char *keys[4]; /* the way to the value being read, which a failure leaves in place */
    size_t depth;
};

static bool as_text(struct reader *reader, const json_t *value, const char **text)
{
    *text = json_string_value(value);
    if (json_is_integer(value))
        *text = ck_format(reader->arena, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    if (json_is_real(value)) {
        *text = ck_format(reader->arena, "%g", json_real_value(value));
        *text = strchr(*text, '.') ? *text : ck_format(reader->arena, "%s.0", *text);
    }
    return *text || ck_error("expected a string");
}

/* A single value counts as a list of one. */
static bool as_list(struct reader *reader, const json_t *value, ck_strings *list)
{
    const size_t count = json_is_array(value) ? json_array_size(value) : 1;
    for (size_t i = 0; i < count; i++) {
        const char *text;
        if (!as_text(reader, json_is_array(value) ? json_array_get(value, i) : value, &text))
            return ck_error("expected a list of strings");
        ck_strings_add(reader->arena, list, text);
    }
    return true;
}

static bool as_targets(struct reader *reader, const json_t *value, struct targets *targets,
                       bool (*parse)(struct ck_arena *, const char *, struct targets *))
{
    ck_strings list = {0};
    if (targets->kind != TARGETS_DEFAULT)
        return ck_error("\"archs\" has set this already");
    return as_list(reader, value, &list) &&
           parse(reader->arena, ck_strings_join(reader->arena, list, ","), targets);
}

/* -1 on failure. */
static int as_choice(struct reader *reader, const json_t *value, const char *const *words)
{
    return choice_parse(reader->arena, words, json_is_string(value) ? json_string_value(value) : "");
}

static bool as_defines(struct reader *reader, const json_t *value, ck_strings *defines)
{
    ck_strings list = {0};
    bool read = as_list(reader, value, &list);
    for (size_t i = 0; read && i < list.count; i++)
        read = settings_add_define(reader->arena, defines, list.items[i]);
    return read;
}

static bool each_member(struct reader *reader, json_t *object,
                        bool (*read)(struct reader *, const char *, json_t *))
{
    if (!json_is_object(object))
        return ck_error("expected an object");
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value) {
        reader->keys[reader->depth++] = key;
        if (strcmp(key, "$comment") != 0 && !read(reader, key, value))
            return false;
        reader->depth--;
    }
    return true;
}

static bool read_schema(struct reader *reader, json_t *value)
{
    return as_text(reader, value, &(const char *){NULL});
}

static bool read_name(struct reader *reader, json_t *value)
{
    reader->project->file_has_name = true;
    return as_text(reader, value, &reader->project->name);
}

static bool read_root(struct reader *reader, json_t *value)
{
    const char *root;
    if (!as_text(reader, value, &root))
        return false;
    reader->project->root =
        ck_path_join(reader->arena, ck_path_folder(reader->arena, reader->project->file), root);
    return true;
}

static bool read_compiler(struct reader *reader, json_t *value)
{
    const int choice = as_choice(reader, value, compiler_words);
    reader->project->compiler = (enum compiler)choice;
    return choice >= 0;
}

static bool read_embed(struct reader *reader, json_t *value)
{
    const int choice = as_choice(reader, value, embedding_words);
    reader->project->embedding = (enum embedding)choice;
    return choice >= 0;
}

static bool read_bindings(struct reader *reader, json_t *value)
{
    ck_strings list = {0};
    return as_list(reader, value, &list) &&
           bindings_parse(reader->arena, ck_strings_join(reader->arena, list, ","),
                          reader->project->bindings);
}

static bool read_compress(struct reader *reader, json_t *value)
{
    const int choice = as_choice(reader, value, compression_words);
    reader->project->compression = (enum ck_compression)choice;
    return choice >= 0;
}

static bool read_cubins(struct reader *reader, json_t *value)
{
    reader->settings->cubins = (enum cubins)as_choice(reader, value, cubins_words);
    return reader->settings->cubins != CUBINS_UNSET;
}

static bool read_min_driver(struct reader *reader, json_t *value)
{
    const char *text;
    return as_text(reader, value, &text) && parse_driver_version(text, &reader->project->min_driver);
}

static bool read_tiers(struct reader *reader, json_t *value)
{
    return as_targets(reader, value, &reader->settings->matrix.tiers, parse_tiers);
}

static bool read_sms(struct reader *reader, json_t *value)
{
    return as_targets(reader, value, &reader->settings->matrix.sms, parse_sms);
}

static bool read_ptx(struct reader *reader, json_t *value)
{
    return as_targets(reader, value, &reader->settings->matrix.ptx, parse_ptx);
}

static bool read_archs(struct reader *reader, json_t *value)
{
    struct matrix *matrix = &reader->settings->matrix;
    ck_strings list = {0};
    if (matrix->tiers.kind || matrix->sms.kind || matrix->ptx.kind)
        return ck_error("it sets \"tiers\", \"sms\" and \"ptx\", so it cannot stand beside them");
    return as_list(reader, value, &list) &&
           parse_archs(reader->arena, ck_strings_join(reader->arena, list, ","), matrix);
}

static bool read_include(struct reader *reader, json_t *value)
{
    return as_list(reader, value, &reader->settings->include);
}

static bool read_host_header(struct reader *reader, json_t *value)
{
    return as_list(reader, value, &reader->settings->host_header);
}

static bool read_define(struct reader *reader, json_t *value)
{
    return as_defines(reader, value, &reader->settings->define);
}

static bool read_flags(struct reader *reader, json_t *value)
{
    ck_strings flags = {0};
    return as_list(reader, value, &flags) &&
           settings_add_flags_in(reader->arena, reader->settings, flags, reader->project->root);
}

static bool read_one_tiers_defines(struct reader *reader, const char *key, json_t *value)
{
    cukiln_tier tier;
    ck_strings defines = {0};
    if (ck_target_parse(ck_span(key), &tier) != CUKILN_OK || !as_defines(reader, value, &defines))
        return false;
    for (size_t i = 0; i < defines.count; i++)
        CK_PUSH(reader->arena, reader->settings->tier_define) = (struct tier_define){tier, defines.items[i]};
    return true;
}

static bool read_tier_define(struct reader *reader, json_t *value)
{
    return each_member(reader, value, read_one_tiers_defines);
}

static bool read_source_key(struct reader *reader, const char *key, json_t *value)
{
    struct source *source = &reader->area->sources.items[reader->area->sources.count - 1];
    const char *text;
    if (strcmp(key, "file") == 0)
        return as_text(reader, value, &source->path);
    if (strcmp(key, "target") == 0)
        return as_text(reader, value, &text) && ck_target_parse(ck_span(text), &source->target) == CUKILN_OK;
    return ck_error("unknown key: a source has only \"file\" and \"target\"");
}

static bool read_source(struct reader *reader, json_t *value)
{
    const size_t count = json_is_array(value) ? json_array_size(value) : 1;
    for (size_t i = 0; i < count; i++) {
        json_t *item = json_is_array(value) ? json_array_get(value, i) : value;
        struct source *source = &CK_PUSH(reader->arena, reader->area->sources);
        *source = (struct source){0};
        if (!(json_is_object(item) ? each_member(reader, item, read_source_key)
                                   : as_text(reader, item, &source->path)))
            return false;
        if (!source->path)
            return ck_error("a source has no \"file\"");
    }
    return true;
}

static bool read_link(struct reader *reader, json_t *value)
{
    reader->area->link = json_is_true(value) ? LINK_ON : LINK_OFF;
    return json_is_boolean(value) || ck_error("expected true or false");
}

static bool read_instance(struct reader *reader, const char *key, json_t *value)
{
    return instantiate_add(reader->arena, reader->area, key, value);
}

static bool read_instantiate(struct reader *reader, json_t *value)
{
    return each_member(reader, value, read_instance);
}

static bool read_key(struct reader *reader, const char *key, json_t *value);

static bool read_area(struct reader *reader, const char *key, json_t *value)
{
    struct area_spec area = {.name = key, .settings.cubins = CUBINS_UNSET};
    reader->area = &area;
    reader->settings = &area.settings;
    const bool read = json_is_string(value) || json_is_array(value) ? read_source(reader, value)
                                                                    : each_member(reader, value, read_key);
    reader->area = NULL;
    reader->settings = &reader->project->settings;
    CK_PUSH(reader->arena, reader->project->areas) = area;
    return read && (area.sources.count > 0 || ck_error("the area has no \"source\""));
}

static bool read_areas(struct reader *reader, json_t *value)
{
    return each_member(reader, value, read_area);
}

static bool read_key(struct reader *reader, const char *key, json_t *value)
{
    static const struct {
        const char *name;
        unsigned scopes;
        bool (*read)(struct reader *, json_t *);
    } keys[] = {
        {"$schema", OF_PROJECT, read_schema},
        {"name", OF_PROJECT, read_name},
        {"root", OF_PROJECT, read_root},
        {"compiler", OF_PROJECT, read_compiler},
        {"embed", OF_PROJECT, read_embed},
        {"bindings", OF_PROJECT, read_bindings},
        {"compress", OF_PROJECT, read_compress},
        {"min_driver", OF_PROJECT, read_min_driver},
        {"areas", OF_PROJECT, read_areas},
        {"tiers", OF_PROJECT | OF_AREA, read_tiers},
        {"sms", OF_PROJECT | OF_AREA, read_sms},
        {"ptx", OF_PROJECT | OF_AREA, read_ptx},
        {"archs", OF_PROJECT | OF_AREA, read_archs},
        {"cubins", OF_PROJECT | OF_AREA, read_cubins},
        {"include", OF_PROJECT | OF_AREA, read_include},
        {"define", OF_PROJECT | OF_AREA, read_define},
        {"tier_define", OF_PROJECT | OF_AREA, read_tier_define},
        {"flags", OF_PROJECT | OF_AREA, read_flags},
        {"host_header", OF_PROJECT | OF_AREA, read_host_header},
        {"source", OF_AREA, read_source},
        {"link", OF_AREA, read_link},
        {"instantiate", OF_AREA, read_instantiate},
    };
    struct ck_suggestions near = {.wanted = key};
    for (size_t i = 0; i < CK_COUNT(keys); i++) {
        const bool here = keys[i].scopes & (reader->area ? OF_AREA : OF_PROJECT);
        if (strcmp(keys[i].name, key) == 0)
            return here ? keys[i].read(reader, value)
                        : ck_error("this key belongs %s",
                                   reader->area ? "at the top, not in an area" : "in an area");
        if (here)
            ck_suggest(&near, ck_span(keys[i].name));
    }
    return ck_error("unknown key%s", ck_advice(&near).text);
}

/* jansson keeps no positions, so the failing key's line is found by following its way through the text. */
static size_t line_of_failure(const struct reader *reader, const char *text)
{
    size_t line = 1;
    size_t found_line = 1;
    size_t depth = 0;
    for (size_t matched = 0; *text && matched < reader->depth; text++) {
        if (*text == '\n')
            line++;
        else if (*text == '{')
            depth++;
        else if (*text == '}')
            depth--;
        if (*text != '"')
            continue;
        const char *start = ++text;
        while (*text != '"')
            text += *text == '\\' ? 2 : 1;
        if (depth == matched + 1 && text[1 + strspn(text + 1, " \t\r\n")] == ':' &&
            ck_span_is((struct ck_span){start, (size_t)(text - start)}, reader->keys[matched])) {
            matched++;
            found_line = line;
        }
    }
    return found_line;
}

bool project_file_read(struct ck_arena *arena, struct project *project)
{
    struct ck_bytes text;
    if (!ck_read_text(arena, project->file, LARGEST_PROJECT_FILE, &text))
        return false;
    json_t *json = json_parse(arena, project->file, text);
    if (!json)
        return false;
    if (json_object_get(json, "digest"))
        return ck_error("%s is a manifest, not a project file", project->file);
    project->root = ck_path_folder(arena, project->file);
    struct reader reader = {.arena = arena, .project = project, .settings = &project->settings};
    if (json_object_get(json, "root")) /* options files need it first; a fault is reported below */
        read_root(&reader, json_object_get(json, "root"));
    if (each_member(&reader, json, read_key))
        return project->areas.count > 0 || ck_error("%s has no \"areas\"", project->file);
    const char *way = ck_strings_join(arena, (ck_strings){reader.keys, reader.depth, 0}, ".");
    return ck_error("%s:%zu: \"%s\": %s", project->file, line_of_failure(&reader, text.data), way,
                    cukiln_error_message());
}
