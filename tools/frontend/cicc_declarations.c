/* The lowered C has a typedef on each line of its own, and defines each kernel thus, among line markers:
 *
 *     __global__ __var_used__ void SYMBOL(
 *     const float *__restrict__ x,  struct P __T0,
 *     _ZN6traits4typeE y){
 *
 * A stub is named __device_stub_MANGLED, with the mangled name that the kernel would have under C++ linkage.
 */
#include "frontend/cicc_declarations.h"

#include "code/declarations.h"
#include "code/demangled.h"
#include "code/instances.h"
#include "report/json.h"
#include "syntax/source.h"

#include <ctype.h>
#include <string.h>

#define KERNEL_MARK "__global__ __var_used__ "
#define STUB_PREFIX "__device_stub_"

struct reader {
    struct ck_arena *arena;
    json_t *typedefs; /* the type that each stands for */
    json_t *symbols;  /* of the kernels */
    json_t *struct_tags;
    struct ck_text out;
};

/* The tokens of a typedef or of a parameter, without line markers. It stops at the sign that ends them. */
static ck_strings take_declaration(struct ck_arena *arena, struct ck_source_lexer *lexer)
{
    ck_strings tokens = {0};
    for (int depth = 0; !strchr(depth > 0 ? ";{" : ";{,)", *lexer->token.text); ck_source_advance(lexer)) {
        depth += ck_span_is(lexer->token, "(") - ck_span_is(lexer->token, ")");
        if (ck_span_is(lexer->token, "#"))
            lexer->token.length = strcspn(lexer->token.text, "\n");
        else
            ck_strings_add(arena, &tokens, ck_copy(arena, lexer->token.text, lexer->token.length));
    }
    return tokens;
}

static bool is_builtin_word(const char *word)
{
    return ck_strings_have(
        CK_STRINGS("void", "char", "short", "int", "long", "signed", "unsigned", "float", "double"), word);
}

/* For the tokens of a type, its spelling by the demangler; "" for what is not understood. */
static const char *lowered_type(const struct reader *reader, ck_strings tokens)
{
    struct ck_arena *arena = reader->arena;
    ck_strings base = {0};
    struct ck_text rest = ck_text(arena);
    for (size_t i = 0; i < tokens.count; i++) {
        const char *token = tokens.items[i];
        if (strcmp(token, "*") == 0) {
            ck_print(&rest, "*");
        } else if (strcmp(token, "const") == 0 || strcmp(token, "volatile") == 0) {
            ck_print(&rest, " %s", token);
        } else if (ck_strings_have(CK_STRINGS("struct", "union", "enum"), token) && i + 1 < tokens.count) {
            const char *tag = tokens.items[++i];
            tag = ck_is_mangled(tag) ? ck_demangle(arena, tag) : tag;
            if (!*tag)
                return "";
            ck_strings_add(arena, &base, tag);
        } else if (is_builtin_word(token)) {
            ck_strings_add(arena, &base, token);
        } else if (*json_text(reader->typedefs, token)) {
            ck_strings_add(arena, &base, json_text(reader->typedefs, token));
        } else if (strcmp(token, "__restrict__") != 0) {
            return "";
        }
    }
    const char *name = ck_strings_join(arena, base, " ");
    return ck_format(arena, "%s%s", strcmp(name, "unsigned") == 0 ? "unsigned int" : name,
                     ck_text_bytes(&rest).data);
}

static void read_typedef(struct reader *reader, const char *text)
{
    struct ck_source_lexer lexer = ck_source_lexer(text);
    ck_strings tokens = take_declaration(reader->arena, &lexer);
    if (tokens.count < 2 || !ck_span_is(lexer.token, ";"))
        return;
    tokens.count--;
    const char *name = tokens.items[tokens.count];
    const char *type = strcmp(name, "__nv_bool") == 0 ? "bool" : lowered_type(reader, tokens);
    json_object_set_new_nocheck(reader->typedefs, name, json_string_nocheck(type));
}

/* cicc calls a parameter that has no name __T0, and one of the pack `rest` __1_2_3_rest. */
static const char *source_name(const char *name)
{
    if (!ck_starts_with(name, "__"))
        return name;
    return isdigit((unsigned char)name[2]) ? name + strspn(name, "_0123456789") : "";
}

/* "" unless the source has the tag too. A struct that has only a typedef's name there gets that as its tag.
 */
static const char *struct_tag_of(const struct reader *reader, const char *type)
{
    const char *tag = ck_copy(reader->arena, type, ck_word_at(type).length);
    return json_object_get(reader->struct_tags, tag) && !json_object_get(reader->typedefs, tag) ? tag : "";
}

static void read_struct(struct reader *reader, const char *tag)
{
    json_object_set_new_nocheck(reader->struct_tags, ck_copy(reader->arena, tag, ck_word_at(tag).length),
                                json_true());
}

/* The name is the last word, but for those in `int (*f)(int)` and `struct S __val_param(s)`. */
static void read_parameter(struct reader *reader, ck_strings tokens, struct ck_declaration *declaration)
{
    size_t name = 0;
    while (name + 1 < tokens.count && strcmp(tokens.items[name], "(") != 0)
        name++;
    while (name + 1 < tokens.count && strcmp(tokens.items[name + 1], ")") != 0)
        name++;
    const char *type = lowered_type(reader, (ck_strings){tokens.items, name, 0});
    ck_strings_add(reader->arena, &declaration->names, source_name(tokens.items[name]));
    ck_strings_add(reader->arena, &declaration->types, ck_type_unqualified(reader->arena, type));
    ck_strings_add(reader->arena, &declaration->struct_tags, struct_tag_of(reader, type));
}

