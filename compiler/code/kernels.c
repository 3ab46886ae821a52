#include "code/kernels.h"

#include "code/declarations.h"
#include "code/demangled.h"

#include <string.h>

static int compare_names(const void *left, const void *right)
{
    const struct ck_kernel *a = left;
    const struct ck_kernel *b = right;
    const int order = strcmp(a->name, b->name);
    return order ? order : (a->tiers > b->tiers) - (a->tiers < b->tiers);
}

void ck_kernels_sort(ck_kernels *kernels)
{
    CK_SORT(*kernels, compare_names);
}

bool ck_kernel_is_first_of_its_name(const struct ck_area *area, const struct ck_kernel *kernel)
{
    return !kernel->is_expression && kernel == ck_area_find_kernel(area, kernel->name, UINT64_MAX);
}

ck_kernels ck_kernels_named(const struct ck_area *area, const char *name)
{
    const struct ck_kernel *first = ck_area_find_kernel(area, name, UINT64_MAX);
    if (!first)
        return (ck_kernels){0};
    ck_kernels named = {area->kernels.items + (first - area->kernels.items), 1, 0};
    while (first + named.count < area->kernels.items + area->kernels.count &&
           strcmp(first[named.count].name, name) == 0)
        named.count++;
    return named;
}

/* Thrust and CUB put the tier in their namespaces, so one type may have another scope in each tier. */
static const char *without_scopes(struct ck_arena *arena, const char *type)
{
    struct ck_text text = ck_text(arena);
    for (const char *at = ck_without_hidden_scopes(arena, type); *at;) {
        const size_t word = strspn(at, CK_NAME_CHARACTERS);
        const size_t length = word ? word : 1;
        if (word && ck_starts_with(at + word, "::"))
            at += strlen("::");
        else
            ck_append(&text, at, length);
        at += length;
    }
    return ck_text_bytes(&text).data;
}

static const char *ptx_type(const struct ck_kernel *kernel, size_t parameter)
{
    return kernel->declared ? kernel->declared[parameter].builtin_type : NULL;
}

static bool is_floating(const char *type)
{
    return strcmp(type, "float") == 0 || strcmp(type, "double") == 0;
}

/* PTX alone tells only floats from the rest, since compilers write both a pointer and a long as .u64. */
static bool parameter_types_agree(struct ck_arena *arena, const struct ck_kernel *a,
                                  const struct ck_kernel *b, size_t parameter)
{
    const char *in_a = a->layout.items[parameter].type;
    const char *in_b = b->layout.items[parameter].type;
    if (in_a && in_b)
        return strcmp(in_a, in_b) == 0 ||
               strcmp(without_scopes(arena, in_a), without_scopes(arena, in_b)) == 0;
    in_a = ptx_type(a, parameter);
    in_b = ptx_type(b, parameter);
    return !in_a || !in_b || is_floating(in_a) == is_floating(in_b);
}

bool ck_kernel_types_agree(struct ck_arena *arena, const struct ck_kernel *a, const struct ck_kernel *b)
{
    for (size_t i = 0; i < a->layout.count; i++)
        if (!parameter_types_agree(arena, a, b, i))
            return false;
    return true;
}

const char *ck_kernel_types_text(struct ck_arena *arena, const struct ck_kernel *kernel)
{
    ck_strings types = {0};
    for (size_t i = 0; i < kernel->layout.count; i++) {
        const struct ck_parameter *parameter = &kernel->layout.items[i];
        const char *type = parameter->type ? parameter->type : ptx_type(kernel, i);
        ck_strings_add(arena, &types, type ? type : ck_format(arena, "%u bytes", parameter->size));
    }
    return ck_format(arena, "(%s)", ck_strings_join(arena, types, ", "));
}

/* `a` and `b` are one kernel in different tiers. */
static bool check_same_parameters(struct ck_arena *arena, const struct ck_area *area,
                                  const struct ck_kernel *a, const struct ck_kernel *b)
{
    const bool same_layout = ck_layout_equal(a->layout, b->layout);
    if (same_layout && ck_kernel_types_agree(arena, a, b))
        return true;
    return ck_error(
        "kernel \"%s\" has different parameters in different tiers, so no host code could call both:\n"
        "  tier %s: %s\n  tier %s: %s",
        ck_kernel_title(a), ck_tiers_text(area->tiers, a->tiers).text,
        same_layout ? ck_kernel_types_text(arena, a) : ck_layout_text(arena, a->layout),
        ck_tiers_text(area->tiers, b->tiers).text,
        same_layout ? ck_kernel_types_text(arena, b) : ck_layout_text(arena, b->layout));
}

