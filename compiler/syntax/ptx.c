#include "syntax/ptx.h"

#include <string.h>

static bool is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static bool is_word_character(char c)
{
    return ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || (c >= '0' && c <= '9') || c == '_' || c == '$' ||
           c == '%';
}

/* Past the next `mark`, or else at the end. Under ASan, memmem would check all the rest of the text each
 * time. */
static const char *past(const char *at, const char *end, const char *mark)
{
    const size_t length = strlen(mark);
    for (; (at = memchr(at, *mark, (size_t)(end - at))); at++)
        if ((size_t)(end - at) >= length && memcmp(at, mark, length) == 0)
            return at + length;
    return end;
}

/* Past the comment that starts here, if one does. */
static const char *skip_comment(const char *at, const char *end)
{
    if (end - at < 2 || at[0] != '/' || (at[1] != '/' && at[1] != '*'))
        return at;
    return past(at + 2, end, at[1] == '/' ? "\n" : "*/");
}

/* As in ptxas, a string ends at the very next quote. It has no escapes, and may run over several lines. */
static const char *skip_string(const char *quote, const char *end)
{
    return past(quote + 1, end, "\"");
}

const char *ck_ptx_skip_space(const char *at, const char *end)
{
    for (const char *before = NULL; at < end && at != before;) {
        before = at;
        at = is_space(*at) ? at + 1 : skip_comment(at, end);
    }
    return at;
}

void ck_ptx_advance(struct ck_ptx_lexer *lexer)
{
    const char *start = ck_ptx_skip_space(lexer->token.text + lexer->token.length, lexer->end);
    while (*start == '"')
        start = ck_ptx_skip_space(skip_string(start, lexer->end), lexer->end);
    size_t length = *start != '\0';
    if (*start == '.' || is_word_character(*start))
        while (is_word_character(start[length]))
            length++;
    lexer->token = (struct ck_span){start, length};
}

struct ck_ptx_lexer ck_ptx_lexer(struct ck_bytes text)
{
    struct ck_ptx_lexer lexer = {{text.data, 0}, text.data + text.size};
    ck_ptx_advance(&lexer);
    return lexer;
}

bool ck_ptx_take(struct ck_ptx_lexer *lexer, const char *token)
{
    const bool found = ck_span_is(lexer->token, token);
    if (found)
        ck_ptx_advance(lexer);
    return found;
}

bool ck_ptx_at_word(const struct ck_ptx_lexer *lexer)
{
    return is_word_character(*lexer->token.text);
}

bool ck_ptx_skip_to_closing_brace(struct ck_ptx_lexer *lexer)
{
    const char *at = lexer->token.text;
    for (size_t depth = 0; *(at += strcspn(at, "{}/\""));) {
        if (*at == '{')
            depth++;
        else if (*at == '}' && --depth == 0)
            break;
        const char *next = *at == '"' ? skip_string(at, lexer->end) : skip_comment(at, lexer->end);
        at = next == at ? at + 1 : next;
    }
    lexer->token = (struct ck_span){at, *at != '\0'};
    return *at != '\0';
}

static bool is_at_one_of(const struct ck_ptx_lexer *lexer, const char *list)
{
    return *lexer->token.text == '.' && ck_span_is_one_of(lexer->token, list);
}

/* The name is the first word that is no number, and is not in the parentheses of a result or an attribute. */
static void read_declaration(struct ck_ptx_lexer *lexer, struct ck_ptx_declaration *declaration)
{
    int depth = 0;
    for (bool in_pragma = false; lexer->token.length > 0 && declaration->size == 0; ck_ptx_advance(lexer)) {
        const char first = *lexer->token.text;
        depth += (first == '(') - (first == ')');
        if (declaration->name.length == 0 && depth == 0 && ck_ptx_at_word(lexer) &&
            (first < '0' || first > '9'))
            declaration->name = lexer->token;
        declaration->has_body |= first == '{' || first == '=';
        if ((first == '{' && ck_ptx_skip_to_closing_brace(lexer)) || (first == ';' && !in_pragma))
            declaration->size = (size_t)(lexer->token.text + 1 - declaration->kind.text);
        in_pragma = ck_span_is(lexer->token, ".pragma") || (in_pragma && first != ';');
    }
}

bool ck_ptx_next_declaration(struct ck_ptx_lexer *lexer, struct ck_ptx_declaration *declaration)
{
    *declaration = (struct ck_ptx_declaration){{"", 0}, .name = {"", 0}};
    for (; lexer->token.length > 0; ck_ptx_advance(lexer)) {
        if (is_at_one_of(lexer, ".extern .visible .weak .common")) {
            declaration->linkage = lexer->token;
        } else if (declaration->linkage.length > 0 ||
                   is_at_one_of(lexer, ".entry .func .global .const .shared")) {
            declaration->kind = lexer->token;
            read_declaration(lexer, declaration);
            return true;
        } else if (*lexer->token.text == '{') { /* of a section */
            ck_ptx_skip_to_closing_brace(lexer);
        }
    }
    return false;
}
