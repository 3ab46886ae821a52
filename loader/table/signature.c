#include "table/signature.h"

#include "table/spelling.h"

#include <string.h>

#define ANONYMOUS "(anonymous namespace)::"

enum {
    DEEPEST_NESTING = 48 /* of brackets. It bounds the stack; a deeper name must be typed as it is printed */
};

/* A part of the signature, and the part of the name that is to stand for it. */
struct pair {
    struct ck_span signature;
    struct ck_span name;
    unsigned depth;
};

static const char *skip_spaces(const char *text)
{
    while (*text == ' ' || *text == '\t' || *text == '\r' || *text == '\n')
        text++;
    return text;
}

static const char *skip_ignored(const char *text)
{
    for (text = skip_spaces(text); *text == '(' && strncmp(text, ANONYMOUS, strlen(ANONYMOUS)) == 0;)
        text = skip_spaces(text + strlen(ANONYMOUS));
    return text;
}

bool ck_equal_but_for_spaces(const char *a, const char *b)
{
    for (;; a++, b++) {
        a = skip_spaces(a);
        b = skip_spaces(b);
        if (*a != *b || *a == '\0')
            return *a == *b;
    }
}

/* A function's static variable is "f(int)::count", and the function's name does not stand for it. */
static bool goes_on_to_a_member(const char *signature)
{
    struct ck_span rest = ck_span(signature);
    struct ck_token token = ck_token_take(&rest);
    while (!token.follows_scope && (token.kind == CK_TOKEN_GROUP || token.kind == CK_TOKEN_WORD))
        token = ck_token_take(&rest);
    return token.follows_scope;
}

static bool is_prefix(const char *signature, const char *name)
{
    for (int depth = 0;; signature++, name++) {
        signature = skip_ignored(signature);
        name = skip_ignored(name);
        if (*name == '\0')
            return *signature == '\0' || (depth == 0 && (*signature == '(' || *signature == '<') &&
                                          !goes_on_to_a_member(signature));
        if (*name != *signature)
            return false;
        depth += (*name == '<' || *name == '(') - (*name == '>' || *name == ')');
    }
}

static enum ck_match worse_of(enum ck_match a, enum ck_match b)
{
    return a < b ? a : b;
}

static bool is_empty(struct ck_span text)
{
    return ck_token_peek(text).kind == CK_TOKEN_END;
}

static bool take_sign(struct ck_span *text, char sign)
{
    const bool is_next = ck_token_starts(ck_token_peek(*text), sign);
    if (is_next)
        ck_token_take(text);
    return is_next;
}

/* What follows the '&' of a function's address is "f", or "(void f<int>(int))" for a template's. This gives
 * it without the outer parentheses and the return type. */
static struct ck_span function_after_ampersand(struct ck_span text)
{
    const struct ck_token outer = ck_token_peek(text);
    if (outer.kind != CK_TOKEN_GROUP)
        return text;
    struct ck_span rest = ck_token_inside(outer);
    struct ck_span function = rest;
    while (!is_empty(rest)) {
        const struct ck_span from = rest;
        const struct ck_token token = ck_token_take(&rest);
        if (token.kind == CK_TOKEN_WORD && !token.follows_scope)
            function = from;
    }
    return function;
}

static bool is_abi_tag(struct ck_token token)
{
    return token.kind == CK_TOKEN_GROUP && strncmp(token.span.text, "[abi:", strlen("[abi:")) == 0;
}

/* NOLINTBEGIN(misc-no-recursion): names nest, and DEEPEST_NESTING bounds the recursion */

static enum ck_match match_item(struct pair item);

/* A list must be whole. A table does not know default template arguments, so one that stops early could mean
 * another instance. */
static enum ck_match match_groups(struct ck_token in_signature, struct ck_token in_name, unsigned depth)
{
    if (*in_signature.span.text != *in_name.span.text || depth == DEEPEST_NESTING)
        return CK_MATCH_NONE;
    const bool are_template_arguments = ck_token_starts(in_signature, '<');
    struct ck_span signature = ck_token_inside(in_signature);
    struct ck_span name = ck_token_inside(in_name);
    if (!are_template_arguments && is_empty(signature) && ck_span_is(name, "void"))
        return CK_MATCH_RESPELLED;

    enum ck_match match = CK_MATCH_RESPELLED;
    while (match && !is_empty(name)) {
        const struct pair item = {ck_item_take(&signature), ck_item_take(&name), depth + 1};
        match = worse_of(match, match_item(item));
    }
    return is_empty(signature) ? match : CK_MATCH_NONE;
}

