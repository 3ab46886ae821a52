#include "syntax/symbol.h"

#include "table/tokens.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* nvcc makes each of these unique with a hash of the source's path. */
#define STATIC_PREFIX "__nv_static_" /* starts a static symbol in a file that is compiled to be linked */
#define INTERNAL_SCOPE "_INTERNAL_"  /* starts the namespace that it puts static names in */
#define MANGLED_ANONYMOUS_SCOPE "_GLOBAL__N_" /* starts the name of an anonymous namespace */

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

const char *ck_without_hidden_scopes(struct ck_arena *arena, const char *name)
{
    struct ck_text text = ck_text(arena);
    for (const char *end = strchr(name, '\0'); name < end;) {
        const size_t hidden = ck_hidden_scope_length((struct ck_span){name, (size_t)(end - name)});
        if (hidden == 0)
            ck_append(&text, name, 1);
        name += hidden ? hidden : 1;
    }
    return ck_text_bytes(&text).data;
}

const char *ck_without_abi_tags(struct ck_arena *arena, const char *name)
{
    struct ck_text text = ck_text(arena);
    for (const char *tag; (tag = strstr(name, "[abi:")) && strchr(tag, ']'); name = strchr(tag, ']') + 1)
        ck_append(&text, name, (size_t)(tag - name));
    ck_print(&text, "%s", name);
    return ck_text_bytes(&text).data;
}

const char *ck_symbol_readable(struct ck_arena *arena, const char *symbol)
{
    const char *name = ck_demangle(arena, symbol);
    return *name ? name : symbol;
}

const char *ck_symbol_title(struct ck_arena *arena, const char *symbol)
{
    const char *title = ck_demangle_kernel(arena, symbol);
    return *title ? ck_without_hidden_scopes(arena, title) : ck_without_file_prefix(symbol);
}

/* A mangled name gives each identifier as its length and then its characters. Empty if none starts here. */
static struct ck_span identifier_at(const char *at)
{
    char *text = NULL;
    const unsigned long length = isdigit((unsigned char)*at) ? strtoul(at, &text, 10) : 0;
    return text && strnlen(text, length) == length ? (struct ck_span){text, length} : (struct ck_span){at, 0};
}

static bool is_hidden_scope(struct ck_span identifier)
{
    return identifier.length >= strlen(INTERNAL_SCOPE) &&
           (ck_starts_with(identifier.text, INTERNAL_SCOPE) ||
            ck_starts_with(identifier.text, MANGLED_ANONYMOUS_SCOPE));
}

static bool mentions_hidden_scope(const char *text)
{
    return strstr(text, INTERNAL_SCOPE) || strstr(text, MANGLED_ANONYMOUS_SCOPE);
}

/* A kernel is never a member of a class, so its mangled name starts with its namespaces and then its own
 * name. Reading those needs no demangler, and so works for a symbol of any length. */
const char *ck_symbol_family(struct ck_arena *arena, const char *symbol)
{
    symbol = ck_without_file_prefix(symbol);
    if (!ck_starts_with(symbol, "_Z"))
        return symbol;
    const bool is_nested = symbol[2] == 'N';
    const char *at = symbol + (is_nested ? 3 : 2);
    ck_strings parts = {0};
    do {
        const struct ck_span part = identifier_at(at + strspn(at, "L")); /* an L marks internal linkage */
        if (part.length == 0)
            break;
        if (!is_hidden_scope(part))
            ck_strings_add(arena, &parts, ck_copy(arena, part.text, part.length));
        at = part.text + part.length;
    } while (is_nested);
    return parts.count > 0 ? ck_strings_join(arena, parts, "::") : symbol;
}

const char *ck_without_scopes(const char *name)
{
    const char *colon = strrchr(name, ':');
    return colon ? colon + 1 : name;
}

const char *ck_without_path_names(struct ck_arena *arena, const char *text)
{
    if (!mentions_hidden_scope(text) && !strstr(text, STATIC_PREFIX))
        return text;
    struct ck_text out = ck_text(arena);
    while (*text) {
        const char *past_prefix = ck_without_file_prefix(text);
        const struct ck_span identifier = identifier_at(text);
        if (past_prefix != text) {
            ck_print(&out, "(file)");
            text = past_prefix;
        } else if (is_hidden_scope(identifier)) {
            ck_print(&out, "(path)");
            text = identifier.text + identifier.length;
        } else {
            ck_append(&out, text++, 1);
        }
    }
    return out.data;
}

bool ck_is_static_symbol(struct ck_span symbol)
{
    return memmem(symbol.text, symbol.length, INTERNAL_SCOPE, strlen(INTERNAL_SCOPE)) != NULL;
}

bool ck_is_of_device_runtime(const char *symbol)
{
    return (ck_starts_with(symbol, STATIC_PREFIX) && strstr(symbol, "_cuda_device_runtime_cu_")) ||
           ck_starts_with(symbol, "cudartError") || strcmp(symbol, "__CNPRT_VERSION_NUMBER__") == 0;
}

/* String literals, the tables of libdevice and the like, which no source names. */
static bool is_compilers_own(const char *symbol)
{
    return ck_starts_with_any(symbol, "__unnamed_ __cudart_ __const_ _ZT _ZG __nv_") || strchr(symbol, '$');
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
    return ck_starts_with(symbol, "_ZZ") || (ck_is_mangled(symbol) && mentions_hidden_scope(symbol));
}