static int compare_source_names(const void *left, const void *right)
{
    const char *a = ((const struct ck_kernel *)left)->signature;
    const char *b = ((const struct ck_kernel *)right)->signature;
    const size_t length = ck_length_before_parameters(a);
    return length == ck_length_before_parameters(b)  ? strncmp(a, b, length)
           : length < ck_length_before_parameters(b) ? -1
                                                     : 1;
}

/* A handle reaches another tier's symbol only through a name that both have. The symbols differ where a
 * parameter's type is from Thrust or CUB, whose namespaces hold the tier, and may in an anonymous namespace.
 * A template's instance has no handle until "instantiate" names it. */
static void share_name(struct ck_arena *arena, ck_kernels versions)
{
    const struct ck_kernel *first = versions.items;
    const char *stem = ck_copy(arena, first->signature, ck_length_before_parameters(first->signature));
    const char *name = first->signature;
    bool symbols_differ = false;
    CK_EACH (const struct ck_kernel, version, versions) {
        if (strcmp(version->name, version->symbol) != 0)
            return;
        symbols_differ |= strcmp(version->symbol, first->symbol) != 0;
        if (strcmp(version->signature, first->signature) != 0)
            name = ck_format(arena, "%s" CK_ANY_PARAMETERS, stem);
    }
    if (!symbols_differ || strchr(stem, '<'))
        return;
    CK_EACH (struct ck_kernel, version, versions)
        version->name = name;
}

/* `versions` have one source name. If one tier overloads that name, they are left alone. */
static bool join_versions(struct ck_arena *arena, const struct ck_area *area, ck_kernels versions)
{
    uint64_t seen = 0;
    CK_EACH (const struct ck_kernel, version, versions) {
        if (seen & version->tiers)
            return true;
        seen |= version->tiers;
    }
    for (size_t i = 1; i < versions.count; i++)
        if (!check_same_parameters(arena, area, versions.items, &versions.items[i]))
            return false;
    share_name(arena, versions);
    return true;
}

/* A C++ kernel's symbol changes with its parameters, so its tiers are matched by source name. */
static bool join_by_source_name(struct ck_arena *arena, struct ck_area *area)
{
    CK_SORT(area->kernels, compare_source_names);
    struct ck_kernel *const kernels = area->kernels.items;
    for (size_t first = 0, next = 0; first < area->kernels.count; first = next) {
        while (next < area->kernels.count && compare_source_names(&kernels[first], &kernels[next]) == 0)
            next++;
        if (*kernels[first].signature &&
            !join_versions(arena, area, (ck_kernels){kernels + first, next - first, 0}))
            return false;
    }
    ck_kernels_sort(&area->kernels);
    return true;
}

static bool is_same_text(const char *a, const char *b)
{
    return strcmp(a ? a : "", b ? b : "") == 0;
}

static bool have_same_types(ck_layout a, ck_layout b)
{
    for (size_t i = 0; i < a.count; i++)
        if (!is_same_text(a.items[i].type, b.items[i].type))
            return false;
    return true;
}

/* One entry of the index stands for several tiers, and keeps what any of them tells. The host must satisfy
 * each tier's layout of a struct. */
static void merge_declared(struct ck_arena *arena, struct ck_kernel *merged, const struct ck_kernel *other)
{
    const size_t count = merged->layout.count;
    if (!merged->declared || !other->declared || count == 0)
        return;
    merged->declared =
        (struct ck_declared *)ck_copy(arena, merged->declared, count * sizeof *merged->declared);
    for (size_t i = 0; i < count; i++) {
        struct ck_declared *declared = &merged->declared[i];
        const char *members = other->declared[i].members;
        if (!declared->builtin_type)
            declared->builtin_type = other->declared[i].builtin_type;
        if (members && !is_same_text(declared->members, members))
            declared->members = ck_format(arena, "%s%s", declared->members ? declared->members : "", members);
    }
}

