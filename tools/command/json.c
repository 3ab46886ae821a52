#include "command/json.h"

#include "base/file.h"

#include <stdio.h>
#include <string.h>

static void release(void *json)
{
    json_decref(json);
}

json_t *json_owned(struct ck_arena *arena, json_t *json)
{
    return ck_own(arena, json, release);
}

json_t *json_parse(struct ck_arena *arena, const char *path, struct ck_bytes text)
{
    const size_t mark = text.size >= 3 && memcmp(text.data, CK_BYTE_ORDER_MARK, 3) == 0 ? 3 : 0;
    json_error_t error;
    json_t *json = json_loadb(text.data + mark, text.size - mark, JSON_REJECT_DUPLICATES, &error);
    if (json)
        return json_owned(arena, json);
    const char *hint = "";
    if (json_error_code(&error) == json_error_invalid_utf8)
        hint = " (save the file as UTF-8)";
    else if (ck_ends_with(error.text, "near '/'") || ck_ends_with(error.text, "near '#'"))
        hint = " (JSON has no comments: use a \"$comment\" key)";
    else if (ck_ends_with(error.text, "expected near '}'") || ck_ends_with(error.text, "token near ']'"))
        hint = " (is there a comma after the last item?)";
    ck_error("%s:%d:%d: %s%s", path, error.line, error.column, error.text, hint);
    return NULL;
}

static int collect(const char *bytes, size_t size, void *text)
{
    ck_append(text, bytes, size);
    return 0;
}

bool json_render(struct ck_arena *arena, const json_t *json, struct ck_bytes *text)
{
    struct ck_text out = {.arena = arena};
    const bool rendered = json_dump_callback(json, collect, &out, JSON_INDENT(2)) == 0;
    ck_print(&out, "\n");
    *text = ck_text_bytes(&out);
    return rendered ||
           ck_error("a path, define or flag is not UTF-8, so JSON cannot record it; the one after: %s",
                    out.data + (out.size > 80 ? out.size - 80 : 0));
}

void json_print(struct ck_arena *arena, const json_t *json)
{
    struct ck_bytes text;
    json_render(arena, json, &text);
    fputs(text.data, stdout);
}

json_t *json_lenient(const char *text)
{
    json_t *json = json_string(text);
    if (json)
        return json;
    struct ck_arena scratch = {0};
    char *copy = ck_copy(&scratch, text, strlen(text));
    for (char *at = copy; *at; at++)
        if (*at & 0x80)
            *at = '?';
    json = json_string(copy);
    ck_arena_free(&scratch);
    return json;
}

json_t *json_strings(ck_strings list)
{
    json_t *array = json_array();
    for (size_t i = 0; i < list.count; i++)
        json_array_append_new(array, json_lenient(list.items[i]));
    return array;
}

const char *json_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}
