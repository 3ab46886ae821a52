/* A line marker is: # LINE "PATH" FLAGS. Flag 1 enters a file, 2 returns to one, and 3 marks a system header.
 * Under -dI each #include that runs is repeated on a line of its own, with its macros expanded. */
#include "frontend/preprocessed.h"

#include "support/path.h"
#include "syntax/source.h"

#include <string.h>

struct marker {
    const char *path; /* escaped as in C */
    size_t length;
    bool enters;
    bool returns;
    bool system;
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
        at += *at == '\\' ? 2 : 1;
    if (at >= end)
        return false;
    marker->length = (size_t)(at - marker->path);
    marker->enters = memchr(at, '1', (size_t)(end - at)) != NULL;
    marker->returns = memchr(at, '2', (size_t)(end - at)) != NULL;
    marker->system = memchr(at, '3', (size_t)(end - at)) != NULL;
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

struct reader {
    struct ck_arena *arena;
    struct ck_trace *trace;
    ck_strings folders; /* of the open files; a #line directive changes a file's name, but not these */
    struct marker file;
    struct marker hashed; /* the file of the last line of code */
    struct ck_hasher code;
    bool included; /* an #include has run since a file was last entered or left */
};

/* The search for a header that the command includes is not reported, so its name must be known already. */
static bool is_looked_up(const struct ck_trace *trace, const char *path)
{
    CK_EACH (const struct ck_lookup, lookup, trace->lookups)
        if (strcmp(ck_path_name(lookup->name), ck_path_name(path)) == 0)
            return true;
    return false;
}

static void follow_marker(struct reader *reader, struct marker marker)
{
    /* A source that was preprocessed before has markers of its own, which no #include leads to. */
    const bool by_command = *reader->file.path == '<';
    const bool opened = reader->included || by_command;
    reader->file = marker;
    reader->included &= !marker.enters && !marker.returns;
    if (marker.enters) {
        reader->trace->incomplete |= !opened && *marker.path != '<';
        const char *path = unescape(reader->arena, &marker);
        ck_strings_add(reader->arena, &reader->folders, ck_path_folder(reader->arena, path));
        if (opened && strcmp(path, "<built-in>") != 0 && strcmp(path, "<command line>") != 0) {
            ck_strings_add(reader->arena, &reader->trace->headers, path);
            reader->trace->incomplete |= by_command && !is_looked_up(reader->trace, path);
        }
    } else if (marker.returns && reader->folders.count > 1) {
        reader->folders.count--;
    } else if (marker.returns) {
        reader->trace->incomplete = true; /* the source has markers of its own */
    }
}

static bool read_include(struct reader *reader, const char *line, const char *end)
{
    if (!ck_starts_with(line, "#include") && !ck_starts_with(line, "#import "))
        return false;
    const char *open = line + strcspn(line, "\"<\n");
    const char *close =
        open < end ? memchr(open + 1, *open == '"' ? '"' : '>', (size_t)(end - open - 1)) : NULL;
    if (close)
        CK_PUSH(reader->arena, reader->trace->lookups) =
            (struct ck_lookup){ck_copy(reader->arena, open + 1, (size_t)(close - open - 1)),
                               *open == '"' ? reader->folders.items[reader->folders.count - 1] : NULL};
    reader->included = true;
    return close != NULL;
}

static void hash_code(struct reader *reader, const char *line, const char *end)
{
    const struct marker *file = &reader->file;
    if (file->length != reader->hashed.length || memcmp(file->path, reader->hashed.path, file->length) != 0 ||
        file->system != reader->hashed.system) {
        ck_hash_bytes(&reader->code, file->path - 1, file->length + 2);   /* __builtin_FILE() can see it */
        ck_hash_bytes(&reader->code, &file->system, sizeof file->system); /* that silences warnings */
    }
    reader->hashed = *file;
    ck_hash_bytes(&reader->code, line, (size_t)(end - line) + 1);
}

/* A raw string belongs to the line that it starts on. In it, blank lines and directives are data. */
static const char *end_of_line(const char *line)
{
    const char *end = strchrnul(line, '\n');
    if (*line == '#' || !memmem(line, (size_t)(end - line), "R\"", 2))
        return end;
    const char *at = line;
    while (*at && *at != '\n') {
        const char *past = ck_skip_literal(line, at);
        at = past == at ? at + 1 : past;
    }
    return at;
}

struct preprocessed preprocessed_read(struct ck_arena *arena, struct ck_bytes text, const char *source,
                                      struct ck_trace *trace)
{
    const struct marker nowhere = {.path = &"\"\""[1]};
    struct reader reader = {arena, trace, {0}, nowhere, nowhere, .code = ck_hasher()};
    ck_strings_add(arena, &reader.folders, ck_path_folder(arena, source));
    char *const code = ck_alloc(arena, text.size + 1, 1);
    char *out = code;
    const char *line = text.data;
    while (line < text.data + text.size) {
        const char *end = end_of_line(line);
        struct marker marker;
        if (read_marker(line, end, &marker))
            follow_marker(&reader, marker);
        else if (read_include(&reader, line, end))
            line = end;
        else if (line + strspn(line, " \t") != end)
            hash_code(&reader, line, end);
        const char *next = end < text.data + text.size ? end + 1 : end;
        out = mempcpy(out, line, (size_t)(next - line));
        line = next;
    }
    const bool has_nul =
        strlen(text.data) != text.size; /* in a literal, where it was taken for a line's end */
    return (struct preprocessed){
        {code, (size_t)(out - code)},
        ck_hash_end(&reader.code),
        has_nul || strstr(code, "__builtin_LINE") || strstr(code, "__builtin_source_location"),
    };
}

static const char *escape(struct ck_arena *arena, const char *path)
{
    return ck_replace(arena, ck_replace(arena, ck_replace(arena, path, "\\", "\\\\"), "\"", "\\\""), "\n",
                      "\\n");
}

/* NULL stands for a file whose path may ship. */
static struct neutral_path *entry_for(struct ck_arena *arena, struct neutral_paths *paths, const char *path)
{
    return path_is_private(path) ? neutral_path_for(arena, paths, path) : NULL;
}

/* A macro may have made a string of the string, and so have escaped the quote that ends it. */
static struct ck_bytes hide_in_code(struct ck_arena *arena, struct ck_bytes line, struct neutral_path *file)
{
    static const char *const ends[] = {"\"", "\\\""};
    if (!file || !memmem(line.data, line.size, "\"/", 2) || memchr(line.data, '\0', line.size))
        return line;
    const char *before = ck_copy(arena, line.data, line.size);
    const char *after = before;
    for (size_t i = 0; i < CK_COUNT(ends); i++)
        after = ck_replace(arena, after, ck_format(arena, "\"%s%s", escape(arena, file->real), ends[i]),
                           ck_format(arena, "\"%s%s", escape(arena, file->neutral), ends[i]));
    file->is_in_code |= strcmp(before, after) != 0;
    return ck_string_bytes(after);
}

void preprocessed_hide_paths(struct ck_arena *arena, struct preprocessed *text, const char *source,
                             struct neutral_paths *paths)
{
    struct neutral_path *const base_file = entry_for(arena, paths, source);
    struct neutral_path *file = NULL;
    struct ck_text hidden = ck_text(arena);
    const char *const text_end = text->text.data + text->text.size;
    for (const char *line = text->text.data, *next; line < text_end; line = next) {
        const char *end = end_of_line(line);
        next = end < text_end ? end + 1 : end;
        struct ck_bytes rest = {line, (size_t)(next - line)};
        struct marker marker;
        if (!read_marker(line, end, &marker)) {
            rest = hide_in_code(arena, hide_in_code(arena, rest, file), base_file);
        } else if ((file = entry_for(arena, paths, unescape(arena, &marker)))) {
            ck_print(&hidden, "%.*s%s", (int)(marker.path - line), line, escape(arena, file->neutral));
            rest =
                (struct ck_bytes){marker.path + marker.length, (size_t)(next - marker.path) - marker.length};
        }
        ck_append(&hidden, rest.data, rest.size);
    }
    text->text = ck_text_bytes(&hidden);

