#include "syntax/source.h"

#include "support/file.h"
#include "syntax/symbol.h"

#include <ctype.h>
#include <string.h>

enum {
    LONGEST_RAW_DELIMITER = 16
};

/* ---- Tokens ---- */

bool ck_is_word_character(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '$';
}

struct ck_span ck_word_at(const char *at)
{
    struct ck_span word = {at, 0};
    while (ck_is_word_character(at[word.length]))
        word.length++;
    return word;
}

struct ck_span ck_word_before(const char *text, const char *end)
{
    const char *start = end;
    while (start > text && ck_is_word_character(start[-1]))
        start--;
    return (struct ck_span){start, (size_t)(end - start)};
}

static const char *skip_raw_string(const char *quote, size_t delimiter)
{
    const char *at = quote;
    while ((at = strchr(at + 1, ')')))
        if (strncmp(at + 1, quote + 1, delimiter) == 0 && at[1 + delimiter] == '"')
            return at + delimiter + 2;
    return strchr(quote, '\0');
}

/* Whether the quote separates digits, as in 1'000'000 or 0xab'cd'ef. */
static bool is_in_number(const char *text, const char *quote)
{
    const char *start = ck_word_before(text, quote).text;
    while (start != quote && start - text > 1 && start[-1] == '\'' && ck_is_word_character(start[-2]))
        start = ck_word_before(text, start - 1).text;
    return isdigit((unsigned char)*start) && ck_is_word_character(quote[1]);
}

const char *ck_skip_literal(const char *text, const char *at)
{
    const char quote = *at;
    if (quote != '"' && (quote != '\'' || is_in_number(text, at)))
        return at;
    if (quote == '"' && ck_span_is_one_of(ck_word_before(text, at), "R LR uR UR u8R")) {
        const size_t delimiter = strcspn(at + 1, "()\\ \t\n");
        if (delimiter <= LONGEST_RAW_DELIMITER && at[1 + delimiter] == '(')
            return skip_raw_string(at, delimiter);
    }
    for (at++; *at && *at != '\n' && *at != quote; at++)
        if (at[0] == '\\' && at[1])
            at += ck_starts_with(at, "\\\r\n") ? 2 : 1;
    return *at == quote ? at + 1 : at;
}

static const char *skip_comment(const char *at)
{
    if (at[0] == '/' && at[1] == '/') {
        const char *end = strchrnul(at, '\n');
        while (*end && (end[-1] == '\\' || (end[-1] == '\r' && end[-2] == '\\')))
            end = strchrnul(end + 1, '\n');
        return end;
    }
    if (at[0] != '/' || at[1] != '*')
        return at;
    const char *end = strstr(at + 2, "*/");
    return end ? end + 2 : strchr(at, '\0');
}

void ck_source_advance(struct ck_source_lexer *lexer)
{
    const char *at = lexer->token.text + lexer->token.length;
    const char *before;
    do {
        before = at;
        at = ck_skip_literal(lexer->text, skip_comment(at + strspn(at, CK_BLANKS "\r\n\\")));
    } while (at != before);
    lexer->token = ck_is_word_character(*at) ? ck_word_at(at) : (struct ck_span){at, *at != '\0'};
}

struct ck_source_lexer ck_source_lexer(const char *text)
{
    struct ck_source_lexer lexer = {text, {text, 0}};
    ck_source_advance(&lexer);
    return lexer;
}

/* ---- Directives ---- */

/* Gives every line an LF, and joins those that end in a backslash. */
static const char *join_lines(struct ck_arena *arena, struct ck_bytes source)
{
    char *joined = ck_alloc(arena, source.size + 1, 1);
    char *out = joined;
    const char *at = source.data + (ck_starts_with(source.data, CK_BYTE_ORDER_MARK) ? 3 : 0);
    while (*at) {
        const size_t plain = strcspn(at, "\\\r");
        out = mempcpy(out, at, plain);
        at += plain;
        const bool backslash = *at == '\\';
        const char *line_end = backslash ? at + 1 + strspn(at + 1, CK_BLANKS) : at;
        if (*line_end == '\r' || *line_end == '\n') {
            if (!backslash)
                *out++ = '\n';
            at = line_end + (ck_starts_with(line_end, "\r\n") ? 2 : 1);
        } else if (backslash) {
            *out++ = *at++;
        }
    }
    return joined;
}

