#include "project/instantiate.h"

#include <ctype.h>
#include <string.h>

enum {
    LARGEST_FAMILY = 10000,
    LONGEST_EXPRESSION = 8192
};

static bool add_instance(struct ck_arena *arena, struct area_spec *area, struct ck_instance instance)
{
    CK_PUSH(arena, area->instances) = instance;
    return ck_instance_valid(&instance);
}

/* NULL for a value that cannot stand in an expression. */
static const char *value_text(struct ck_arena *arena, const json_t *value)
{
    if (json_is_integer(value))
        return ck_format(arena, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    if (json_is_boolean(value))
        return json_is_true(value) ? "true" : "false";
    return json_string_value(value);
}

/* "unsigned_int" for "unsigned int", and "minus1" for "-1". */
static const char *label_of(struct ck_arena *arena, const char *text)
{
    struct ck_text label = ck_text(arena);
    if (*text == '-')
        ck_print(&label, "minus");
    bool has_gap = false;
    bool has_word = false;
    for (; *text; text++) {
        if (!isalnum((unsigned char)*text)) {
            has_gap = has_word;
            continue;
        }
        ck_print(&label, "%s%c", has_gap ? "_" : "", *text);
        has_gap = false;
        has_word = true;
    }
    return ck_text_bytes(&label).data;
}

/* `label` may be NULL. */
static bool add_value(struct ck_arena *arena, struct family_axis *axis, const char *label,
                      const json_t *value)
{
    const char *text = value_text(arena, value);
    if (!text)
        return ck_error("each value of %s must be a string, an integer, true or false", axis->name);
    const bool is_int32 = json_is_integer(value) && json_integer_value(value) >= -INT32_MAX &&
                          json_integer_value(value) <= INT32_MAX;
    enum axis_kind kind = AXIS_LABELLED;
    if (!label && is_int32)
        kind = AXIS_INTEGER;
    else if (!label && json_is_boolean(value))
        kind = AXIS_BOOLEAN;
    const bool is_like_the_rest = axis->values.count == 0 || axis->kind == kind;
    axis->kind = is_like_the_rest ? kind : AXIS_LABELLED;
    CK_PUSH(arena, axis->values) = (struct family_value){label ? label : label_of(arena, text), text};
    return true;
}

static bool read_axis(struct ck_arena *arena, json_t *values, struct family_axis *axis)
{
    if (!ck_is_identifier(axis->name))
        return ck_error("\"for\" has the name \"%s\", which is not a C identifier", axis->name);
    const char *label;
    size_t index;
    json_t *value;
    json_object_foreach (values, label, value)
        if (!add_value(arena, axis, label, value))
            return false;
    json_array_foreach (values, index, value)
        if (!add_value(arena, axis, NULL, value))
            return false;
    return axis->values.count > 0 ||
           ck_error("%s needs values: a list such as [64, 128], or labels such as {\"f16\": \"__half\"}",
                    axis->name);
}

/* The family's axis whose {NAME} starts here, or NULL. */
static const struct family_axis *axis_at(const struct family *family, const char *text)
{
    if (*text != '{')
        return NULL;
    const struct ck_span name = {text + 1, strcspn(text + 1, "{}")};
    CK_EACH (const struct family_axis, axis, family->axes)
        if (name.text[name.length] == '}' && ck_span_is(name, axis->name))
            return axis;
    return NULL;
}

static bool check_placeholders(struct ck_arena *arena, const struct family *family, const char *pattern)
{
    CK_EACH (const struct family_axis, axis, family->axes) {
        if (!strstr(pattern, ck_format(arena, "{%s}", axis->name)))
            return ck_error("\"kernel\" has no {%s}", axis->name);
        CK_EACH (const struct family_value, value, axis->values)
            for (const char *at = value->text; (at = strchr(at, '{')); at++)
                if (axis_at(family, at))
                    return ck_error(
                        "a value of %s holds {%s}, but only \"kernel\" is filled in: write the value out",
                        axis->name, axis_at(family, at)->name);
    }
    for (const char *at = pattern; (at = strchr(at, '{')); at++) {
        const char *name = ck_copy(arena, at + 1, strcspn(at + 1, "{}"));
        if (ck_is_identifier(name) && !axis_at(family, at))
            return ck_error("\"kernel\" has {%s}, and \"for\" gives it no values", name);
    }
    return true;
}

/* The last axis changes fastest from one member to the next. */
static struct family_value value_in_member(const struct family *family, const struct family_axis *axis,
                                           size_t member)
{
    for (const struct family_axis *later = axis + 1; later < family->axes.items + family->axes.count; later++)
        member /= later->values.count;
    return axis->values.items[member % axis->values.count];
}

static bool make_member(struct ck_arena *arena, const struct family *family, const char *pattern,
                        size_t member, struct ck_instance *instance)
{
    struct ck_text name = ck_text(arena);
    ck_print(&name, "%s", family->name);
    CK_EACH (const struct family_axis, axis, family->axes)
        ck_print(&name, "_%s", value_in_member(family, axis, member).label);
    struct ck_text expression = ck_text(arena);
    for (const char *at = pattern; *at && expression.size <= LONGEST_EXPRESSION; at++) {
        const struct family_axis *axis = axis_at(family, at);
        if (!axis) {
            ck_append(&expression, at, 1);
            continue;
        }
        ck_print(&expression, "%s", value_in_member(family, axis, member).text);
        at = strchr(at, '}');
    }
    *instance = (struct ck_instance){name.data, .expression = ck_text_bytes(&expression).data};
    return (name.size <= LONGEST_EXPRESSION && expression.size <= LONGEST_EXPRESSION) ||
           ck_error(
               "a kernel of the family is longer than the limit of %d characters: give its types shorter "
               "names in the source",
               LONGEST_EXPRESSION);
}

static bool add_members(struct ck_arena *arena, struct area_spec *area, struct family *family,
                        const char *pattern)
{
    size_t count = 1;
    CK_EACH (const struct family_axis, axis, family->axes) {
        count *= axis->values.count;
        if (count > LARGEST_FAMILY)
            return ck_error("the family has more than the limit of %d kernels", LARGEST_FAMILY);
    }
    for (size_t member = 0; member < count; member++) {
        struct ck_instance instance;
        if (!make_member(arena, family, pattern, member, &instance) || !add_instance(arena, area, instance))
            return false;
        ck_strings_add(arena, &family->members, instance.name);
    }
    return true;
}

static bool add_family(struct ck_arena *arena, struct area_spec *area, const char *name, json_t *json)
{
    json_t *axes = json_object_get(json, "for");
    const char *pattern = json_text(json, "kernel");
    const size_t keys = json_object_get(json, "$comment") ? 3 : 2;
    if (!*pattern || json_object_size(axes) == 0 || json_object_size(json) != keys)
        return ck_error("a family has just the keys \"kernel\" and \"for\", as in "
                        "{\"kernel\": \"tile<{N}>\", \"for\": {\"N\": [64, 128]}}");
    struct family family = {.name = name};
    const char *key;
    json_t *values;
    json_object_foreach (axes, key, values) {
        struct family_axis axis = {.name = key};
        if (!read_axis(arena, values, &axis))
            return false;
        CK_PUSH(arena, family.axes) = axis;
    }
    if (!check_placeholders(arena, &family, pattern) || !add_members(arena, area, &family, pattern))
        return false;
    CK_PUSH(arena, area->families) = family;
    return true;
}

bool instantiate_add(struct ck_arena *arena, struct area_spec *area, const char *name, json_t *value)
{
    if (json_is_object(value))
        return add_family(arena, area, name, value);
    if (!json_is_string(value))
        return ck_error("expected a string, or a family with \"kernel\" and \"for\"");
    return add_instance(arena, area, (struct ck_instance){name, .expression = json_string_value(value)});
}

/* NULL on failure. */
static struct area_spec *area_named(struct project *project, const char *name)
{
    CK_EACH (struct area_spec, area, project->areas)
        if (strcmp(area->name, name) == 0)
            return area;
    ck_error("there is no area \"%s\"", name);
    return NULL;
}

bool instantiate_add_option(struct ck_arena *arena, struct project *project, const char *option)
{
    const char *equals = strchr(option, '=');
    if (!equals)
        return ck_error("write NAME=KERNEL, such as 'scale_f32=scale<float>'");
    char *name = ck_copy(arena, option, (size_t)(equals - option));
    struct area_spec *area = project->areas.items;
    if (strchr(name, '.'))
        area = area_named(project, strsep(&name, "."));
    else if (project->areas.count > 1)
        return ck_error("there are several areas, so say which: %s.%s", area->name, option);
    if (!area)
        return false;
    if (equals[1] != '{')
        return add_instance(arena, area, (struct ck_instance){name, .expression = equals + 1});
    json_t *family = json_parse(arena, "the family", ck_string_bytes(equals + 1));
    return family && add_family(arena, area, name, family);
}

CK_COMPARE_TEXT(compare_names, struct ck_instance, name)

bool instantiate_check_names(struct ck_arena *arena, const struct area_spec *area)
{
    ck_instances sorted = {0};
    CK_EXTEND(arena, sorted, area->instances);
    CK_SORT(sorted, compare_names);
    for (size_t i = 1; i < sorted.count; i++)
        if (compare_names(&sorted.items[i - 1], &sorted.items[i]) == 0)
            return ck_error("\"instantiate\" has the name \"%s\" twice", sorted.items[i].name);
    return true;
}

/* Lists keep the order, which gives the enumerators their values. */
json_t *families_to_json(const struct area_spec *area)
{
    static const char *const kinds[] = {
        [AXIS_LABELLED] = "label", [AXIS_INTEGER] = "integer", [AXIS_BOOLEAN] = "boolean"};
    json_t *families = area->families.count ? json_object() : NULL;
    CK_EACH (const struct family, family, area->families) {
        json_t *axes = json_array();
        CK_EACH (const struct family_axis, axis, family->axes) {
            json_t *labels = json_array();
            CK_EACH (const struct family_value, value, axis->values)
                json_array_append_new(labels, json_string(value->label));
            json_array_append_new(axes, json_pack("{s:s, s:s, s:o}", "name", axis->name, "kind",
                                                  kinds[axis->kind], "labels", labels));
        }
        json_object_set_new(families, family->name, axes);
    }
    return families;
}
