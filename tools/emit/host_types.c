#include "emit/host_types.h"

#include "code/declarations.h"
#include "code/demangled.h"

#include <stdlib.h>
#include <string.h>

/* For cukiln/launch_types.h: the scopes and template arguments of a name with this mark are not compared. */
#define LOOSE_MARK "?"

/* The device has Linux's sizes, whatever the host has. A number converts to the type of its width, but a
 * pointer must be to the very type. */
static const struct {
    const char *name;
    const char *as_value;
    const char *as_target;
} builtin_types[] = {
    {"void", "void", "void"},
    {"bool", "bool", "bool"},
    {"float", "float", "float"},
    {"double", "double", "double"},
    {"char", "char", "char"},
    {"char8_t", "uint8_t", "cukiln_char8_"},
    {"char16_t", "uint16_t", "cukiln_char16_"},
    {"char32_t", "uint32_t", "cukiln_char32_"},
    {"wchar_t", "int32_t", "cukiln_wchar_"},
    {"signed char", "int8_t", "int8_t"},
    {"short", "int16_t", "int16_t"},
    {"int", "int32_t", "int32_t"},
    {"long", "int64_t", "int64_t"},
    {"long long", "int64_t", "long long"},
    {"unsigned char", "uint8_t", "uint8_t"},
    {"unsigned short", "uint16_t", "uint16_t"},
    {"unsigned int", "uint32_t", "uint32_t"},
    {"unsigned long", "uint64_t", "uint64_t"},
    {"unsigned long long", "uint64_t", "unsigned long long"},
};

static const char *builtin_spelling(const char *name, bool is_target)
{
    for (size_t i = 0; i < CK_COUNT(builtin_types); i++)
        if (strcmp(builtin_types[i].name, name) == 0)
            return is_target ? builtin_types[i].as_target : builtin_types[i].as_value;
    return NULL;
}

static int compare_to_declaration(const void *name, const void *declaration)
{
    return strcmp(name, ((const struct host_declaration *)declaration)->name);
}

const struct host_declaration *host_declaration_named(host_declarations declared, const char *name)
{
    return declared.count
               ? bsearch(name, declared.items, declared.count, sizeof *declared.items, compare_to_declaration)
               : NULL;
}

/* Those that end in _t are enums, and those that end in _raw are typedefs. */
bool is_toolkit_number(const char *name)
{
    return ck_starts_with_any(name, "__half __nv_") && ck_is_identifier(name) && !ck_ends_with(name, "_t") &&
           !ck_ends_with(name, "_raw");
}

/* Whether the toolkit's headers declare a struct with this tag, as they do __half and float4. */
static bool is_toolkit_struct(const char *name)
{
    static const char *const lanes[] = {"char", "short", "int", "longlong", "long", "float", "double"};
    if (is_toolkit_number(name))
        return true;
    name += *name == 'u';
    for (size_t i = 0; i < CK_COUNT(lanes); i++)
        if (ck_starts_with(name, lanes[i]))
            return ck_strings_have(CK_STRINGS("1", "2", "3", "4", "4_16a", "4_32a"), name + strlen(lanes[i]));
    return false;
}

/* "float const* const*" is the base "float", which is const, under the pointers "*const *". In
 * "float (* const*) [4]" and "float (*)(int)", the part from the parenthesis on is the declarator and suffix.
 */
struct type_parts {
    const char *base;
    const char *qualifiers; /* of the base */
    const char *pointers;
    const char *declarator; /* "*const *"; "" if there is none */
    const char *suffix;     /* " [4]" or "(int)" */
    bool points_to_const;
};

static const char *qualifiers_between(const char *type, const char *unqualified)
{
    const char *qualifiers = type + strlen(unqualified);
    if (strstr(qualifiers, "volatile"))
        return strstr(qualifiers, "const") ? "const volatile " : "volatile ";
    return strstr(qualifiers, "const") ? "const " : "";
}

static struct type_parts split_pointers(struct ck_arena *arena, const char *type)
{
    struct type_parts parts = {ck_type_unqualified(arena, type), "", "", "", "", false};
    while (ck_ends_with(parts.base, "*") || ck_ends_with(parts.base, "&")) {
        const bool is_outermost = !*parts.pointers;
        const size_t sign = ck_ends_with(parts.base, "&&") ? 2 : 1;
        const char *target = ck_copy(arena, parts.base, strlen(parts.base) - sign);
        parts.pointers = ck_format(arena, "*%s%s", parts.qualifiers, parts.pointers);
        parts.base = ck_type_unqualified(arena, target);
        parts.qualifiers = qualifiers_between(target, parts.base);
        if (is_outermost)
            parts.points_to_const = ck_starts_with(parts.qualifiers, "const");
    }
    return parts;
}

