#include "emit/bindings.h"

#include "code/kernels.h"

#include <string.h>

const char *binding_name(struct ck_arena *arena, const char *reserved, const char *name)
{
    return ck_flag_is(name, reserved) ? ck_format(arena, "%s_", name) : name;
}

static bool check_scope(struct ck_arena *arena, const char *reserved, ck_strings names)
{
    for (size_t i = 0; i < names.count; i++) {
        const char *name = binding_name(arena, reserved, names.items[i]);
        if (name != names.items[i] && ck_strings_have(names, name))
            return ck_error("\"%s\" and \"%s\" would both be %s in the bindings: rename one", names.items[i],
                            name, name);
    }
    return true;
}

bool binding_check_names(struct ck_arena *arena, const char *reserved, const struct table_handles *handles)
{
    ck_strings areas = {0};
    CK_EACH (const struct area_handles, area, handles->areas) {
        ck_strings members = {0};
        CK_EACH (const struct kernel_handle, handle, area->kernels)
            ck_strings_add(arena, &members, handle->name);
        CK_EACH (const struct family, family, area->area->spec->families)
            ck_strings_add(arena, &members, family->name);
        if (!check_scope(arena, reserved, members))
            return false;
        ck_strings_add(arena, &areas, area->area->index.name);
    }
    return check_scope(arena, reserved, areas);
}

bool binding_prototype(struct ck_arena *arena, const struct area_handles *area, ck_strings kernel_names,
                       prototype *parameters)
{
    ck_kernels kernels = {0};
    for (size_t i = 0; i < kernel_names.count; i++) {
        const ck_kernels versions = ck_kernels_named(&area->area->index, kernel_names.items[i]);
        CK_EXTEND(arena, kernels, versions);
    }
    return prototype_of(arena, kernels, (host_declarations){0}, parameters);
}

void binding_name_parameters(struct ck_arena *arena, const char *reserved, prototype parameters)
{
    ck_strings taken = {0};
    CK_EACH (struct prototype_parameter, parameter, parameters) {
        const char *name = parameter_name_or_default(arena, parameter->name, taken.count);
        while (ck_flag_is(name, reserved) || ck_strings_have(taken, name))
            name = ck_format(arena, "%s_", name);
        parameter->name = name;
        ck_strings_add(arena, &taken, name);
    }
}
