#include "report/json.h"

#include "support/file.h"

#include <ctype.h>
#include <openssl/crypto.h>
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

/* `read` is the text up to and including the token at which the parser stopped. */
static const char *likely_cause(enum json_error_code code, struct ck_bytes read)
{
    if (code == json_error_invalid_utf8)
        return " (save the file as UTF-8)";
    if (read.size == 0 || (code != json_error_invalid_syntax && code != json_error_end_of_input_expected))
        return "";
    size_t at = read.size - 1;
    const char token = read.data[at];
    if (token == '/' || token == '#')
        return " (JSON has no comments: use a \"$comment\" key)";
    while (at > 0 && isspace((unsigned char)read.data[at - 1]))
        at--;
    const bool after_comma = at > 0 && read.data[at - 1] == ',';
    return after_comma && (token == '}' || token == ']') ? " (is there a comma after the last item?)" : "";
}

json_t *json_parse(struct ck_arena *arena, const char *path, struct ck_bytes text)
{
    const size_t mark = text.size >= 3 && memcmp(text.data, CK_BYTE_ORDER_MARK, 3) == 0 ? 3 : 0;
    json_error_t error;
    json_t *json = json_loadb(text.data + mark, text.size - mark, JSON_REJECT_DUPLICATES, &error);
    if (json)
        return json_owned(arena, json);
    const size_t stop = mark + (size_t)error.position;
    ck_error("%s:%d:%d: %s%s", path, error.line, error.column, error.text,
             likely_cause(json_error_code(&error),
                          (struct ck_bytes){text.data, stop < text.size ? stop : text.size}));
    return NULL;
}

static int collect(const char *bytes, size_t size, void *text)
{
    ck_append(text, bytes, size);
    return 0;
}

bool json_render(struct ck_arena *arena, const json_t *json, struct ck_bytes *text)
{
    struct ck_text out = ck_text(arena);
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

bool json_digest(const json_t *object, const char *key, struct ck_digest *digest)
{
    size_t size = 0;
    return (OPENSSL_hexstr2buf_ex(digest->bytes, sizeof digest->bytes, &size, json_text(object, key), '\0') &&
            size == sizeof digest->bytes) ||
           ck_error("\"%s\" is not a SHA-256", key);
}

size_t json_number_key(json_t *numbers, const char *key)
{
    if (!json_object_get(numbers, key))
        json_object_set_new_nocheck(numbers, key, json_integer((json_int_t)json_object_size(numbers)));
    return (size_t)json_integer_value(json_object_get(numbers, key));
}
