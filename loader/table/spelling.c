#include "table/spelling.h"

#include "base/list.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum specifier {
    IS_CONST = 1 << 0,
    IS_VOLATILE = 1 << 1,
    IS_SIGNED = 1 << 2,
    IS_UNSIGNED = 1 << 3,
    IS_CHAR = 1 << 4,
    IS_SHORT = 1 << 5,
    IS_INT = 1 << 6,
    IS_LONG = 1 << 7,
    IS_LONG_LONG = 1 << 8,
    IS_EITHER_LONG = 1 << 9 /* long or long long, by the platform that the table was built on */
};

static const struct {
    char word[10];
    uint16_t bits;
} specifiers[] = {
    {"const", IS_CONST},
    {"volatile", IS_VOLATILE},
    {"signed", IS_SIGNED},
    {"unsigned", IS_UNSIGNED},
    {"char", IS_CHAR},
    {"short", IS_SHORT},
    {"int", IS_INT},
    {"long", IS_LONG},
    {"int8_t", IS_SIGNED | IS_CHAR},
    {"uint8_t", IS_UNSIGNED | IS_CHAR},
    {"int16_t", IS_SHORT},
    {"uint16_t", IS_UNSIGNED | IS_SHORT},
    {"int32_t", IS_INT},
    {"uint32_t", IS_UNSIGNED},
    {"int64_t", IS_LONG | IS_EITHER_LONG},
    {"uint64_t", IS_UNSIGNED | IS_LONG | IS_EITHER_LONG},
    {"ptrdiff_t", IS_LONG | IS_EITHER_LONG},
    {"size_t", IS_UNSIGNED | IS_LONG | IS_EITHER_LONG},
};

static bool ends_with(struct ck_span word, const char *end)
{
    return word.length >= strlen(end) && memcmp(word.text + word.length - strlen(end), end, strlen(end)) == 0;
}

static bool contains(struct ck_span word, const char *part)
{
    while (word.length > 0 && !ends_with(word, part))
        word.length--;
    return word.length > 0;
}

static bool read_number(struct ck_span word, unsigned long long *value)
{
    char digits[80] = "";
    if (word.length >= sizeof digits || *word.text < '0' || *word.text > '9')
        return false;
    memcpy(digits, word.text, word.length);
    const bool binary = digits[0] == '0' && (digits[1] == 'b' || digits[1] == 'B');
    char *suffix = NULL;
    errno = 0;
    *value = binary ? strtoull(digits + 2, &suffix, 2) : strtoull(digits, &suffix, 0);
    return errno == 0 && suffix[strspn(suffix, "uUlL")] == '\0';
}

static bool read_literal(struct ck_span word, unsigned long long *value)
{
    if (*word.text == '\'')
        *value = (unsigned char)word.text[1];
    else if (ck_span_is(word, "true"))
        *value = 1;
    else if (ck_span_is(word, "false") || ck_span_is(word, "nullptr"))
        *value = 0;
    else
        return read_number(word, value);
    return true;
}

/* "(long)-1" starts with a cast, and "(64)-1" does not. */
static bool could_be_a_cast(struct ck_token group)
{
    const struct ck_token first = ck_token_peek(ck_token_inside(group));
    unsigned long long value;
    return first.kind == CK_TOKEN_WORD && !read_literal(first.span, &value);
}

/* The demangler writes a literal's suffix in lower case, with any u first. */
static const char *type_of_literal(struct ck_span word)
{
    static const char *const types[][2] = {{"ull", "unsigned long long"},
                                           {"ll", "long long"},
                                           {"ul", "unsigned long"},
                                           {"l", "long"},
                                           {"u", "unsigned int"}};
    if (ck_span_is(word, "true") || ck_span_is(word, "false"))
        return "bool";
    for (size_t i = 0; i < CK_COUNT(types); i++)
        if (ends_with(word, types[i][0]))
            return types[i][1];
    return "int";
}