/* The parenthesis of "(*" or "(&" outside any template arguments; else NULL. */
static const char *find_declarator(const char *type)
{
    size_t angles = 0;
    for (const char *at = type; *at; at++) {
        angles += *at == '<';
        angles -= *at == '>' && angles > 0;
        if (angles == 0 && at[0] == '(' && (at[1] == '*' || at[1] == '&'))
            return at;
    }
    return NULL;
}

/* Whatever it cannot take apart is left as the base, for which the host has no name. */
static struct type_parts split_type(struct ck_arena *arena, const char *type)
{
    const char *open = find_declarator(type);
    const char *close = open ? open + 1 + strspn(open + 1, "*& const") : "";
    if (*close != ')' || open == type)
        return split_pointers(arena, type);
    /* An array's elements are read as the target of a pointer, which keeps their qualifiers. */
    const int length = (int)(open - type) - (open[-1] == ' ');
    struct type_parts parts = split_pointers(arena, ck_format(arena, "%.*s*", length, type));
    parts.pointers = ck_copy(arena, parts.pointers, strlen(parts.pointers) - 1);
    const struct type_parts inner =
        split_pointers(arena, ck_copy(arena, open + 1, (size_t)(close - open - 1)));
    parts.declarator = inner.pointers;
    parts.suffix = close + 1;
    if (strcmp(inner.pointers, "*") != 0)
        parts.points_to_const = inner.points_to_const;
    return parts;
}

static bool is_function(struct type_parts parts)
{
    return *parts.suffix == '(';
}

/* No header declares these, and not every host's compiler has them. */
static bool is_extension(const char *name)
{
    return ck_strings_have(
        CK_STRINGS("__int128", "unsigned __int128", "__float128", "_Float16", "__bf16", "long double"), name);
}

const char *type_named_by(struct ck_arena *arena, const struct ck_parameter *parameter)
{
    if (!parameter->type)
        return NULL;
    const struct type_parts parts = split_type(arena, parameter->type);
    return builtin_spelling(parts.base, false) || is_extension(parts.base) || is_function(parts) ? NULL
                                                                                                 : parts.base;
}

/* "const float *", for all but the declarator; NULL if the host has no name for the base. */
static const char *spell_left(struct ck_arena *arena, struct type_parts parts, host_declarations declared,
                              bool is_target)
{
    const struct host_declaration *declaration = host_declaration_named(declared, parts.base);
    const char *base = declaration ? declaration->spelling : builtin_spelling(parts.base, is_target);
    return base ? ck_format(arena, "%s%s %s", parts.qualifiers, base, parts.pointers) : NULL;
}

/* "(int32_t, float *)"; NULL if the host has no name for one of them. */
static const char *spell_parameters(struct ck_arena *arena, const char *list, host_declarations declared)
{
    ck_strings types = ck_parameter_types(arena, list);
    for (size_t i = 0; i < types.count; i++) {
        const struct type_parts parts = split_type(arena, types.items[i]);
        const char *spelling = spell_left(arena, parts, declared, true);
        if (!spelling || *parts.declarator)
            return NULL;
        types.items[i] = ck_copy(arena, spelling, strlen(spelling) - ck_ends_with(spelling, " "));
    }
    return ck_ends_with(list, ")")
               ? ck_format(arena, "(%s)", types.count ? ck_strings_join(arena, types, ", ") : "void")
               : NULL;
}

static struct host_type spell(struct ck_arena *arena, struct type_parts parts, host_declarations declared)
{
    struct host_type host = {.before =
                                 spell_left(arena, parts, declared, *parts.pointers || *parts.declarator),
                             .after = "",
                             .points_to_const = parts.points_to_const,
                             .declaration = host_declaration_named(declared, parts.base)};
    if (!*parts.declarator && strlen(parts.pointers) <= 1 && builtin_spelling(parts.base, false))
        host.builtin = parts.base;
    if (!host.before || !*parts.declarator)
        return host;
    const char *suffix = is_function(parts) ? spell_parameters(arena, parts.suffix, declared)
                                            : parts.suffix + strspn(parts.suffix, " ");
    const bool is_plain = suffix && (is_function(parts) || !suffix[strspn(suffix, "[]0123456789")]);
    host.before = is_plain ? ck_format(arena, "%s(%s", host.before, parts.declarator) : NULL;
    host.after = is_plain ? ck_format(arena, ")%s", suffix) : "";
    return host;
}

