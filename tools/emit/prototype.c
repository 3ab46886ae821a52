#include "emit/prototype.h"

#include "code/declarations.h"
#include "syntax/source.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

/* The keywords of C and C++, and then the names that a typed function uses. */
static const char reserved_words[] =
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char16_t char32_t char8_t "
    "class co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue "
    "contract_assert decltype default defined delete do double dynamic_cast else enum explicit export extern "
    "false float for friend goto if inline int long mutable namespace new noexcept not not_eq nullptr "
    "operator or or_eq private protected public register reinterpret_cast requires restrict return short "
    "signed sizeof static static_assert static_cast struct switch template this thread_local throw true try "
    "typedef typeid typename typeof typeof_unqual union unsigned using virtual void volatile wchar_t while "
    "xor xor_eq NULL arguments config kernel runtime size_t";

bool prototype_of(struct ck_arena *arena, ck_kernels kernels, host_declarations declared,
                  prototype *parameters)
{
    const struct ck_kernel *first = kernels.items;
    *parameters = (prototype){0};
    for (size_t i = 0; i < first->layout.count; i++)
        CK_PUSH(arena, *parameters) =
            (struct prototype_parameter){host_type_of(arena, first, i, declared),
                                         .name = first->declared ? first->declared[i].name : NULL};
    for (const struct ck_kernel *other = first + 1; other < kernels.items + kernels.count; other++) {
        if (other->layout.count != parameters->count)
            return false;
        for (size_t i = 0; i < parameters->count; i++)
            parameters->items[i].type =
                host_type_common(arena, parameters->items[i].type, host_type_of(arena, other, i, declared));
    }
    return true;
}

/* The compiler's message about a wrong argument shows this identifier, so it has the type's name in it. */
static const char *name_constant(struct ck_arena *arena, struct type_names *names, const char *type)
{
    enum {
        LONGEST_HINT = 40
    };
    if (!json_object_get(names->constants, type)) {
        struct ck_text constant = ck_text(arena);
        ck_print(&constant, "cukiln_%s_type%zu", names->table, json_object_size(names->constants) + 1);
        const size_t start = constant.size;
        for (const char *at = type; *at && constant.size < start + LONGEST_HINT; at++)
            if (isalnum((unsigned char)*at))
                ck_print(&constant, at == type || !isalnum((unsigned char)at[-1]) ? "_%c" : "%c", *at);
        json_object_set_new(names->constants, type, json_string(constant.data));
    }
    names->needs_wrappers = true;
    return json_text(names->constants, type);
}

static void spell_by_name(struct ck_arena *arena, struct type_names *names,
                          struct prototype_parameter *parameter)
{
    struct host_type *type = &parameter->type;
    const char *constant = name_constant(arena, names, type->undeclared);
    parameter->passing = type->is_pointer ? PASS_VALUE : PASS_ARGUMENT;
    if (type->is_pointer) {
        type->before =
            ck_format(arena, "cukiln_pointer_to%s<%s> ", type->points_to_const ? "_const" : "", constant);
    } else if (is_toolkit_number(type->undeclared)) {
        type->before =
            ck_format(arena, "cukiln_number<%s, %s, %zu> ", type->undeclared, constant, type->size);
        ck_strings_add(arena, &names->structs[LANGUAGE_CXX], type->undeclared);
    } else {
        type->before = ck_format(arena, "cukiln_value_of<%s, %zu> ", constant, type->size);
    }
}

void prototype_spell(struct ck_arena *arena, enum language language, struct type_names *names,
                     prototype parameters)
{
    CK_EACH (struct prototype_parameter, parameter, parameters) {
        struct host_type *type = &parameter->type;
        if (language == LANGUAGE_CXX && type->undeclared) {
            spell_by_name(arena, names, parameter);
        } else if (!type->before) {
            type->before = ck_format(arena, "CUKILN_BYTES(%zu) ", type->size);
            parameter->passing = PASS_ARGUMENT;
        } else if (type->needs_tag && type->undeclared) {
            ck_strings_add(arena, &names->structs[LANGUAGE_C], type->undeclared);
        } else if (type->declaration && type->declaration->is_empty_in_c && type->size == 1) {
            parameter->passing = PASS_ZERO;
        }
    }
}

