#include "emit/handles.h"

#include "code/demangled.h"
#include "code/kernels.h"
#include "table/table.h"

#include <ctype.h>
#include <string.h>

/* A kernel that would get a handle from its name in the source, unless another wants the same. */
struct candidate {
    const char *identifier;
    const char *name;
    const char *what;
    struct area_handles *area;
    const struct ck_kernel *kernel;
};

typedef CK_LIST(struct candidate) candidate_list;

struct chooser {
    struct ck_arena *arena;
    struct table_handles *handles;
    candidate_list candidates;
    json_t *cxx_identifiers; /* those that the C++ kernels want */
};

static const char *joined_in_upper_case(struct ck_arena *arena, const char *first, const char *second)
{
    return ck_in_case(arena, ck_format(arena, "%s_%s", first, second), toupper);
}

bool handles_define(struct ck_arena *arena, const struct table_handles *handles, const char *name)
{
    return json_object_get(handles->owners, ck_in_case(arena, name, toupper)) != NULL;
}

const char *identifier_in(struct ck_arena *arena, const struct area_handles *area, const char *name)
{
    return joined_in_upper_case(arena, area->identifier, name);
}

const char *family_chooser_identifier(struct ck_arena *arena, const struct area_handles *area,
                                      const struct family *family)
{
    return joined_in_upper_case(arena, identifier_in(arena, area, family->name), "kernel");
}

const char *family_axis_identifier(struct ck_arena *arena, const struct area_handles *area,
                                   const struct family *family, const struct family_axis *axis)
{
    return joined_in_upper_case(arena, identifier_in(arena, area, family->name), axis->name);
}

const char *family_value_identifier(struct ck_arena *arena, const char *axis_identifier,
                                    const struct family_value *value)
{
    return joined_in_upper_case(arena, axis_identifier, value->label);
}

static bool claim(struct chooser *chooser, const char *identifier, const char *what)
{
    const char *other = json_text(chooser->handles->owners, identifier);
    if (*other)
        return ck_error("%s and %s would both be %s in the header: rename one", other, what, identifier);
    json_object_set_new(chooser->handles->owners, identifier, json_string(what));
    return true;
}

/* An index is sealed into a table only when it is written, and a handle depends on its place there. */
static struct ck_area placed_index(const struct chooser *chooser, const struct area_handles *area)
{
    struct ck_area index = area->area->index;
    index.table = chooser->handles->table;
    index.position = (uint32_t)(area - chooser->handles->areas.items);
    return index;
}

static void add_handle(struct chooser *chooser, struct area_handles *area, const char *name,
                       const struct ck_kernel *kernel)
{
    const struct ck_area index = placed_index(chooser, area);
    CK_PUSH(chooser->arena, area->kernels) = (struct kernel_handle){
        identifier_in(chooser->arena, area, name), name, kernel, ck_kernel_handle(&index, kernel)};
}

/* The areas that are made of fatbins may have other parameters under one name in each tier. */
static bool may_have_handle(const struct ck_area *index, const struct ck_kernel *kernel)
{
    const ck_kernels versions = ck_kernels_named(index, kernel->name);
    CK_EACH (const struct ck_kernel, other, versions)
        if (!ck_layout_equal(other->layout, kernel->layout))
            return false;
    return ck_kernel_is_first_of_its_name(index, kernel);
}

static bool is_instantiated(const struct area_handles *area, const char *name)
{
    CK_EACH (const struct ck_instance, instance, area->area->spec->instances)
        if (strcmp(instance->name, name) == 0)
            return true;
    return false;
}

/* Those that "instantiate" names, and those with C linkage. One of the latter whose identifier a C++ kernel
 * also wants is only a candidate, so that adding it never moves a program's calls to it. */
static bool name_kernels(struct chooser *chooser, struct area_handles *area)
{
    struct ck_arena *arena = chooser->arena;
    const struct ck_area *index = &area->area->index;
    CK_EACH (const struct ck_kernel, kernel, index->kernels) {
        const bool mangled = strcmp(kernel->name, kernel->symbol) == 0 && ck_is_mangled(kernel->name);
        if (mangled || !ck_is_identifier(kernel->name) || !may_have_handle(index, kernel))
            continue;
        const char *identifier = identifier_in(arena, area, kernel->name);
        const char *what = ck_format(arena, "kernel \"%s\" of area \"%s\"", kernel->name, index->name);
        if (json_object_get(chooser->cxx_identifiers, identifier) && !is_instantiated(area, kernel->name))
            CK_PUSH(arena, chooser->candidates) =
                (struct candidate){identifier, kernel->name, what, area, kernel};
        else if (claim(chooser, identifier, what))
            add_handle(chooser, area, kernel->name, kernel);
        else
            return false;
    }
    return true;
}

static bool name_family(struct chooser *chooser, const struct area_handles *area, const struct family *family)
{
    struct ck_arena *arena = chooser->arena;
    const char *what = ck_format(arena, "family \"%s\" of area \"%s\"", family->name, area->area->index.name);
    ck_strings identifiers = {0};
    ck_strings_add(arena, &identifiers, identifier_in(arena, area, family->name));
    ck_strings_add(arena, &identifiers, family_chooser_identifier(arena, area, family));
    CK_EACH (const struct family_axis, axis, family->axes) {
        if (axis->kind != AXIS_LABELLED)
            continue;
        const char *type = family_axis_identifier(arena, area, family, axis);
        ck_strings_add(arena, &identifiers, type);
        CK_EACH (const struct family_value, value, axis->values)
            ck_strings_add(arena, &identifiers, family_value_identifier(arena, type, value));
    }
    for (size_t i = 0; i < identifiers.count; i++)
        if (!claim(chooser, identifiers.items[i], what))
            return false;
    return true;
}

