#include "emit/prototype.h"

#include "code/declarations.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

/* The keywords of C and C++, and then the names that a typed function uses. */
static const char reserved_words[] =
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch char class co_await co_return "
    "co_yield compl concept const const_cast consteval constexpr constinit continue decltype default defined "
    "delete do double dynamic_cast else enum explicit export extern false float for friend goto if inline "
    "int "
    "long mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public "
    "register reinterpret_cast requires restrict return short signed sizeof static static_assert static_cast "
    "struct switch template this thread_local throw true try typedef typeid typename typeof typeof_unqual "
    "union unsigned using virtual void volatile while xor xor_eq "
    "NULL arguments config kernel runtime size_t";

bool prototype_of(struct ck_arena *arena, ck_kernels kernels, const json_t *declared, prototype *parameters)
{
    const struct ck_kernel *first = kernels.items;
    *parameters = (prototype){0};
    for (size_t i = 0; i < first->layout.count; i++)
        CK_PUSH(arena, *parameters) = (struct prototype_parameter){
            host_type_of(arena, first, i, declared), first->declared ? first->declared[i].name : NULL};
    for (const struct ck_kernel *other = first + 1; other < kernels.items + kernels.count; other++) {
        if (other->layout.count != parameters->count)
            return false;
        for (size_t i = 0; i < parameters->count; i++)
            parameters->items[i].type =
                host_type_common(parameters->items[i].type, host_type_of(arena, other, i, declared));
    }
    return true;
}

static bool is_name_character(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

static bool has_word(const char *text, const char *word)
{
    for (const char *at = text; (at = strstr(at, word)); at++)
        if ((at == text || !is_name_character(at[-1])) && !is_name_character(at[strlen(word)]))
            return true;
    return false;
}

/* A parameter's name would hide a type of that name from the parameters after it. */
static bool is_free(prototype parameters, size_t position, const char *name)
{
    for (size_t i = 0; i < parameters.count; i++) {
        const struct prototype_parameter *other = &parameters.items[i];
        if (i < position && strcmp(other->name, name) == 0)
            return false;
        if (other->type.before && (has_word(other->type.before, name) || has_word(other->type.after, name)))
            return false;
    }
    return !has_word(reserved_words, name);
}

static bool is_usable(const char *name)
{
    return name && ck_is_identifier(name) && strncasecmp(name, "cukiln", strlen("cukiln")) != 0 &&
           !(name[0] == '_' && (name[1] == '_' || isupper((unsigned char)name[1])));
}

void prototype_settle_names(struct ck_arena *arena, const struct table_handles *handles, prototype parameters)
{
    for (size_t i = 0; i < parameters.count; i++) {
        const char *wanted = parameters.items[i].name;
        if (!is_usable(wanted))
            wanted = ck_format(arena, "argument%zu", i + 1);
        const char *name = wanted;
        for (size_t attempt = 2; !is_free(parameters, i, name) || handles_define(arena, handles, name);
             attempt++)
            name = ck_format(arena, "%s%zu", wanted, attempt);
        parameters.items[i].name = name;
    }
}

void prototype_print(struct ck_text *text, prototype parameters)
{
    CK_EACH (const struct prototype_parameter, parameter, parameters) {
        if (parameter->type.before)
            ck_print(text, ", %s%s%s", parameter->type.before, parameter->name, parameter->type.after);
        else
            ck_print(text, ", CUKILN_BYTES(%zu) %s", parameter->type.size, parameter->name);
    }
}
