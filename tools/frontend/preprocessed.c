#include "frontend/preprocessed.h"

#include <string.h>

struct marker {
    const char *path; /* escaped as in C */
    size_t length;
    bool enters;
};

static bool read_marker(const char *line, const char *end, struct marker *marker)
{
    if (line[0] != '#' || line[1] != ' ')
        return false;
    const size_t digits = strspn(line + 2, "0123456789");
    if (digits == 0 || !ck_starts_with(line + 2 + digits, " \""))
        return false;
    marker->path = line + 2 + digits + 2;
    const char *at = marker->path;
    while (at < end && *at != '"')
        at += 1 + (*at == '\\');
    if (at >= end)
        return false;
    marker->length = (size_t)(at - marker->path);
    marker->enters = ck_starts_with(at, "\" 1");
    return true;
}

/* gcc escapes quotes, backslashes and newlines. clang also writes other bytes in octal. */
static const char *unescape(struct ck_arena *arena, const struct marker *marker)
{
    char *path = ck_alloc(arena, marker->length + 1, 1);
    char *out = path;
    for (const char *at = marker->path; at < marker->path + marker->length; at++) {
        if (*at != '\\') {
            *out++ = *at;
        } else if (strspn(++at, "01234567") >= 3) {
            *out++ = (char)((at[0] & 3) << 6 | (at[1] & 7) << 3 | (at[2] & 7));
            at += 2;
        } else {
            *out++ = (char)(*at == 'n' ? '\n' : *at == 't' ? '\t' : *at);
        }
    }
    return path;
}

/* In a raw string, blank lines and what looks like a marker are data. */
static bool may_have_raw_string(const char *text)
{
    for (const char *at = text; (at = strstr(at, "R\""));) {
        at += 2;
        const size_t delimiter = strcspn(at, "( \"\n");
        if (delimiter <= 16 && at[delimiter] == '(')
            return true;
    }
    return false;
}

struct preprocessed preprocessed_read(struct ck_arena *arena, struct ck_bytes text)
{
    struct preprocessed result = {0};
    struct ck_hasher hasher = ck_hasher();
    struct marker file = {"", 0, false};
    struct marker hashed = file;
    for (const char *line = text.data, *end; *line; line = end + (*end != '\0')) {
        end = strchrnul(line, '\n');
        struct marker marker;
        if (read_marker(line, end, &marker)) {
            file = marker;
            if (marker.enters && marker.path[0] != '<')
                ck_strings_add(arena, &result.headers, unescape(arena, &marker));
        } else if (line + strspn(line, " \t") != end) {
            if (file.length != hashed.length || memcmp(file.path, hashed.path, file.length) != 0)
                ck_hash_bytes(&hasher, file.path - 1, file.length + 2); /* __builtin_FILE() can see it */
            hashed = file;
            ck_hash_bytes(&hasher, line, (size_t)(end - line) + 1);
        }
    }
    result.code = ck_hash_end(&hasher);
    result.depends_on_layout = strlen(text.data) != text.size || strstr(text.data, "__builtin_LINE") ||
                               strstr(text.data, "__builtin_source_location") ||
                               may_have_raw_string(text.data);
    return result;
}