/* Whether a template's signature may call this type by a name that depends on the template's arguments, such
 * as T::pointer or traits<T>::index. `instance` is the signature up to its parameters. */
static bool may_be_dependent(struct ck_arena *arena, const char *instance, const char *type)
{
    if (strstr(type, ">::") || strstr(type, "decltype"))
        return true;
    for (const char *scope = type; (scope = strstr(scope, "::")); scope += strlen("::")) {
        const int length = (int)(scope - type);
        if (strstr(instance, ck_format(arena, "%.*s,", length, type)) ||
            strstr(instance, ck_format(arena, "%.*s>", length, type)))
            return true;
    }
    return false;
}

/* The symbol and the stubs tell the other types better, since the lowered C has no references, and has an
 * integer for each scoped enum. */
static void keep_dependent_types(struct ck_arena *arena, struct ck_declaration *declaration)
{
    const char *signature = ck_demangle_kernel(arena, declaration->symbol);
    if (!*signature && ck_is_mangled(declaration->symbol))
        return;
    const char *instance = ck_copy(arena, signature, ck_length_before_parameters(signature));
    const ck_strings spelt = ck_parameter_types(arena, signature);
    if (!ck_ends_with(instance, ">") || spelt.count != declaration->types.count)
        declaration->types.count = 0;
    for (size_t i = 0; i < declaration->types.count; i++)
        if (!may_be_dependent(arena, instance, spelt.items[i]))
            declaration->types.items[i] = "";
}

/* `symbol` is followed by the parameter list. */
static void read_kernel(struct reader *reader, const char *symbol)
{
    struct ck_arena *arena = reader->arena;
    const size_t length = ck_word_at(symbol).length;
    if (symbol[length] != '(')
        return;
    struct ck_declaration declaration = {.symbol = ck_copy(arena, symbol, length)};
    struct ck_source_lexer lexer = ck_source_lexer(symbol + length);
    do {
        ck_source_advance(&lexer);
        const ck_strings tokens = take_declaration(arena, &lexer);
        if (tokens.count > 1)
            read_parameter(reader, tokens, &declaration);
    } while (ck_span_is(lexer.token, ","));
    keep_dependent_types(arena, &declaration);
    json_object_set_new_nocheck(reader->symbols, declaration.symbol, json_true());
    ck_declaration_print(&reader->out, &declaration);
}

static void read_device_code(struct reader *reader, const char *text)
{
    for (const char *end; *text; text = *end ? end + 1 : end) {
        end = strchrnul(text, '\n');
        const char *mark = memmem(text, (size_t)(end - text), KERNEL_MARK, strlen(KERNEL_MARK));
        const char *result = mark ? memmem(mark, (size_t)(end - mark), " void ", strlen(" void ")) : NULL;
        if (ck_starts_with(text, "typedef "))
            read_typedef(reader, text + strlen("typedef "));
        else if (ck_starts_with(text, "struct "))
            read_struct(reader, text + strlen("struct "));
        else if (result && end[-1] != ';')
            read_kernel(reader, result + strlen(" void "));
    }
}

/* The instances' variables are defined as "... VARIABLE ... = SYMBOL;" or "... VARIABLE = {SYMBOL,SYMBOL};".
 * An instance whose kernel this source defines gets a declaration, under CK_INSTANCE_PREFIX and its name. */
static void read_instances(struct reader *reader, const char *text)
{
    struct ck_arena *arena = reader->arena;
    while ((text = strstr(text, CK_INSTANCE_PREFIX))) {
        const ck_strings names =
            ck_instances_in_variable(arena, ck_copy(arena, text, ck_word_at(text).length));
        text += strcspn(text, "=;");
        for (size_t i = 0; i < names.count && (*text == '=' || *text == ','); i++) {
            text += strspn(text, "=, {\n");
            const char *symbol = ck_copy(arena, text, ck_word_at(text).length);
            const struct ck_declaration instance = {ck_format(arena, CK_INSTANCE_PREFIX "%s", names.items[i]),
                                                    .names = CK_STRINGS(symbol)};
            if (json_object_get(reader->symbols, symbol))
                ck_declaration_print(&reader->out, &instance);
            text += strlen(symbol);
        }
    }
}

/* A stub whose mangled name is no kernel's symbol belongs to a kernel with C linkage, and tells its types. */
static void read_stubs(struct reader *reader, const char *text)
{
    struct ck_arena *arena = reader->arena;
    while ((text = strstr(text, STUB_PREFIX "_Z"))) {
        text += strlen(STUB_PREFIX);
        const char *mangled = ck_copy(arena, text, ck_word_at(text).length);
        if (json_object_get(reader->symbols, mangled))
            continue;
        json_object_set_new(reader->symbols, mangled, json_true());
        const char *signature = ck_demangle(arena, mangled);
        const char *name = ck_copy(arena, signature, ck_length_before_parameters(signature));
        const char *symbol = ck_without_scopes(name);
        if (json_object_get(reader->symbols, symbol))
            ck_declaration_print(&reader->out, &(struct ck_declaration){
                                                   symbol, .types = ck_parameter_types(arena, signature)});
    }
}

const char *cicc_declarations(struct ck_arena *arena, const char *device_code, const char *stubs)
{
    struct reader reader = {arena, json_owned(arena, json_object()), json_owned(arena, json_object()),
                            json_owned(arena, json_object()), ck_text(arena)};
    read_device_code(&reader, device_code);
    read_instances(&reader, device_code);
    read_stubs(&reader, stubs);
    return ck_text_bytes(&reader.out).data;
}