bool ck_integer_read(struct ck_span text, struct ck_integer *integer)
{
    integer->has_cast = false;
    struct ck_token token = ck_token_take(&text);
    while (token.kind == CK_TOKEN_GROUP && ck_token_starts(token, '(')) {
        if (ck_token_peek(text).kind == CK_TOKEN_END) {
            text = ck_token_inside(token);
        } else if (could_be_a_cast(token) && !integer->has_cast) {
            integer->has_cast = true;
            integer->type = ck_token_inside(token);
        } else {
            return false;
        }
        token = ck_token_take(&text);
    }
    integer->negative = ck_token_starts(token, '-');
    if (integer->negative)
        token = ck_token_take(&text);
    if (token.kind != CK_TOKEN_WORD || !read_literal(token.span, &integer->magnitude))
        return false;
    if (!integer->has_cast)
        integer->type = ck_span(type_of_literal(token.span));
    const bool wraps =
        integer->negative && (contains(token.span, "u") || contains(token.span, "U")); /* -1u is not -1 */
    return !wraps && ck_token_peek(text).kind == CK_TOKEN_END;
}

/* Takes one specifier off `*text`, and gives its bits. Gives 0, and takes nothing, if none is next. */
static unsigned take_specifier(struct ck_span *text)
{
    struct ck_span rest = *text;
    struct ck_token token = ck_token_take(&rest);
    if (ck_span_is(token.span, "std"))
        token = ck_token_take(&rest);
    else if (token.follows_scope)
        return 0; /* ns::size_t may be any type */
    for (size_t i = 0; i < CK_COUNT(specifiers); i++) {
        if (ck_span_is(token.span, specifiers[i].word)) {
            *text = rest;
            return specifiers[i].bits;
        }
    }
    return 0;
}

void ck_specifiers_skip(struct ck_span *text)
{
    while (take_specifier(text) != 0)
        continue;
}

static unsigned read_specifiers(struct ck_span text)
{
    unsigned all = 0;
    for (;;) {
        const unsigned bits = take_specifier(&text);
        all |= (bits & all & IS_LONG) ? IS_LONG_LONG : bits;
        if (bits)
            continue;
        const struct ck_token other = ck_token_take(&text);
        if (other.kind == CK_TOKEN_END || other.kind == CK_TOKEN_SIGN)
            break;
    }
    const bool is_integer = (all & (IS_SIGNED | IS_UNSIGNED | IS_SHORT | IS_LONG)) && !(all & IS_CHAR);
    return is_integer ? (all | IS_INT) & ~(unsigned)IS_SIGNED : all;
}

bool ck_specifiers_equal(struct ck_span a, struct ck_span b)
{
    const unsigned left = read_specifiers(a);
    const unsigned right = read_specifiers(b);
    const unsigned ignored = (left | right) & IS_EITHER_LONG ? IS_EITHER_LONG | IS_LONG_LONG : 0;
    return (left & ~ignored) == (right & ~ignored);
}

bool ck_is_version_namespace(struct ck_span name)
{
    size_t digit = 0;
    while (digit < name.length && (name.text[digit] < '0' || name.text[digit] > '9'))
        digit++;
    struct ck_span stem = {name.text, digit};
    if (ends_with(stem, "_"))
        stem.length--;
    const bool says_version = ck_span_is(stem, "v") || ck_span_is(stem, "V") || ends_with(stem, "_v") ||
                              ends_with(stem, "_V") || ends_with(stem, "abi") || contains(stem, "version");
    return digit < name.length && (says_version || *name.text == '_' || ends_with(name, "_NS"));
}

static struct ck_span without_alias(struct ck_span word)
{
    static const char *const aliases[][2] = {
        {"half", "__half"},
        {"half2", "__half2"},
        {"nv_half", "__half"},
        {"nv_half2", "__half2"},
        {"nv_bfloat16", "__nv_bfloat16"},
        {"nv_bfloat162", "__nv_bfloat162"},
    };
    for (size_t i = 0; i < CK_COUNT(aliases); i++)
        if (ck_span_is(word, aliases[i][0]))
            return ck_span(aliases[i][1]);
    return word;
}

static bool are_same(struct ck_span a, struct ck_span b)
{
    return a.length == b.length && memcmp(a.text, b.text, a.length) == 0;
}

bool ck_word_names(struct ck_span typed, struct ck_span in_signature)
{
    return are_same(typed, in_signature) || are_same(without_alias(typed), in_signature);
}
