#include "report/findings.h"

#include <stdlib.h>

void finding(struct findings *findings, const char *kind, const char *format, ...)
{
    struct ck_text message = ck_text(findings->arena);
    va_list arguments;
    va_start(arguments, format);
    ck_vprint(&message, format, arguments);
    va_end(arguments);
    CK_PUSH(findings->arena, findings->list) =
        (struct finding){kind, findings->table, findings->area, message.data, NULL};
}

void finding_details(struct findings *findings, json_t *details)
{
    findings->list.items[findings->list.count - 1].details = json_owned(findings->arena, details);
}

static const char *value_text(struct ck_arena *arena, const json_t *value)
{
    char *text = value ? json_dumps(value, JSON_ENCODE_ANY) : NULL;
    return text ? ck_own(arena, text, free) : "nothing";
}

void find_changed_keys(struct findings *findings, const char *kind, const char *label, const json_t *before,
                       json_t *now)
{
    const char *key;
    json_t *value;
    json_object_foreach (now, key, value)
        if (!json_equal(json_object_get(before, key), value))
            finding(findings, kind, "%s \"%s\": %s -> %s", label, key,
                    value_text(findings->arena, json_object_get(before, key)),
                    value_text(findings->arena, value));
}

const char *finding_text(struct ck_arena *arena, const struct finding *item)
{
    if (!item->table)
        return item->message;
    if (!item->area)
        return ck_format(arena, "%s: %s", item->table, item->message);
    return ck_format(arena, "%s.%s: %s", item->table, item->area, item->message);
}

json_t *findings_to_json(const struct findings *findings)
{
    json_t *list = json_array();
    CK_EACH (const struct finding, item, findings->list) {
        json_t *json = json_pack("{s:s, s:s*, s:s*, s:o}", "kind", item->kind, "table", item->table, "area",
                                 item->area, "message", json_lenient(item->message));
        if (item->details)
            json_object_update(json, item->details);
        json_array_append_new(list, json);
    }
    return list;
}
