#include "inspect/findings.h"

#include "command/console.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

struct findings findings_start(struct ck_arena *arena)
{
    return (struct findings){arena, json_owned(arena, json_array()), NULL, NULL};
}

void finding(struct findings *findings, const char *kind, const char *format, ...)
{
    char *message;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&message, format, arguments) < 0)
        ck_exhausted(findings->arena);
    va_end(arguments);
    json_array_append_new(findings->list,
                          json_pack("{s:s, s:s*, s:s*, s:o}", "kind", kind, "table", findings->table, "area",
                                    findings->area, "message", json_lenient(message)));
    free(message);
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

enum exit_status findings_end(const struct findings *findings, const struct arguments *arguments,
                              json_t *report, const char *summary)
{
    const bool fine = json_array_size(findings->list) == 0;
    report = json_owned(findings->arena, report ? report : json_object());
    if (option_given(arguments, OPTION_JSON)) {
        json_object_set_new(report, "ok", json_boolean(fine));
        json_object_set(report, "findings", findings->list);
        json_print(findings->arena, report);
        return fine ? EXIT_FINE : EXIT_FINDING;
    }
    size_t i;
    json_t *item;
    json_array_foreach (findings->list, i, item) {
        const char *table = json_text(item, "table");
        const char *area = json_text(item, "area");
        print_line("%s: %s%s%s%s%s", json_text(item, "kind"), table, *area ? "." : "", area,
                   *table ? ": " : "", json_text(item, "message"));
    }
    print_line("%s", summary);
    return fine ? EXIT_FINE : EXIT_FINDING;
}
