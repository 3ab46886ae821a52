#include "code/demangled.h"

#include <string.h>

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
