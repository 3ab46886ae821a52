#include "code/demangled.h"

#include <stdlib.h>
#include <string.h>

#define ANONYMOUS_SCOPE "(anonymous namespace)::"
#define STATIC_PREFIX "__nv_static_"
#define INTERNAL_SCOPE "_INTERNAL_"

enum {
    LONGEST_FILE_PREFIX = 4096,
    LONGEST_NAME = 256 << 10,
    LARGEST_UNGUARDED_BOUND = 1 << 24,
    SUBSTITUTIONS = 36 * 36 /* a symbol that the demangler takes has fewer */
};

static bool (*guard)(const char *symbol);

/* From the C++ runtime, whose header C cannot include. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
char *__cxa_demangle(const char *mangled, char *buffer, size_t *length, int *status);

/* The prefix is __nv_static_LENGTH_FILE_, where FILE has that length. */
const char *ck_without_file_prefix(const char *symbol)
{
    if (!ck_starts_with(symbol, STATIC_PREFIX))
        return symbol;
    char *file;
    const unsigned long length = strtoul(symbol + strlen(STATIC_PREFIX), &file, 10);
    const bool fits = *file == '_' && length < LONGEST_FILE_PREFIX &&
                      strnlen(file, length + 3) == length + 3 && file[length + 1] == '_';
    return fits ? file + length + 2 : symbol;
}

bool ck_is_mangled(const char *symbol)
{
    return ck_starts_with(ck_without_file_prefix(symbol), "_Z");
}

void ck_demangle_set_guard(bool (*is_safe)(const char *symbol))
{
    guard = is_safe;
}