static const char *skip_space(const char *at)
{
    for (const char *before = NULL; at != before;) {
        before = at;
        at = skip_comment(at + strspn(at, CK_BLANKS));
    }
    return at;
}

/* Returns the end of the line. Copies it to `kept`, unless that is NULL, with a space for each comment. */
static const char *read_line(const char *text, const char *at, struct ck_text *kept)
{
    while (*at && *at != '\n') {
        const char *end = skip_comment(at);
        const bool comment = end != at;
        if (!comment)
            end = ck_skip_literal(text, at);
        if (end == at)
            end = at + 1 + strcspn(at + 1, "\"'/\n");
        if (kept)
            ck_append(kept, comment ? " " : at, comment ? 1 : (size_t)(end - at));
        at = end;
    }
    return at;
}

/* If the line is an #if, an #elif or a #define, this starts it in `kept` and returns what follows its
 * keyword. Otherwise it returns NULL. */
static const char *begin_directive(const char *line, struct ck_text *kept)
{
    const size_t sign = *line == '#' ? 1 : ck_starts_with(line, "%:") ? 2 : 0;
    const struct ck_span keyword = ck_word_at(skip_space(line + sign));
    if (!sign || !ck_span_is_one_of(keyword, "if elif define"))
        return NULL;
    const char *start = ck_span_is(keyword, "define") ? "\ndefine " : "\nif ";
    ck_append(kept, start, strlen(start));
    return skip_space(keyword.text + keyword.length);
}

const char *ck_source_directives(struct ck_arena *arena, struct ck_bytes source)
{
    const char *text = join_lines(arena, source);
    struct ck_text kept = ck_text(arena);
    for (const char *at = text; *at;) {
        at = skip_space(at);
        const char *rest = begin_directive(at, &kept);
        at = rest ? read_line(text, rest, &kept) : read_line(text, at, NULL);
        if (*at)
            at++;
    }
    return ck_text_bytes(&kept).data;
}

/* ---- Kernels' heads ---- */

struct scanner {
    struct ck_arena *arena;
    struct ck_source_lexer lexer;
    ck_strings scopes; /* for each open brace, "NAME::" if it is a namespace's, else "" */
};

static bool at_any_of(const struct scanner *scanner, const char *characters)
{
    return scanner->lexer.token.length == 1 && strchr(characters, *scanner->lexer.token.text);
}

static bool at_name(const struct scanner *scanner)
{
    return isalpha((unsigned char)*scanner->lexer.token.text) || *scanner->lexer.token.text == '_';
}

static const char *token_text(const struct scanner *scanner)
{
    return ck_copy(scanner->arena, scanner->lexer.token.text, scanner->lexer.token.length);
}

/* From an opening bracket to the one that closes it. */
static void skip_brackets(struct scanner *scanner, const char *opening, const char *closing)
{
    for (size_t depth = 0; scanner->lexer.token.length > 0; ck_source_advance(&scanner->lexer)) {
        if (at_any_of(scanner, opening))
            depth++;
        else if (at_any_of(scanner, closing) && --depth == 0)
            return;
    }
}

