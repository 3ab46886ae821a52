#include "emit/host_types.h"

#include "code/declarations.h"
#include "code/demangled.h"

#include <string.h>

#define FUNCTION_POINTER " (*)"

/* The device has Linux's sizes, whatever the host has. */
static const char *const builtin_types[][2] = {
    {"void", "void"},
    {"bool", "bool"},
    {"float", "float"},
    {"double", "double"},
    {"char", "char"},
    {"char8_t", "uint8_t"},
    {"char16_t", "uint16_t"},
    {"char32_t", "uint32_t"},
    {"wchar_t", "int32_t"},
    {"signed char", "int8_t"},
    {"short", "int16_t"},
    {"int", "int32_t"},
    {"long", "int64_t"},
    {"long long", "int64_t"},
    {"unsigned char", "uint8_t"},
    {"unsigned short", "uint16_t"},
    {"unsigned int", "uint32_t"},
    {"unsigned long", "uint64_t"},
    {"unsigned long long", "uint64_t"},
};

static const char *builtin_spelling(const char *name)
{
    for (size_t i = 0; i < CK_COUNT(builtin_types); i++)
        if (strcmp(builtin_types[i][0], name) == 0)
            return builtin_types[i][1];
    return NULL;
}

/* "float const* const*" is the base "float", which is const, under the pointers "*const *". */
struct type_parts {
    const char *base;
    const char *qualifiers; /* of the base */
    const char *pointers;
    bool points_to_const;
};

static const char *qualifiers_between(const char *type, const char *unqualified)
{
    const char *qualifiers = type + strlen(unqualified);
    if (strstr(qualifiers, "volatile"))
        return strstr(qualifiers, "const") ? "const volatile " : "volatile ";
    return strstr(qualifiers, "const") ? "const " : "";
}

static struct type_parts split_type(struct ck_arena *arena, const char *type)
{
    struct type_parts parts = {ck_type_unqualified(arena, type), "", "", false};
    while (ck_ends_with(parts.base, "*") || ck_ends_with(parts.base, "&")) {
        const bool is_outermost = !*parts.pointers;
        const char *target = ck_copy(arena, parts.base, strlen(parts.base) - 1);
        parts.pointers = ck_format(arena, "*%s%s", parts.qualifiers, parts.pointers);
        parts.base = ck_type_unqualified(arena, target);
        parts.qualifiers = qualifiers_between(target, parts.base);
        if (is_outermost)
            parts.points_to_const = ck_starts_with(parts.qualifiers, "const");
    }
    return parts;
}

/* No header declares these, and not every host's compiler has them. */
static bool is_extension(const char *name)
{
    return ck_strings_have(
        CK_STRINGS("__int128", "unsigned __int128", "__float128", "_Float16", "__bf16", "long double"), name);
}

const char *type_named_by(struct ck_arena *arena, const struct ck_parameter *parameter)
{
    const char *base = parameter->type ? split_type(arena, parameter->type).base : NULL;
    return base && !builtin_spelling(base) && !is_extension(base) ? base : NULL;
}

/* Leaves `before` NULL if the host has no name for the base. */
static struct host_type spell(struct ck_arena *arena, const char *type, const json_t *declared)
{
    const struct type_parts parts = split_type(arena, type);
    const char *builtin = builtin_spelling(parts.base);
    const char *base = builtin ? builtin : json_text(declared, parts.base);
    return (struct host_type){
        .before = *base ? ck_format(arena, "%s%s %s", parts.qualifiers, base, parts.pointers) : NULL,
        .after = "",
        .points_to_const = parts.points_to_const,
        .is_from_header = *base && !builtin && !*parts.pointers,
    };
}

static struct host_type spell_function_pointer(struct ck_arena *arena, const char *type,
                                               const json_t *declared)
{
    const struct host_type unknown = {.after = ""};
    const char *mark = strstr(type, FUNCTION_POINTER);
    const char *result =
        mark ? spell(arena, ck_copy(arena, type, (size_t)(mark - type)), declared).before : NULL;
    if (!result || !ck_ends_with(type, ")"))
        return unknown;
    ck_strings parameters = ck_parameter_types(arena, type);
    for (size_t i = 0; i < parameters.count; i++) {
        const char *spelling = spell(arena, parameters.items[i], declared).before;
        if (!spelling)
            return unknown;
        parameters.items[i] = ck_copy(arena, spelling, strlen(spelling) - ck_ends_with(spelling, " "));
    }
    const char *list = parameters.count ? ck_strings_join(arena, parameters, ", ") : "void";
    return (struct host_type){ck_format(arena, "%s(*", result), .after = ck_format(arena, ")(%s)", list)};
}

static const char *untyped_pointer(bool to_const)
{
    return to_const ? "const void *" : "void *";
}

struct host_type host_type_of(struct ck_arena *arena, const struct ck_kernel *kernel, size_t parameter,
                              const json_t *declared)
{
    const struct ck_parameter *facts = &kernel->layout.items[parameter];
    const char *type = facts->type ? facts->type : "";
    const char *builtin = kernel->declared ? kernel->declared[parameter].builtin_type : NULL;
    const bool is_function = ck_type_is_function_pointer(type);
    struct host_type host =
        is_function ? spell_function_pointer(arena, type, declared) : spell(arena, type, declared);
    const bool to_const = host.points_to_const || (strstr(type, " const (*) [") != NULL);

    /* PTX calls most pointers integers, and none const. */
    if (!host.before && builtin && !is_function &&
        ck_type_is_data_pointer(arena, builtin) == facts->is_pointer && strcmp(builtin, "void*") != 0)
        host = spell(arena, builtin, NULL);
    host.points_to_const |= to_const;
    if (!host.before && facts->is_pointer)
        host.before = untyped_pointer(host.points_to_const);
    host.size = facts->size;
    host.is_pointer = facts->is_pointer;
    return host;
}

struct host_type host_type_common(struct host_type a, struct host_type b)
{
    if (a.before && b.before && strcmp(a.before, b.before) == 0 && strcmp(a.after, b.after) == 0 &&
        a.size == b.size)
        return a;
    struct host_type common = {.after = "",
                               .size = a.size == b.size ? a.size : 0,
                               .is_pointer = a.is_pointer && b.is_pointer,
                               .points_to_const = a.points_to_const && b.points_to_const};
    common.before = common.is_pointer ? untyped_pointer(common.points_to_const) : NULL;
    return common;
}