static bool add_kernel(struct ck_arena *arena, struct ck_area *area, struct ck_kernel kernel)
{
    struct ck_kernel *last = area->kernels.count ? &area->kernels.items[area->kernels.count - 1] : NULL;
    if (last && strcmp(last->name, kernel.name) == 0) {
        if (last->tiers & kernel.tiers)
            return ck_error("\"%s\" names two kernels, %s and %s", kernel.name, last->symbol, kernel.symbol);
        if (!check_same_parameters(arena, area, last, &kernel))
            return false;
        if (strcmp(last->symbol, kernel.symbol) == 0 && have_same_types(last->layout, kernel.layout) &&
            memcmp(&last->bounds, &kernel.bounds, sizeof kernel.bounds) == 0) {
            last->tiers |= kernel.tiers;
            merge_declared(arena, last, &kernel);
            return true;
        }
    }
    if (!kernel.signature || !*kernel.signature)
        kernel.signature = ck_demangle_kernel(arena, kernel.symbol);
    CK_PUSH(arena, area->kernels) = kernel;
    return true;
}

static int compare_globals(const void *left, const void *right)
{
    const struct ck_global *a = left;
    const struct ck_global *b = right;
    int order = strcmp(a->name, b->name);
    order = order ? order : strcmp(a->symbol, b->symbol);
    return order ? order : (a->tiers > b->tiers) - (a->tiers < b->tiers);
}

void ck_globals_merge(struct ck_arena *arena, const struct ck_ptx *tiers, size_t count, ck_globals *merged)
{
    ck_globals all = {0};
    for (size_t tier = 0; tier < count; tier++) {
        CK_EACH (const struct ck_global, global, tiers[tier].globals) {
            struct ck_global copy = *global;
            copy.tiers = UINT64_C(1) << tier;
            CK_PUSH(arena, all) = copy;
        }
    }
    CK_SORT(all, compare_globals);
    CK_EACH (const struct ck_global, global, all) {
        struct ck_global *last = merged->count ? &merged->items[merged->count - 1] : NULL;
        if (last && strcmp(last->symbol, global->symbol) == 0 && last->size == global->size &&
            last->is_constant == global->is_constant)
            last->tiers |= global->tiers;
        else
            CK_PUSH(arena, *merged) = *global;
    }
}

/* Where "instantiate" gives a C++ kernel the name of one with C linkage, that one becomes "::NAME". */
static void yield_to_instances(struct ck_arena *arena, ck_kernels *all)
{
    ck_strings taken = {0};
    for (size_t i = 0; i + 1 < all->count; i++) {
        const struct ck_kernel *a = &all->items[i];
        const struct ck_kernel *b = a + 1;
        if (strcmp(a->name, b->name) == 0 && ck_is_mangled(a->symbol) != ck_is_mangled(b->symbol))
            ck_strings_add(arena, &taken, a->name);
    }
    CK_EACH (struct ck_kernel, kernel, *all)
        if (strcmp(kernel->name, kernel->symbol) == 0 && ck_strings_have(taken, kernel->name))
            kernel->name = ck_format(arena, "::%s", kernel->name);
    ck_kernels_sort(all);
}

bool ck_kernels_merge(struct ck_arena *arena, const struct ck_ptx *tiers, size_t count, struct ck_area *area)
{
    ck_globals_merge(arena, tiers, count, &area->globals);
    ck_kernels all = {0};
    for (size_t tier = 0; tier < count; tier++) {
        CK_EACH (const struct ck_kernel, kernel, tiers[tier].kernels) {
            struct ck_kernel copy = *kernel;
            copy.tiers = UINT64_C(1) << tier;
            CK_PUSH(arena, all) = copy;
        }
    }
    ck_kernels_sort(&all);
    yield_to_instances(arena, &all);
    CK_EACH (const struct ck_kernel, kernel, all)
        if (!add_kernel(arena, area, *kernel))
            return false;

    if (area->kernels.count == 0)
        return ck_error(
            "it has no kernel, which is a __global__ function.\n"
            "  If it holds only device functions or data, it cannot be an area. List a CUDA source in the "
            "area whose kernels use it, which links the two, or #include it there. PTX and cubins cannot be "
            "linked.\n"
            "  If its kernels are templates, name each instance under \"instantiate\" in the "
            "project file, --instantiate on the command line, or INSTANTIATE in CMake.");
    if (area->kernels.count > CK_MAX_KERNELS)
        return ck_error("it has more than the limit of %d kernels: split it", CK_MAX_KERNELS);
    return join_by_source_name(arena, area);
}
