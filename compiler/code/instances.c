#include "code/instances.h"

#include "code/demangled.h"
#include "table/signature.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

bool ck_instance_valid(const struct ck_instance *instance)
{
    if (!ck_is_identifier(instance->name))
        return ck_error("\"instantiate\" has the name \"%s\", which is not a C identifier", instance->name);
    const char *expression = instance->expression;
    if (!*expression || strpbrk(expression, ";#\\\r\n") || strstr(expression, "//") ||
        strstr(expression, "/*"))
        return ck_error("\"instantiate\" must give \"%s\" one kernel, such as gemm::tile<__half, 64>",
                        instance->name);
    return true;
}

/* The length of what comes before a last pair of parentheses; 0 if the expression does not end in one. */
static int length_of_name(struct ck_arena *arena, const char *expression)
{
    const char *end = strrchr(expression, ')');
    if (!end || end[1 + strspn(end + 1, " \t")] != '\0')
        return 0;
    return (int)ck_length_before_parameters(ck_copy(arena, expression, (size_t)(end + 1 - expression)));
}

static void print_instance(struct ck_text *text, const struct ck_instance *instance)
{
    const char *value = instance->expression;
    if (instance->is_overload) {
        const int length = length_of_name(text->owner, value);
        value = ck_format(text->owner, "static_cast<void (*)%s>(%.*s)", value + length, length, value);
    }
    ck_print(text,
             "\n#line 1 \"" CK_INSTANCE_PLACE "%s%s\"\n"
             "extern \"C\" { __device__ auto " CK_INSTANCE_PREFIX "%s = %s; }\n",
             instance->name, instance->is_overload ? ", as an overload" : "", instance->name, value);
}

struct ck_bytes ck_instances_source(struct ck_arena *arena, ck_instances instances)
{
    struct ck_text text = ck_text(arena);
    CK_EACH (const struct ck_instance, instance, instances)
        print_instance(&text, instance);
    return ck_text_bytes(&text);
}

bool ck_instances_mark_overloads(struct ck_arena *arena, const char *log, ck_instances *instances)
{
    ck_instances marked = {0};
    bool found = false;
    CK_EACH (const struct ck_instance, instance, *instances) {
        const bool is_new = !instance->is_overload && length_of_name(arena, instance->expression) > 0 &&
                            strstr(log, ck_format(arena, CK_INSTANCE_PLACE "%s(1): error", instance->name));
        CK_PUSH(arena, marked) =
            (struct ck_instance){instance->name, instance->expression, instance->is_overload || is_new};
        found |= is_new;
    }
    *instances = marked;
    return found;
}

bool ck_instances_name_symbols(struct ck_arena *arena, ck_instances instances, ck_kernels *kernels)
{
    const size_t count = kernels->count;
    CK_SORT(*kernels, ck_kernel_compare_symbols);
    CK_EACH (const struct ck_instance, instance, instances) {
        struct ck_kernel named = {.symbol = instance->expression};
        struct ck_kernel *found =
            count ? bsearch(&named, kernels->items, count, sizeof named, ck_kernel_compare_symbols) : NULL;
        if (!found || !*instance->name)
            return ck_error("\"instantiate\" gives \"%s\" something that is not a kernel", instance->name);
        named = *found;
        named.name = instance->name;
        if (strcmp(found->name, found->symbol) == 0 && ck_is_mangled(found->symbol))
            *found = named;
        else if (strcmp(found->name, named.name) != 0)
            CK_PUSH(arena, *kernels) = named;
    }
    return true;
}

static const char *without_spaces(struct ck_arena *arena, const char *text)
{
    char *const copy = ck_alloc(arena, strlen(text) + 1, 1);
    for (char *end = copy; *text; text++)
        if (!isspace((unsigned char)*text))
            *end++ = *text;
    return copy;
}

static ck_strings signatures_of(struct ck_arena *arena, ck_kernels kernels)
{
    ck_strings signatures = {0};
    CK_EACH (const struct ck_kernel, kernel, kernels)
        ck_strings_add(arena, &signatures, ck_demangle_kernel(arena, kernel->symbol));
    return signatures;
}

/* The symbols of the kernels that fit this name best, as a lookup would rank them. */
static ck_strings symbols_named(struct ck_arena *arena, ck_kernels kernels, ck_strings signatures,
                                const char *name)
{
    ck_strings symbols = {0};
    enum ck_match best = CK_MATCH_NONE;
    for (size_t i = 0; i < signatures.count; i++) {
        const char *symbol = kernels.items[i].symbol;
        const enum ck_match match =
            strcmp(symbol, name) == 0 ? CK_MATCH_WHOLE : ck_signature_match(signatures.items[i], name);
        if (match > best) {
            best = match;
            symbols.count = 0;
        }
        if (match == best && match != CK_MATCH_NONE)
            ck_strings_add(arena, &symbols, symbol);
    }
    ck_strings_sort(&symbols);
    return symbols;
}

bool ck_instances_name_entries(struct ck_arena *arena, ck_instances instances, ck_kernels *kernels)
{
    const ck_strings signatures = signatures_of(arena, *kernels);
    ck_instances by_symbol = {0};
    CK_EACH (const struct ck_instance, instance, instances) {
        const ck_strings symbols = symbols_named(arena, *kernels, signatures, instance->expression);
        if (symbols.count != 1)
            return ck_error("\"instantiate\" gives \"%s\" the entry %s, and there %s: write its symbol, or "
                            "its signature as cukiln list prints it",
                            instance->name, instance->expression,
                            symbols.count ? "are several of that name" : "is none of that name");
        CK_PUSH(arena, by_symbol) = (struct ck_instance){instance->name, .expression = symbols.items[0]};
    }
    return ck_instances_name_symbols(arena, by_symbol, kernels);
}

static const struct ck_kernel *kernel_named(ck_kernels kernels, const char *name)
{
    CK_EACH (const struct ck_kernel, kernel, kernels)
        if (strcmp(kernel->name, name) == 0)
            return kernel;
    return NULL;
}

/* A table's names are ASCII. */
static bool is_ascii(const char *text)
{
    for (; *text; text++)
        if (*text < ' ' || *text > '~')
            return false;
    return true;
}

void ck_instances_add_expressions(struct ck_arena *arena, ck_instances instances, ck_kernels *kernels)
{
    const ck_strings signatures = instances.count ? signatures_of(arena, *kernels) : (ck_strings){0};
    CK_EACH (const struct ck_instance, instance, instances) {
        const char *expression = without_spaces(arena, instance->expression);
        const struct ck_kernel *kernel = kernel_named(*kernels, instance->name);
        if (!kernel || !is_ascii(expression) || kernel_named(*kernels, expression))
            continue;
        const ck_strings found = symbols_named(arena, *kernels, signatures, instance->expression);
        if (found.count == 1 && strcmp(found.items[0], kernel->symbol) == 0)
            continue;
        struct ck_kernel added = *kernel;
        added.name = expression;
        added.is_expression = true;
        CK_PUSH(arena, *kernels) = added;
    }
}
