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

/* For an overload, written scale(float *, int), the length of its name. It is 0 for any other expression,
 * such as a cast, or the call pick(64) of a function that returns a kernel. */
static size_t length_of_overloads_name(const char *expression)
{
    if (!ck_ends_with(expression, ")") || strchr("(&*", *expression) || strstr(expression, "_cast"))
        return 0;
    const size_t length = ck_length_before_parameters(expression);
    const char *first = expression + length + 1;
    first += strspn(first, " ");
    const bool starts_with_type = isalpha((unsigned char)*first) || *first == '_' || *first == ':';
    return starts_with_type && !ck_starts_with(first, "true") && !ck_starts_with(first, "false") ? length : 0;
}

static void print_variable(struct ck_text *text, const char *name, const char *value)
{
    ck_print(text,
             "\n#line 1 \"instantiate %s\"\n"
             "extern \"C\" { __device__ auto " CK_INSTANCE_PREFIX "%s = %s; }\n",
             name, name, value);
}

static void print_instance(struct ck_text *text, const struct ck_instance *instance)
{
    const size_t length = length_of_overloads_name(instance->expression);
    if (length == 0) {
        print_variable(text, instance->name, instance->expression);
        return;
    }
    const char *name = ck_copy(text->owner, instance->expression, length);
    const bool could_be_macro = ck_is_identifier(name);
    if (could_be_macro) {
        ck_print(text, "\n#ifdef %s", name);
        print_variable(text, instance->name, instance->expression);
        ck_print(text, "#else");
    }
    print_variable(
        text, instance->name,
        ck_format(text->owner, "static_cast<void (*)%s>(%s)", instance->expression + length, name));
    if (could_be_macro)
        ck_print(text, "#endif\n");
}

struct ck_bytes ck_instances_source(struct ck_arena *arena, ck_instances instances)
{
    struct ck_text text = ck_text(arena);
    CK_EACH (const struct ck_instance, instance, instances)
        print_instance(&text, instance);
    return ck_text_bytes(&text);
}

static int compare_symbols(const void *a, const void *b)
{
    return strcmp(((const struct ck_kernel *)a)->symbol, ((const struct ck_kernel *)b)->symbol);
}

bool ck_instances_name_symbols(struct ck_arena *arena, ck_instances instances, ck_kernels *kernels)
{
    const size_t count = kernels->count;
    CK_SORT(*kernels, compare_symbols);
    CK_EACH (const struct ck_instance, instance, instances) {
        struct ck_kernel named = {.symbol = instance->expression};
        struct ck_kernel *found =
            count ? bsearch(&named, kernels->items, count, sizeof named, compare_symbols) : NULL;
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
        CK_PUSH(arena, by_symbol) = (struct ck_instance){instance->name, symbols.items[0]};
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