static enum ck_match match_tokens(struct ck_token in_signature, struct ck_token in_name, unsigned depth)
{
    if (in_signature.kind != in_name.kind)
        return CK_MATCH_NONE;
    if (in_signature.kind == CK_TOKEN_GROUP)
        return match_groups(in_signature, in_name, depth);
    return ck_word_names(in_name.span, in_signature.span) ? CK_MATCH_RESPELLED : CK_MATCH_NONE;
}

enum subject {
    FUNCTION, /* its parameters may be left out */
    TYPE      /* its specifiers are compared apart, since their order is free */
};

/* Whether the signature has a token here that a source need not write, and that the name does not. */
static bool is_left_out(struct ck_token token, struct ck_span rest, struct ck_token typed)
{
    if (token.kind == CK_TOKEN_WORD)
        return ck_token_peek(rest).follows_scope && ck_is_version_namespace(token.span) &&
               !ck_word_names(typed.span, token.span);
    if (token.kind != CK_TOKEN_GROUP)
        return false;
    if (ck_token_starts(token, '<'))
        return !ck_token_starts(typed, '<');
    return is_abi_tag(token) && !is_abi_tag(typed);
}

static enum ck_match match_sequence(struct pair pair, enum subject subject)
{
    enum ck_match match = CK_MATCH_RESPELLED;
    for (bool among_specifiers = subject == TYPE; match;) {
        if (among_specifiers) {
            ck_specifiers_skip(&pair.signature);
            ck_specifiers_skip(&pair.name);
        }
        const struct ck_token token = ck_token_take(&pair.signature);
        const struct ck_token typed = ck_token_peek(pair.name);
        const bool are_parameters =
            subject == FUNCTION && ck_token_starts(token, '(') && is_empty(pair.signature);
        if (typed.kind == CK_TOKEN_END && (token.kind == CK_TOKEN_END || are_parameters))
            break;
        if (is_left_out(token, pair.signature, typed))
            match = worse_of(match, CK_MATCH_SHORTENED);
        else
            match = worse_of(match, match_tokens(token, ck_token_take(&pair.name), pair.depth));
        if (token.kind == CK_TOKEN_SIGN)
            among_specifiers = false;
    }
    return match;
}

static enum ck_match match_types(struct pair types)
{
    return ck_specifiers_equal(types.signature, types.name) ? match_sequence(types, TYPE) : CK_MATCH_NONE;
}

/* A cast to another type could change the value, so it must name the argument's own. */
static enum ck_match match_integers(struct ck_integer value, struct pair item)
{
    struct ck_integer typed;
    if (!ck_integer_read(item.name, &typed) || typed.negative != value.negative ||
        typed.magnitude != value.magnitude)
        return CK_MATCH_NONE;
    return typed.has_cast ? match_types((struct pair){value.type, typed.type, item.depth})
                          : CK_MATCH_RESPELLED;
}

/* A template argument or a parameter: an integer, an address, or a type. */
static enum ck_match match_item(struct pair item)
{
    struct ck_integer value;
    if (ck_integer_read(item.signature, &value))
        return match_integers(value, item);
    if (take_sign(&item.signature, '&')) {
        item.signature = function_after_ampersand(item.signature);
        if (take_sign(&item.name, '&'))
            item.name = function_after_ampersand(item.name);
        return match_sequence(item, FUNCTION);
    }
    return match_types(item);
}

/* NOLINTEND(misc-no-recursion) */

/* A profiler prints "void k<int>(int)", and an expression may be "&k<int>". */
static const char *skip_preamble(const char *name)
{
    name = skip_spaces(name);
    if (strncmp(name, "void ", strlen("void ")) == 0)
        return name + strlen("void ");
    return *name == '&' ? name + 1 : name;
}

enum ck_match ck_signature_match_text(const char *signature, const char *name)
{
    name = skip_preamble(name);
    if (!*skip_ignored(name) || !is_prefix(signature, name))
        return CK_MATCH_NONE;
    return ck_equal_but_for_spaces(signature, name) ? CK_MATCH_WHOLE : CK_MATCH_PREFIX;
}

enum ck_match ck_signature_match(const char *signature, const char *name)
{
    const enum ck_match as_text = ck_signature_match_text(signature, name);
    const struct pair whole = {ck_span(signature), ck_span(skip_preamble(name)), 0};
    return as_text || is_empty(whole.name) ? as_text : match_sequence(whole, FUNCTION);
}

struct ck_span ck_signature_stem(const char *signature)
{
    const char *start = ck_token_peek(ck_span(signature)).span.text;
    return (struct ck_span){start, strcspn(start, "<([")};
}
