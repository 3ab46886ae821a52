#include "code/instances.h"

#include "code/demangled.h"
#include "table/signature.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_WITH_OWN_VARIABLES = 32,
    GROUP_SIZE = 128
};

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

static const char *address_of(struct ck_arena *arena, const struct ck_instance *instance)
{
    const char *expression = instance->expression;
    if (!instance->is_overload)
        return expression;
    const int length = length_of_name(arena, expression);
    return ck_format(arena, "static_cast<void (*)%s>(%.*s)", expression + length, length, expression);
}

static void print_place(struct ck_text *text, const struct ck_instance *instance)
{
    ck_print(text, "\n#line 1 \"" CK_INSTANCE_PLACE "%s%s\"\n", instance->name,
             instance->is_overload ? ", as an overload" : "");
}

/* Each instance also gets a function of its own type, which is never defined, so that NVRTC can be asked for
 * that. */
static void print_group(struct ck_text *text, ck_instances group)
{
    struct ck_text variable = ck_text(text->owner);
    ck_print(&variable, CK_INSTANCE_PREFIX);
    CK_EACH (const struct ck_instance, instance, group) {
        ck_print(&variable, "%zu%s", strlen(instance->name), instance->name);
        print_place(text, instance);
        ck_print(text, "__device__ decltype(cukiln_signature_of(%s))::type " CK_INSTANCE_PREFIX "%s;\n",
                 address_of(text->owner, instance), instance->name);
    }
    ck_print(text, "struct cukiln_addresses_%s {", group.items->name);
    CK_EACH (const struct ck_instance, instance, group) {
        print_place(text, instance);
        ck_print(text, "decltype(" CK_INSTANCE_PREFIX "%s) *cukiln_%s;", instance->name, instance->name);
    }
    ck_print(text, "};\nextern \"C\" { __device__ cukiln_addresses_%s %s = {", group.items->name,
             variable.data);
    CK_EACH (const struct ck_instance, instance, group) {
        print_place(text, instance);
        ck_print(text, "%s,", address_of(text->owner, instance));
    }
    ck_print(text, "}; }\n");
}

/* The time that ptxas takes grows with the number of variables times the number of kernels, so many instances
 * share a variable. */
struct ck_bytes ck_instances_source(struct ck_arena *arena, ck_instances instances)
{
    struct ck_text text = ck_text(arena);
    if (instances.count <= MOST_WITH_OWN_VARIABLES) {
        CK_EACH (const struct ck_instance, instance, instances) {
            print_place(&text, instance);
            ck_print(&text, "extern \"C\" { __device__ auto " CK_INSTANCE_PREFIX "%s = %s; }\n",
                     instance->name, address_of(arena, instance));
        }
        return ck_text_bytes(&text);
    }
    print_place(&text, instances.items);
    ck_print(&text, "template <class cukiln_t> struct cukiln_signature { typedef cukiln_t type; };\n"
                    "template <class... cukiln_p> __device__ cukiln_signature<void(cukiln_p...)> "
                    "cukiln_signature_of(void (*)(cukiln_p...));\n");
    for (size_t first = 0; first < instances.count; first += GROUP_SIZE) {
        const size_t rest = instances.count - first;
        print_group(&text, (ck_instances){instances.items + first, rest < GROUP_SIZE ? rest : GROUP_SIZE, 0});
    }
    return ck_text_bytes(&text);
}

ck_strings ck_instances_in_variable(struct ck_arena *arena, const char *variable)
{
    const char *at = variable + strlen(CK_INSTANCE_PREFIX);
    ck_strings names = {0};
    if (!isdigit((unsigned char)*at))
        ck_strings_add(arena, &names, at);
    while (isdigit((unsigned char)*at)) {
        char *name;
        const size_t stated = strtoul(at, &name, 10);
        const size_t length = strnlen(name, stated);
        ck_strings_add(arena, &names, ck_copy(arena, name, length));
        at = name + length;
    }
    return names;
}

/* Points `instances` at a copy in which those that the log blames are overloads. True if any is new. */
static bool mark_overloads(struct ck_arena *arena, const char *log, ck_instances *instances)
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