    struct ck_hasher code = ck_hasher();
    ck_hash_digest(&code, text->code);
    for (size_t i = 0; i < paths->list.count; i++)
        ck_hash_string(&code, paths->list.items[i]->neutral);
    text->code = ck_hash_end(&code);
}

/* A marker's flag alone does not tell, since "#pragma GCC system_header" sets it for all that follows. */
void preprocessed_add_user_headers(struct ck_arena *arena, const char *text, ck_strings system_folders,
                                   ck_strings *paths)
{
    for (const char *line = text; (line = strstr(line, "\n# ")); line++) {
        struct marker marker;
        if (!read_marker(line + 1, strchrnul(line + 1, '\n'), &marker) || !marker.enters ||
            *marker.path == '<')
            continue;
        const char *path = ck_path_tidy(arena, unescape(arena, &marker));
        if (!marker.system || !ck_path_is_below_any(system_folders, path))
            ck_strings_add(arena, paths, path);
    }
}

const char *preprocessed_read_log(struct ck_arena *arena, const char *log, struct ck_trace *trace)
{
    struct ck_text diagnostics = ck_text(arena);
    bool in_list = false;
    bool ended = false;
    for (char *rest = ck_format(arena, "%s", log), *line; (line = strsep(&rest, "\n")) && (rest || *line);) {
        char *quote = strchr(line, '"');
        if (ended) {
            ck_print(&diagnostics, "%s\n", line);
        } else if (ck_ends_with(line, "search starts here:")) {
            in_list = true;
        } else if (strcmp(line, "End of search list.") == 0) {
            ended = true;
        } else if (in_list) {
            trace->incomplete |= *line != ' '; /* a folder's name holds a newline */
            ck_strings_add(arena, &trace->folders, *line ? line + 1 : line);
        } else if (ck_starts_with(line, "ignoring ") && quote && quote[1]) {
            line[strlen(line) - 1] = '\0';
            ck_strings_add(arena, &trace->ignored_folders, quote + 1);
        } else if (!ck_starts_with(line, "clang -cc1 ") && !ck_starts_with(line, "  as it is a non-system")) {
            trace->incomplete = true; /* gcc also passes over, with a warning, a folder that is a file */
            ck_print(&diagnostics, "%s\n", line);
        }
    }
    trace->incomplete |= !ended;
    return ck_text_bytes(&diagnostics).data;
}
