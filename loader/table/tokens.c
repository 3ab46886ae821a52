#include "table/tokens.h"

#include "base/list.h"

#include <string.h>

static void advance(struct ck_span *text, size_t length)
{
    text->text += length;
    text->length -= length;
}

static bool starts_with(struct ck_span text, const char *prefix)
{
    return text.length > 0 && *text.text == *prefix && text.length >= strlen(prefix) &&
           memcmp(text.text, prefix, strlen(prefix)) == 0;
}

static bool is_one_of(char c, const char *set)
{
    return c != '\0' && strchr(set, c) != NULL;
}

static bool is_word_character(char c)
{
    const bool is_letter = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (unsigned char)c >= 0x80;
    return is_letter || (c >= '0' && c <= '9') || c == '_' || c == '$';
}

static size_t word_length(struct ck_span text)
{
    if (text.length >= 3 && text.text[0] == '\'' && text.text[2] == '\'')
        return 3;
    size_t length = 0;
    while (length < text.length && is_word_character(text.text[length]))
        length++;
    return length;
}

/* 0 unless the text starts with a bracket that is closed later. */
static size_t group_length(struct ck_span text)
{
    if (!is_one_of(*text.text, "<([{"))
        return 0;
    size_t depth = 0;
    for (size_t at = 0; at < text.length; at++) {
        const char c = text.text[at];
        if (c == '<' || c == '(' || c == '[' || c == '{')
            depth++;
        else if (c == '>' || c == ')' || c == ']' || c == '}')
            depth--;
        if (depth == 0)
            return is_one_of(*text.text, "<") == (c == '>') ? at + 1 : 0;
    }
    return 0;
}

size_t ck_hidden_scope_length(struct ck_span text)
{
    /* As the GNU demangler, cu++filt and GCC's messages spell an anonymous namespace. */
    static const char *const scopes[] = {"(anonymous namespace)::", "<unnamed>::", "{anonymous}::"};
    for (size_t i = 0; i < CK_COUNT(scopes); i++)
        if (starts_with(text, scopes[i]))
            return strlen(scopes[i]);
    if (!starts_with(text, "_INTERNAL_"))
        return 0;
    const size_t length = word_length(text);
    advance(&text, length);
    return starts_with(text, "::") ? length + 2 : 0;
}

/* The length of what the text starts with, if that is to be passed over, or 0. */
static size_t ignored_length(struct ck_span text)
{
    static const char *const words[] = {"struct",   "class",      "union",       "enum",
                                        "typename", "__restrict", "__restrict__"};
    if (text.length > 0 && is_one_of(*text.text, " \t\r\n"))
        return 1;
    const struct ck_span word = {text.text, word_length(text)};
    for (size_t i = 0; i < CK_COUNT(words); i++)
        if (ck_span_is(word, words[i]))
            return word.length;
    return ck_hidden_scope_length(text);
}

struct ck_token ck_token_take(struct ck_span *text)
{
    struct ck_token token = {CK_TOKEN_END, {text->text, 0}, false};
    for (size_t ignored = 1; ignored > 0; advance(text, ignored)) {
        const bool is_scope = starts_with(*text, "::");
        token.follows_scope |= is_scope;
        ignored = is_scope ? 2 : ignored_length(*text);
    }
    if (text->length == 0)
        return token;

    const size_t word = word_length(*text);
    const size_t group = group_length(*text);
    token.kind = word ? CK_TOKEN_WORD : group ? CK_TOKEN_GROUP : CK_TOKEN_SIGN;
    token.span = (struct ck_span){text->text, word ? word : group ? group : 1};
    advance(text, token.span.length);
    return token;
}

struct ck_token ck_token_peek(struct ck_span text)
{
    return ck_token_take(&text);
}

bool ck_token_starts(struct ck_token token, char sign)
{
    return token.kind != CK_TOKEN_END && *token.span.text == sign;
}

struct ck_span ck_token_inside(struct ck_token group)
{
    return (struct ck_span){group.span.text + 1, group.span.length - 2};
}

struct ck_span ck_item_take(struct ck_span *list)
{
    struct ck_span item = *list;
    for (struct ck_token token = ck_token_take(list); token.kind != CK_TOKEN_END;
         token = ck_token_take(list)) {
        if (ck_token_starts(token, ',')) {
            item.length = (size_t)(token.span.text - item.text);
            break;
        }
    }
    return item;
}