bool ck_instances_compile(struct ck_arena *arena, ck_instances instances, const char **log,
                          bool (*compile)(void *context, struct ck_bytes instances), void *context)
{
    do {
        *log = "";
        if (compile(context, ck_instances_source(arena, instances)))
            return true;
    } while (mark_overloads(arena, *log, &instances));
    return false;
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

/* Kernels, in an order in which the few that a name can fit are found without trying it on all of them. */
struct candidate {
    uint64_t numbers; /* see hash_of_numbers */
    const char *symbol;
    const char *signature;
};

typedef CK_LIST(struct candidate) candidate_list;

static size_t length_without_parameters(const char *name)
{
    return ck_ends_with(name, ")") ? ck_length_before_parameters(name) : strlen(name);
}

/* A hash of the numbers among the template arguments. Two spellings of one instance have the same. */
static uint64_t hash_of_numbers(const char *name)
{
    uint64_t hash = 0;
    const char *end = name + length_without_parameters(name);
    for (const char *at = name; at < end;) {
        const struct ck_span word = {at, strspn(at, CK_NAME_CHARACTERS)};
        if (isdigit((unsigned char)*at) || ck_span_is(word, "true") || ck_span_is(word, "false"))
            hash = hash * 1000003 + 1 + (*at == 't' ? 1 : strtoull(at, NULL, 0));
        at += word.length ? word.length : 1;
    }
    return hash;
}

CK_COMPARE_NUMBER(compare_numbers, struct candidate, numbers)

static candidate_list candidates_of(struct ck_arena *arena, ck_kernels kernels)
{
    candidate_list all = {0};
    CK_EACH (const struct ck_kernel, kernel, kernels) {
        const char *signature = ck_demangle_kernel(arena, kernel->symbol);
        CK_PUSH(arena, all) = (struct candidate){hash_of_numbers(signature), kernel->symbol, signature};
    }
    CK_SORT(all, compare_numbers);
    return all;
}

/* Those with the same numbers as the name, or all of them if it has no template arguments. */
static candidate_list candidates_for(candidate_list all, const char *name)
{
    if (all.count == 0 || !memchr(name, '<', length_without_parameters(name)))
        return all;
    const struct candidate key = {.numbers = hash_of_numbers(name)};
    struct candidate *first = bsearch(&key, all.items, all.count, sizeof key, compare_numbers);
    if (!first)
        return (candidate_list){0};
    while (first > all.items && first[-1].numbers == key.numbers)
        first--;
    size_t count = 1;
    while (first + count < all.items + all.count && first[count].numbers == key.numbers)
        count++;
    return (candidate_list){first, count, 0};
}

/* The symbols of the kernels that fit this name best, as a lookup would rank them. */
static ck_strings symbols_named(struct ck_arena *arena, candidate_list all, const char *name)
{
    const candidate_list candidates = candidates_for(all, name);
    ck_strings symbols = {0};
    enum ck_match best = CK_MATCH_NONE;
    CK_EACH (struct candidate, candidate, candidates) {
        if (strcmp(candidate->symbol, name) == 0)
            return (ck_strings){&candidate->symbol, 1, 0};
        const enum ck_match match =
            ck_is_mangled(name) ? CK_MATCH_NONE : ck_signature_match(candidate->signature, name);
        if (match > best) {
            best = match;
            symbols.count = 0;
        }
        if (match == best && match != CK_MATCH_NONE)
            ck_strings_add(arena, &symbols, candidate->symbol);
    }
    ck_strings_sort(&symbols);
    return symbols;
}

bool ck_instances_name_entries(struct ck_arena *arena, ck_instances instances, ck_kernels *kernels)
{
    const candidate_list candidates = candidates_of(arena, *kernels);
    ck_instances by_symbol = {0};
    CK_EACH (const struct ck_instance, instance, instances) {
        const ck_strings symbols = symbols_named(arena, candidates, instance->expression);
        if (symbols.count != 1)
            return ck_error("\"instantiate\" gives \"%s\" the entry %s, and there %s: write its symbol, or "
                            "its signature as cukiln list prints it",
                            instance->name, instance->expression,
                            symbols.count ? "are several of that name" : "is none of that name");
        CK_PUSH(arena, by_symbol) = (struct ck_instance){instance->name, .expression = symbols.items[0]};
    }
    return ck_instances_name_symbols(arena, by_symbol, kernels);
}

CK_COMPARE_TEXT(compare_names, struct ck_kernel, name)

static const struct ck_kernel *kernel_named(ck_kernels sorted, const char *name)
{
    const struct ck_kernel key = {.name = name};
    return bsearch(&key, sorted.items, sorted.count, sizeof key, compare_names);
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
    if (instances.count == 0 || kernels->count == 0)
        return;
    const candidate_list candidates = candidates_of(arena, *kernels);
    CK_SORT(*kernels, compare_names);
    ck_kernels added = {0};
    CK_EACH (const struct ck_instance, instance, instances) {
        const char *expression = without_spaces(arena, instance->expression);
        const struct ck_kernel *kernel = kernel_named(*kernels, instance->name);
        if (!kernel || !is_ascii(expression) || kernel_named(*kernels, expression))
            continue;
        const ck_strings found = symbols_named(arena, candidates, instance->expression);
        if (found.count == 1 && strcmp(found.items[0], kernel->symbol) == 0)
            continue;
        CK_PUSH(arena, added) = *kernel;
        added.items[added.count - 1].name = expression;
        added.items[added.count - 1].is_expression = true;
    }
    CK_SORT(added, compare_names);
    CK_EACH (const struct ck_kernel, kernel, added)
        if (kernel == added.items || compare_names(kernel - 1, kernel) != 0)
            CK_PUSH(arena, *kernels) = *kernel;
}
