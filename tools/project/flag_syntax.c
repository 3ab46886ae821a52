#include "project/flag_syntax.h"

#include <string.h>

#define SPACES " \t\r\n"

enum backslash {
    BACKSLASH_IS_PLAIN,
    BACKSLASH_ESCAPES
};

static void add_unless_empty(struct ck_arena *arena, ck_strings *items, struct ck_text *item)
{
    if (item->size > 0)
        ck_strings_add(arena, items, item->data);
    *item = ck_text(arena);
}

/* Splits at each separator that is outside double quotes. The quotes stay in the items. */
static bool split(struct ck_arena *arena, const char *text, const char *separators, enum backslash backslash,
                  ck_strings *items)
{
    struct ck_text item = ck_text(arena);
    bool quoted = false;
    for (const char *at = text; *at; at++) {
        if (*at == '\\' && backslash == BACKSLASH_ESCAPES) {
            if (!*++at)
                return ck_error("nvcc takes a backslash for an escape, so none may come last");
            ck_append(&item, at, 1);
        } else if (!quoted && strchr(separators, *at)) {
            add_unless_empty(arena, items, &item);
        } else {
            quoted ^= *at == '"';
            ck_append(&item, at, 1);
        }
    }
    add_unless_empty(arena, items, &item);
    return !quoted || ck_error("a \" is never closed");
}

/* nvcc drops the spaces around each item of a list. */
static bool split_list(struct ck_arena *arena, const char *value, enum backslash backslash, ck_strings *items)
{
    ck_strings padded = {0};
    if (!split(arena, value, ",", backslash, &padded))
        return false;
    for (size_t i = 0; i < padded.count; i++) {
        const char *item = padded.items[i] + strspn(padded.items[i], " \t");
        size_t length = strlen(item);
        while (length > 0 && strchr(" \t", item[length - 1]))
            length--;
        if (length > 0)
            ck_strings_add(arena, items, ck_copy(arena, item, length));
    }
    return true;
}

/* nvcc runs its tools through a shell, and cukiln does not. So the shell must do no more than unquote. */
static bool read_as_shell(struct ck_arena *arena, const char *text, ck_strings *words)
{
    char quote = '\0';
    for (const char *at = text; *at; at++) {
        const bool expands =
            *at == '`' || (*at == '$' && at[1] && strchr(CK_NAME_CHARACTERS "({[@*#?!$-", at[1]));
        if (quote ? *at == quote : *at == '"' || *at == '\'')
            quote = (char)(quote ? '\0' : *at);
        else if (quote != '\'' && *at == '\\' && at[1])
            at++;
        else if ((quote != '\'' && expands) || (!quote && strchr(";&|<>(){}[]*?~#\r\n", *at)))
            return ck_error("nvcc would hand its %c to a shell", *at);
    }
    return ck_split_words(arena, text, words);
}

/* nvcc puts each macro between double quotes, and escapes only the quotes in it. */
bool flag_split_macros(struct ck_arena *arena, const char *value, ck_strings *items)
{
    ck_strings macros = {0};
    if (!split_list(arena, value, BACKSLASH_ESCAPES, &macros))
        return false;
    for (size_t i = 0; i < macros.count; i++) {
        const char *quoted = ck_format(arena, "\"%s\"", ck_replace(arena, macros.items[i], "\"", "\\\""));
        const size_t count = items->count;
        if (!read_as_shell(arena, quoted, items))
            return false;
        if (items->count != count + 1)
            return ck_error("nvcc's shell would split %s", macros.items[i]);
    }
    return true;
}

bool flag_split_paths(struct ck_arena *arena, const char *value, ck_strings *items)
{
    ck_strings paths = {0};
    if (!split_list(arena, value, BACKSLASH_IS_PLAIN, &paths))
        return false;
    for (size_t i = 0; i < paths.count; i++) {
        if (ck_ends_with(paths.items[i], "\\"))
            return ck_error(
                "a backslash escapes nothing in a path: put one that has a comma between double quotes");
        ck_strings_add(arena, items,
                       ck_replace(arena, ck_replace(arena, paths.items[i], "\"", ""), "\\\\", "\\"));
    }
    return true;
}

bool flag_split_forwarded(struct ck_arena *arena, const char *value, ck_strings *items)
{
    ck_strings parts = {0};
    return split_list(arena, value, BACKSLASH_ESCAPES, &parts) &&
           read_as_shell(arena, ck_strings_join(arena, parts, " "), items);
}

/* After one round of escapes, a word loses each quote that has no backslash left before it. */
bool flag_split_file(struct ck_arena *arena, const char *text, ck_strings *items)
{
    ck_strings words = {0};
    if (!split(arena, text, SPACES, BACKSLASH_ESCAPES, &words))
        return false;
    for (size_t i = 0; i < words.count; i++) {
        struct ck_text word = ck_text(arena);
        for (const char *at = words.items[i]; *at; at++)
            if (*at != '"' || (at > words.items[i] && at[-1] == '\\'))
                ck_append(&word, at, 1);
        ck_strings_add(arena, items, ck_text_bytes(&word).data);
    }
    return true;
}

bool flag_split_variable(struct ck_arena *arena, const char *text, ck_strings *items)
{
    return split(arena, text, SPACES, BACKSLASH_IS_PLAIN, items);
}