prototype prototype_for_any(struct ck_arena *arena, const prototype *members, size_t count,
                            struct type_names *names)
{
    prototype any = {0};
    for (size_t i = 0; i < members->count; i++) {
        struct prototype_parameter parameter = members->items[i];
        ck_strings types = {0};
        for (size_t member = 0; member < count; member++) {
            const struct host_type *own = &members[member].items[i].type;
            const int length = (int)strlen(own->before) - ck_ends_with(own->before, " ");
            const char *type = ck_format(arena, "%.*s%s", length, own->before, own->after);
            size_t place = 0;
            while (place < types.count && strcmp(types.items[place], type) != 0)
                place++;
            if (place == types.count)
                ck_strings_add(arena, &types, type);
            ck_strings_add(arena, &parameter.places, ck_format(arena, "%zu", place));
        }
        if (types.count > 1) {
            const char *list = ck_strings_join(arena, types, ", ");
            parameter.type = (struct host_type){ck_format(arena, "cukiln_one_of<%s> ", list), .after = ""};
            parameter.passing = PASS_ONE_OF;
            names->needs_wrappers = true;
        }
        CK_PUSH(arena, any) = parameter;
    }
    return any;
}

void type_names_print(struct ck_text *text, struct type_names *names)
{
    if (names->needs_wrappers) {
        ck_print(text, "\n#ifdef __cplusplus\n#include <cukiln/launch_types.h>\n");
        const char *type;
        const json_t *constant;
        json_object_foreach (names->constants, type, constant)
            ck_print(text, "static constexpr char %s[] = \"%s\";\n", json_string_value(constant), type);
        ck_print(text, "#endif\n");
    }
    for (enum language language = 0; language < LANGUAGE_COUNT; language++) {
        ck_strings_sort(&names->structs[language]);
        if (names->structs[language].count > 0)
            ck_print(text, "\n#%s __cplusplus\nstruct %s;\n#endif\n",
                     language == LANGUAGE_C ? "ifndef" : "ifdef",
                     ck_strings_join(text->owner, names->structs[language], ";\nstruct "));
    }
}

static bool has_word(const char *text, const char *word)
{
    for (const char *at = text; (at = strstr(at, word)); at++)
        if ((at == text || !ck_is_word_character(at[-1])) && !ck_is_word_character(at[strlen(word)]))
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
        if (has_word(other->type.before, name) || has_word(other->type.after, name))
            return false;
    }
    return !has_word(reserved_words, name);
}

const char *parameter_name_or_default(struct ck_arena *arena, const char *name, size_t position)
{
    const bool is_usable = name && ck_is_identifier(name) &&
                           strncasecmp(name, "cukiln", strlen("cukiln")) != 0 &&
                           !(name[0] == '_' && (name[1] == '_' || isupper((unsigned char)name[1])));
    return is_usable ? name : ck_format(arena, "argument%zu", position + 1);
}

void prototype_choose_names(struct ck_arena *arena, const struct table_handles *handles, prototype parameters)
{
    for (size_t i = 0; i < parameters.count; i++) {
        const char *wanted = parameter_name_or_default(arena, parameters.items[i].name, i);
        const char *name = wanted;
        for (size_t attempt = 2; !is_free(parameters, i, name) || handles_define(arena, handles, name);
             attempt++)
            name = ck_format(arena, "%s%zu", wanted, attempt);
        parameters.items[i].name = name;
    }
}

void prototype_print(struct ck_text *text, prototype parameters)
{
    CK_EACH (const struct prototype_parameter, parameter, parameters)
        ck_print(text, ", %s%s%s", parameter->type.before, parameter->name, parameter->type.after);
}