static bool name_area(struct chooser *chooser, struct area_handles *area)
{
    const struct ck_area index = placed_index(chooser, area);
    area->value = ck_area_handle(&index);
    if (!claim(chooser, area->identifier, ck_format(chooser->arena, "area \"%s\"", index.name)) ||
        !name_kernels(chooser, area))
        return false;
    CK_EACH (const struct family, family, area->area->spec->families)
        if (!name_family(chooser, area, family))
            return false;
    return true;
}

/* "nn_norm" for nn::norm(float*). NULL for a template, or a kernel with C linkage. */
static const char *plain_name(struct ck_arena *arena, const struct ck_kernel *kernel)
{
    const char *signature = ck_without_hidden_scopes(arena, ck_without_abi_tags(arena, kernel->signature));
    const char *name =
        ck_replace(arena, ck_copy(arena, signature, ck_length_before_parameters(signature)), "::", "_");
    return ck_is_identifier(name) ? name : NULL;
}

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;
    int order = strcmp(a->identifier, b->identifier);
    order = order ? order : strcmp(a->what, b->what);
    return order ? order : strcmp(a->kernel->name, b->kernel->name);
}

/* The static kernels of two linked files may have one signature. */
static const char *unique_title(struct ck_arena *arena, const struct ck_kernel *kernel)
{
    if (ck_without_file_prefix(kernel->symbol) == kernel->symbol)
        return kernel->signature;
    return ck_format(arena, "%s (%s)", kernel->signature, kernel->symbol);
}

static void add_cxx_candidates(struct chooser *chooser, struct area_handles *area)
{
    struct ck_arena *arena = chooser->arena;
    const struct ck_area *index = &area->area->index;
    CK_EACH (const struct ck_kernel, kernel, index->kernels) {
        const char *name = plain_name(arena, kernel);
        if (!name || !may_have_handle(index, kernel))
            continue;
        const char *identifier = identifier_in(arena, area, name);
        const char *what = ck_format(arena, "%s of area \"%s\"", unique_title(arena, kernel), index->name);
        CK_PUSH(arena, chooser->candidates) = (struct candidate){identifier, name, what, area, kernel};
        json_object_set_new(chooser->cxx_identifiers, identifier, json_true());
    }
}

static bool is_unnamed(const struct ck_kernel *kernel)
{
    return strcmp(kernel->name, kernel->symbol) == 0 || !ck_is_identifier(kernel->name);
}

/* Gives the identifier that all the `rivals` want to the only one, or else to none. A kernel is in the list
 * once for each name that it has, and needs no note if the user gave it one. */
static void award_identifier(struct chooser *chooser, candidate_list rivals)
{
    struct ck_arena *arena = chooser->arena;
    const struct candidate *first = rivals.items;
    const char *owner = json_text(chooser->handles->owners, first->identifier);
    ck_strings claimants = {0};
    bool needs_note = false;
    CK_EACH (const struct candidate, rival, rivals) {
        ck_strings_add(arena, &claimants, rival->what);
        needs_note |= is_unnamed(rival->kernel);
    }
    ck_strings_sort(&claimants);
    if (claimants.count == 1 && !*owner) {
        json_object_set_new(chooser->handles->owners, first->identifier, json_string(first->what));
        add_handle(chooser, first->area, first->name, first->kernel);
        return;
    }
    if (!needs_note)
        return;
    const char *list = ck_strings_join(arena, claimants, " and ");
    const char *fault =
        *owner ? ck_format(arena, "%s is the %s, so it cannot also be %s", first->identifier, owner, list)
               : ck_format(arena, "no kernel is %s, since that could be %s", first->identifier, list);
    ck_strings_add(arena, &chooser->handles->notes,
                   ck_format(arena, "%s; for a handle, give a name under \"instantiate\"", fault));
}

static void name_candidates(struct chooser *chooser)
{
    CK_SORT(chooser->candidates, compare_candidates);
    const candidate_list all = chooser->candidates;
    for (size_t first = 0, next = 0; first < all.count; first = next) {
        while (next < all.count && strcmp(all.items[next].identifier, all.items[first].identifier) == 0)
            next++;
        award_identifier(chooser, (candidate_list){all.items + first, next - first, 0});
    }
}

bool handles_choose(struct ck_arena *arena, const struct built_table *built, struct table_handles *handles)
{
    *handles =
        (struct table_handles){.table = built->project->name, .owners = json_owned(arena, json_object())};
    struct chooser chooser = {arena, handles, .cxx_identifiers = json_owned(arena, json_object())};
    for (size_t i = 0; i < built->areas.count; i++)
        CK_PUSH(arena, handles->areas) = (struct area_handles){.area = built->areas.items[i]};
    CK_EACH (struct area_handles, area, handles->areas) {
        area->identifier = joined_in_upper_case(arena, handles->table, area->area->index.name);
        add_cxx_candidates(&chooser, area);
    }
    CK_EACH (struct area_handles, area, handles->areas)
        if (!name_area(&chooser, area))
            return false;
    name_candidates(&chooser);
    return true;
}