/* The name is the last word that follows a type. It stops at the comma or parenthesis after the parameter. */
static const char *read_parameter(struct scanner *scanner)
{
    const char *name = "";
    bool has_type = false;
    bool in_default = false;
    for (; scanner->lexer.token.length > 0 && !at_any_of(scanner, ",)"); ck_source_advance(&scanner->lexer)) {
        const struct ck_span word = scanner->lexer.token;
        if (ck_starts_with(scanner->lexer.token.text, "(*") && has_type && !in_default) {
            const char *inside = scanner->lexer.token.text + strspn(scanner->lexer.token.text, "(* ");
            name = ck_copy(scanner->arena, inside, ck_word_at(inside).length);
        }
        if (at_any_of(scanner, "([{")) {
            skip_brackets(scanner, "([{", ")]}");
        } else if (at_any_of(scanner, "=") || in_default) {
            in_default = true;
        } else if (at_any_of(scanner, "<")) {
            skip_brackets(scanner, "<", ">");
        } else if (at_any_of(scanner, ":")) { /* the last word was a scope */
            name = "";
            has_type = false;
        }
        if (!at_name(scanner) || in_default ||
            ck_span_is_one_of(word, "const volatile struct union enum class typename noexcept __restrict__ "
                                    "__grid_constant__"))
            continue;
        name = has_type && !ck_span_is_one_of(word, "char short int long double") ? token_text(scanner) : "";
        has_type = true;
    }
    return name;
}

/* It starts at __global__. The name is the last one before a parenthesis that is no attribute's. */
static void read_head(struct scanner *scanner, ck_kernel_heads *heads)
{
    struct ck_kernel_head head = {ck_strings_join(scanner->arena, scanner->scopes, ""), .name = ""};
    for (; scanner->lexer.token.length > 0 && !at_any_of(scanner, "{};#");
         ck_source_advance(&scanner->lexer)) {
        if (at_name(scanner))
            head.name = token_text(scanner);
        if (at_any_of(scanner, "<"))
            skip_brackets(scanner, "<", ">");
        if (!at_any_of(scanner, "("))
            continue;
        if (*head.name && !ck_starts_with(head.name, "__"))
            break;
        skip_brackets(scanner, "(", ")");
    }
    while (at_any_of(scanner, "(,")) {
        ck_source_advance(&scanner->lexer);
        ck_strings_add(scanner->arena, &head.parameters, read_parameter(scanner));
    }
    if (!at_any_of(scanner, ")"))
        return;
    ck_source_advance(&scanner->lexer);
    if (at_any_of(scanner, "{"))
        CK_PUSH(scanner->arena, *heads) = head;
}

static void read_namespace(struct scanner *scanner)
{
    struct ck_text scope = ck_text(scanner->arena);
    for (ck_source_advance(&scanner->lexer); at_name(scanner) || at_any_of(scanner, ":");
         ck_source_advance(&scanner->lexer))
        if (at_name(scanner))
            ck_print(&scope, "%s::", token_text(scanner));
    if (at_any_of(scanner, "{")) {
        ck_strings_add(scanner->arena, &scanner->scopes, scope.size ? scope.data : CK_ANONYMOUS_SCOPE);
        ck_source_advance(&scanner->lexer);
    }
}

ck_kernel_heads ck_source_kernel_heads(struct ck_arena *arena, const char *source)
{
    struct scanner scanner = {arena, ck_source_lexer(source), {0}};
    ck_kernel_heads heads = {0};
    while (scanner.lexer.token.length > 0) {
        if (ck_span_is(scanner.lexer.token, "__global__")) {
            read_head(&scanner, &heads);
        } else if (ck_span_is(scanner.lexer.token, "namespace")) {
            read_namespace(&scanner);
        } else {
            if (at_any_of(&scanner, "{"))
                ck_strings_add(arena, &scanner.scopes, "");
            else if (at_any_of(&scanner, "}") && scanner.scopes.count > 0)
                scanner.scopes.count--;
            ck_source_advance(&scanner.lexer);
        }
    }
    return heads;
}

ck_strings ck_kernel_heads_parameters(ck_kernel_heads heads, const char *name, size_t count)
{
    ck_strings parameters = {0};
    CK_EACH (const struct ck_kernel_head, head, heads) {
        if (strcmp(head->name, name) != 0 || head->parameters.count != count)
            continue;
        for (size_t i = 0; i < parameters.count; i++)
            if (strcmp(parameters.items[i], head->parameters.items[i]) != 0)
                return (ck_strings){0};
        parameters = head->parameters;
    }
    return parameters;
}