/* Without its scopes and template arguments, and marked as such. */
static const char *loose_name(struct ck_arena *arena, const char *name)
{
    struct ck_text text = ck_text(arena);
    size_t depth = 0;
    for (const char *at = name + ck_starts_with(name, LOOSE_MARK); *at; at++) {
        depth += *at == '<' || *at == '(';
        if (depth == 0 && *at == ':')
            text = ck_text(arena);
        else if (depth == 0)
            ck_append(&text, at, 1);
        depth -= depth > 0 && (*at == '>' || *at == ')');
    }
    return ck_format(arena, LOOSE_MARK "%s", ck_text_bytes(&text).data);
}

/* The name of a value's type, or of a pointer's target; NULL where a host's compiler would print another. */
static const char *name_to_match(struct ck_arena *arena, struct type_parts parts)
{
    enum {
        LONGEST_EXACT_NAME = 1000 /* which the host's compiler reads in a constant expression */
    };
    const char *base = ck_without_hidden_scopes(arena, ck_without_abi_tags(arena, parts.base));
    if (!*base || is_function(parts) || ck_starts_with(base, "decltype") || strstr(base, " _") ||
        base[strspn(base, CK_NAME_CHARACTERS "$:<>()[]*&-, ")] || strchr("])", base[strlen(base) - 1]))
        return is_extension(base) && !*parts.pointers ? base : NULL;
    const int stars = (int)strlen(parts.pointers) - (*parts.pointers && !*parts.declarator);
    const char *name =
        ck_format(arena, "%s%s%.*s%s", base, stars > 0 && strstr(parts.qualifiers, "const") ? " const" : "",
                  stars, parts.pointers, parts.suffix);
    if (strchr(parts.declarator + (*parts.declarator != '\0'), '*'))
        return NULL;
    /* The compilers differ in how they spell an address among a template's arguments. */
    return strchr(base, '&') || strlen(name) > LONGEST_EXACT_NAME ? loose_name(arena, name) : name;
}

static const char *untyped_pointer(bool to_const)
{
    return to_const ? "const void *" : "void *";
}

struct host_type host_type_of(struct ck_arena *arena, const struct ck_kernel *kernel, size_t parameter,
                              host_declarations declared)
{
    const struct ck_parameter *facts = &kernel->layout.items[parameter];
    const char *type = facts->type ? facts->type : "";
    const bool is_to_member = ck_ends_with(type, "::*");
    const struct type_parts parts =
        is_to_member ? (struct type_parts){type, "", "", "", "", false} : split_type(arena, type);
    struct host_type host = spell(arena, parts, declared);
    host.size = facts->size;
    host.is_pointer = facts->is_pointer;
    if (host.before)
        return host;
    host.undeclared = name_to_match(arena, parts);
    const char *builtin = kernel->declared ? kernel->declared[parameter].builtin_type : NULL;
    const char *tag = kernel->declared ? kernel->declared[parameter].struct_tag : NULL;
    host.needs_tag = host.is_pointer && host.undeclared &&
                     (is_toolkit_struct(host.undeclared) || (tag && strcmp(tag, host.undeclared) == 0));
    if (host.needs_tag)
        host.before = ck_format(arena, "%sstruct %s *", parts.qualifiers, host.undeclared);
    else if (host.is_pointer)
        host.before = untyped_pointer(host.points_to_const);
    else if (builtin && !is_function(parts) && builtin_spelling(builtin, false))
        host.builtin = builtin;
    if (host.builtin)
        host.before = ck_format(arena, "%s ", builtin_spelling(builtin, false));
    return host;
}

static bool is_same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

/* Thrust and CUB put the tier in their namespaces, so the tiers of one kernel may name a type differently. */
static const char *common_name(struct ck_arena *arena, struct host_type a, struct host_type b)
{
    const char *first = a.declaration && !a.is_pointer ? a.declaration->name : a.undeclared;
    const char *second = b.declaration && !b.is_pointer ? b.declaration->name : b.undeclared;
    if (!first || !second || a.is_pointer != b.is_pointer || a.size != b.size)
        return NULL;
    if (strcmp(first, second) == 0)
        return first;
    first = loose_name(arena, first);
    return strcmp(first, loose_name(arena, second)) == 0 ? first : NULL;
}

struct host_type host_type_common(struct ck_arena *arena, struct host_type a, struct host_type b)
{
    const char *undeclared = common_name(arena, a, b);
    if (is_same_text(a.before, b.before) && strcmp(a.after, b.after) == 0 && a.size == b.size) {
        a.undeclared = a.declaration ? NULL : undeclared;
        return a;
    }
    struct host_type common = {.after = "",
                               .size = a.size == b.size ? a.size : 0,
                               .is_pointer = a.is_pointer && b.is_pointer,
                               .points_to_const = a.points_to_const && b.points_to_const,
                               .undeclared = undeclared};
    common.before = common.is_pointer ? untyped_pointer(common.points_to_const) : NULL;
    return common;
}