/* The number of the reference that starts here: 0 for S_ or T_, 1 for S0_ or T0_, and so on. Otherwise -1. */
static long reference_number(const char *at, char letter)
{
    if (*at != letter)
        return -1;
    const size_t digits = strspn(at + 1, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    if (at[1 + digits] != '_')
        return -1;
    const long number = digits > 0 ? strtol(at + 1, NULL, 36) : -1;
    return number < SUBSTITUTIONS ? number + 1 : SUBSTITUTIONS;
}

/* A rough upper bound on the demangler's work, found without parsing. Three things repeat text:
 * - A substitution (S_) stands for no more than all that came before its first use.
 * - The template parameters (T_) of a function repeat its arguments, and each function starts with a Z.
 * - A pack expansion (Dp, or sp in an expression) repeats its pattern for each item of the pack. */
static double expansion_bound(const char *symbol)
{
    const size_t length = strlen(symbol);
    float substitutions[SUBSTITUTIONS + 1] = {0};
    double bound = 1;
    size_t parameters = 0;
    for (const char *at = symbol; *at && bound < LARGEST_UNGUARDED_BOUND; at++) {
        const long number = reference_number(at, 'S');
        if (number >= 0 && (substitutions[number] == 0 || number == SUBSTITUTIONS))
            substitutions[number] = (float)bound;
        bound += number >= 0 ? substitutions[number] : 1;
        parameters += reference_number(at, 'T') >= 0;
    }
    const char *first_expression = symbol + strcspn(symbol, "ADQX"); /* each is opened by one of these */
    for (const char *at = symbol; *at && bound < LARGEST_UNGUARDED_BOUND; at++) {
        if (*at == 'Z')
            bound *= (double)(parameters + 1);
        else if (at[1] == 'p' && (*at == 'D' || (*at == 's' && at > first_expression)))
            bound *= (double)length;
    }
    return bound;
}

static bool may_demangle(const char *symbol)
{
    return ck_starts_with(symbol, "_Z") &&
           (!guard || expansion_bound(symbol) < LARGEST_UNGUARDED_BOUND || guard(symbol));
}

const char *ck_demangle(struct ck_arena *arena, const char *symbol)
{
    symbol = ck_without_file_prefix(symbol);
    int status = 0;
    char *text = may_demangle(symbol) ? __cxa_demangle(symbol, NULL, NULL, &status) : NULL;
    if (!text && status != -1) /* -1 is "out of memory", which the arena deals with */
        return "";
    text = ck_own(arena, text, free);
    for (const char *at = text; *at; at++)
        if (*at < ' ' || *at > '~' || at - text == LONGEST_NAME)
            return "";
    return text;
}

size_t ck_length_before_parameters(const char *signature)
{
    size_t at = strlen(signature);
    for (int depth = 0; at > 0;) {
        at--;
        depth += (signature[at] == ')') - (signature[at] == '(');
        if (depth == 0)
            break;
    }
    return at;
}

/* A template's signature starts with its return type, which may be a long way of saying void. */
const char *ck_demangle_kernel(struct ck_arena *arena, const char *symbol)
{
    const char *signature = ck_demangle(arena, symbol);
    size_t at = ck_length_before_parameters(signature);
    for (int depth = 0; at > 0 && (depth != 0 || signature[at - 1] != ' '); at--)
        depth += (signature[at - 1] == '>' || signature[at - 1] == ')') -
                 (signature[at - 1] == '<' || signature[at - 1] == '(');
    return signature + at;
}

/* Where the type that starts here ends. An operator's operands are in parentheses, as in (4)<(8). */
static const char *end_of_type(const char *type)
{
    size_t parentheses = 0;
    size_t angles = 0;
    const char *at = type;
    for (; *at; at++) {
        if (*at == '(' || *at == '{')
            parentheses++;
        else if (parentheses > 0)
            parentheses -= *at == ')' || *at == '}';
        else if (*at == ')' || (*at == ',' && angles == 0))
            break;
        else if (*at == '<' && at > type && at[-1] != ')' && at[-1] != '<')
            angles++;
        else if (*at == '>' && angles > 0 && at[1] != '=' && at[1] != '(')
            angles--;
    }
    return at;
}

ck_strings ck_parameter_types(struct ck_arena *arena, const char *signature)
{
    ck_strings types = {0};
    const char *at = signature + ck_length_before_parameters(signature);
    while (*at == '(' || *at == ',') {
        const char *type = at + 1 + strspn(at + 1, " ");
        at = end_of_type(type);
        if (at > type) /* an empty pack leaves an empty place */
            ck_strings_add(arena, &types, ck_copy(arena, type, (size_t)(at - type)));
    }
    return types;
}

const char *ck_without_hidden_scopes(struct ck_arena *arena, const char *name)
{
    struct ck_text text = ck_text(arena);
    while (*name) {
        const char *scope_end = ck_starts_with(name, INTERNAL_SCOPE) ? strstr(name, "::") : NULL;
        if (scope_end)
            name = scope_end + strlen("::");
        else if (ck_starts_with(name, ANONYMOUS_SCOPE))
            name += strlen(ANONYMOUS_SCOPE);
        else
            ck_append(&text, name++, 1);
    }
    return ck_text_bytes(&text).data;
}

/* String literals, the tables of libdevice and the like, which no source names. */
static bool is_compilers_own(const char *symbol)
{
    static const char *const prefixes[] = {"__unnamed_", "__cudart_", "__const_", "_ZT", "_ZG", "__nv_"};
    for (size_t i = 0; i < CK_COUNT(prefixes); i++)
        if (ck_starts_with(symbol, prefixes[i]))
            return true;
    return strchr(symbol, '$') != NULL;
}

bool ck_global_name(struct ck_arena *arena, struct ck_global *global)
{
    const char *symbol = ck_without_file_prefix(global->symbol);
    const char *name = ck_without_hidden_scopes(arena, ck_demangle(arena, symbol));
    global->name = *name ? name : symbol;
    return !is_compilers_own(symbol);
}

bool ck_global_is_private(const struct ck_global *global)
{
    const char *symbol = ck_without_file_prefix(global->symbol);
    return ck_starts_with(symbol, "_ZZ") ||
           (ck_is_mangled(symbol) && (strstr(symbol, INTERNAL_SCOPE) || strstr(symbol, "_GLOBAL__N_")));
}

const char *ck_type_unqualified(struct ck_arena *arena, const char *type)
{
    static const char *const qualifiers[] = {" restrict", " volatile", " const"};
    for (size_t i = 0; i < CK_COUNT(qualifiers); i++)
        if (ck_ends_with(type, qualifiers[i]))
            type = ck_copy(arena, type, strlen(type) - strlen(qualifiers[i]));
    return type;
}

/* The '*' or '&' that makes the whole type a pointer or a reference; NULL if it is neither. For a pointer to
 * a function or an array, as in "float (**)(int)" and "int (*) [4]", that is inside the first declarator. */
static const char *outermost_sign(const char *type)
{
    size_t angles = 0;
    for (const char *at = type; *at; at++) {
        if (*at == '<')
            angles++;
        else if (*at == '>' && angles > 0)
            angles--;
        if (at == type || (*at != '*' && *at != '&'))
            continue;
        if (!at[1] || (angles == 0 && (ck_starts_with(at + 1, ")(") || ck_starts_with(at + 1, ") ["))))
            return at;
    }
    return NULL;
}

bool ck_type_is_function_pointer(const char *type)
{
    const char *sign = outermost_sign(type);
    return sign && sign[-1] == '(' && ck_starts_with(sign + 1, ")(");
}

bool ck_type_is_data_pointer(struct ck_arena *arena, const char *type)
{
    type = ck_type_unqualified(arena, type);
    const char *sign = outermost_sign(type);
    const bool is_to_member = sign && sign[-1] == ':'; /* "int S::*" is an offset */
    return sign && !is_to_member && !ck_type_is_function_pointer(type);
}
