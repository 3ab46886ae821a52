#include "frontend/kernel_heads.h"

#include "cache/directives.h"

#include <ctype.h>
#include <string.h>

struct scanner {
    struct ck_arena *arena;
    const char *source;
    struct ck_span token; /* empty at the end */
    ck_strings scopes;    /* for each open brace, "NAME::" if it is a namespace's, else "" */
};

static void advance(struct scanner *scanner)
{
    const char *at = scanner->token.text + scanner->token.length;
    const char *before;
    do {
        before = at;
        at = ck_skip_literal(scanner->source, ck_skip_comment(at + strspn(at, " \t\n\\")));
    } while (at != before);
    const size_t word = strspn(at, CK_NAME_CHARACTERS);
    scanner->token = (struct ck_span){at, word ? word : *at != '\0'};
}

static bool at_any_of(const struct scanner *scanner, const char *characters)
{
    return scanner->token.length == 1 && strchr(characters, *scanner->token.text);
}

static bool at_name(const struct scanner *scanner)
{
    return isalpha((unsigned char)*scanner->token.text) || *scanner->token.text == '_';
}

static const char *token_text(const struct scanner *scanner)
{
    return ck_copy(scanner->arena, scanner->token.text, scanner->token.length);
}

/* From an opening bracket to the one that closes it. */
static void skip_brackets(struct scanner *scanner, const char *opening, const char *closing)
{
    for (size_t depth = 0; scanner->token.length > 0; advance(scanner)) {
        if (at_any_of(scanner, opening))
            depth++;
        else if (at_any_of(scanner, closing) && --depth == 0)
            return;
    }
}

static bool is_one_of(const char *word, const char *list)
{
    for (struct ck_span item; ck_list_next(&list, &item);)
        if (ck_span_is(item, word))
            return true;
    return false;
}

/* The name is the last word that follows a type. It stops at the comma or parenthesis after the parameter. */
static const char *read_parameter(struct scanner *scanner)
{
    const char *name = "";
    bool has_type = false;
    bool in_default = false;
    for (; scanner->token.length > 0 && !at_any_of(scanner, ",)"); advance(scanner)) {
        const char *word = token_text(scanner);
        if (ck_starts_with(scanner->token.text, "(*") && has_type && !in_default) {
            const char *inside = scanner->token.text + strspn(scanner->token.text, "(* ");
            name = ck_copy(scanner->arena, inside, strspn(inside, CK_NAME_CHARACTERS));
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
            is_one_of(word, "const volatile struct union enum class typename noexcept __restrict__ "
                            "__grid_constant__"))
            continue;
        name = has_type && !is_one_of(word, "char short int long double") ? word : "";
        has_type = true;
    }
    return name;
}

/* It starts at __global__. The name is the last one before a parenthesis that is no attribute's. */
static void read_head(struct scanner *scanner, kernel_heads *heads)
{
    struct kernel_head head = {ck_strings_join(scanner->arena, scanner->scopes, ""), .name = ""};
    for (; scanner->token.length > 0 && !at_any_of(scanner, "{};#"); advance(scanner)) {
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
        advance(scanner);
        ck_strings_add(scanner->arena, &head.parameters, read_parameter(scanner));
    }
    if (!at_any_of(scanner, ")"))
        return;
    advance(scanner);
    if (at_any_of(scanner, "{"))
        CK_PUSH(scanner->arena, *heads) = head;
}

static void read_namespace(struct scanner *scanner)
{
    struct ck_text scope = ck_text(scanner->arena);
    for (advance(scanner); at_name(scanner) || at_any_of(scanner, ":"); advance(scanner))
        if (at_name(scanner))
            ck_print(&scope, "%s::", token_text(scanner));
    if (at_any_of(scanner, "{")) {
        ck_strings_add(scanner->arena, &scanner->scopes, scope.size ? scope.data : ANONYMOUS_NAMESPACE);
        advance(scanner);
    }
}

kernel_heads kernel_heads_find(struct ck_arena *arena, const char *source)
{
    struct scanner scanner = {arena, source, {source, 0}, {0}};
    kernel_heads heads = {0};
    advance(&scanner);
    while (scanner.token.length > 0) {
        if (ck_span_is(scanner.token, "__global__")) {
            read_head(&scanner, &heads);
        } else if (ck_span_is(scanner.token, "namespace")) {
            read_namespace(&scanner);
        } else {
            if (at_any_of(&scanner, "{"))
                ck_strings_add(arena, &scanner.scopes, "");
            else if (at_any_of(&scanner, "}") && scanner.scopes.count > 0)
                scanner.scopes.count--;
            advance(&scanner);
        }
    }
    return heads;
}

ck_strings kernel_heads_parameters(kernel_heads heads, const char *name, size_t count)
{
    ck_strings parameters = {0};
    CK_EACH (const struct kernel_head, head, heads) {
        if (strcmp(head->name, name) != 0 || head->parameters.count != count)
            continue;
        for (size_t i = 0; i < parameters.count; i++)
            if (strcmp(parameters.items[i], head->parameters.items[i]) != 0)
                return (ck_strings){0};
        parameters = head->parameters;
    }
    return parameters;
}
