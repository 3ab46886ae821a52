#include "pipeline/facts.h"

#include "code/cubin_interface.h"
#include "code/cubin_target.h"
#include "code/declarations.h"
#include "code/demangled.h"
#include "code/kernels.h"
#include "pack/pack.h"

#include <stdlib.h>
#include <string.h>

enum {
    OLDEST_DRIVER = 12000, /* that the loader takes */
    USUAL_PARAMETER_BYTES = 4096,
    DRIVER_FOR_MORE_PARAMETERS = 12010
};

/* A compiler has named the instances already. */
static bool describe_kernels(struct artifact_job *job, const char *declarations)
{
    const struct area_spec *area = job->unit->area;
    ck_kernels *kernels = &job->facts.kernels;
    if (!area_is_cuda(area) && !ck_instances_name_entries(&job->kept, area->instances, kernels))
        return false;
    ck_declarations_apply(&job->kept, declarations ? declarations : "", *kernels);
    ck_instances_add_expressions(&job->kept, area->instances, kernels);
    return true;
}

bool facts_of_ptx(struct artifact_job *job, struct ck_bytes text, const char *declarations)
{
    if (!ck_ptx_read(&job->kept, text, &job->facts) || !describe_kernels(job, declarations))
        return false;
    if (ck_tier_compare(job->facts.target, job->artifact.tier) != 0)
        return ck_error("the PTX is for tier %s", ck_tier_label(job->facts.target).text);
    job->artifact.min_driver = job->facts.min_driver;
    return ck_artifact_describe(&job->artifact, text);
}

static const char *declare_pointers(struct ck_arena *arena, ck_kernels kernels)
{
    struct ck_text text = ck_text(arena);
    CK_EACH (const struct ck_kernel, kernel, kernels) {
        struct ck_declaration declaration = {.symbol = kernel->symbol};
        CK_EACH (const struct ck_parameter, parameter, kernel->layout)
            ck_strings_add(arena, &declaration.builtin_types, parameter->is_pointer ? "void*" : "");
        ck_declaration_print(&text, &declaration);
    }
    return ck_text_bytes(&text).data;
}

static uint32_t driver_for_cubin(uint32_t toolkit, ck_kernels kernels)
{
    uint32_t driver = toolkit > OLDEST_DRIVER ? ck_cubin_min_driver(toolkit) : OLDEST_DRIVER;
    CK_EACH (const struct ck_kernel, kernel, kernels)
        CK_EACH (const struct ck_parameter, parameter, kernel->layout)
            if (parameter->size > 0 && parameter->offset + parameter->size > USUAL_PARAMETER_BYTES &&
                driver < DRIVER_FOR_MORE_PARAMETERS)
                driver = DRIVER_FOR_MORE_PARAMETERS;
    return driver;
}

bool facts_of_cubin(struct artifact_job *job, struct ck_bytes bytes)
{
    struct ck_cubin_interface interface;
    struct ck_cubin_target target;
    if (!ck_cubin_read_interface(&job->kept, bytes, &interface) || !ck_cubin_read_target(bytes, &target) ||
        !ck_cubin_read(&job->kept, bytes, &job->cubin_facts))
        return false;
    job->facts = (struct ck_ptx){job->artifact.tier, driver_for_cubin(target.toolkit, interface.kernels),
                                 .kernels = interface.kernels};
    CK_EACH (struct ck_global, global, interface.globals)
        if (!ck_starts_with(global->symbol, CK_INSTANCE_PREFIX) && ck_global_name(&job->kept, global))
            CK_PUSH(&job->kept, job->facts.globals) = *global;
    job->artifact.min_driver = job->facts.min_driver;
    return describe_kernels(job, declare_pointers(&job->step.work.arena, interface.kernels)) &&
           ck_artifact_describe(&job->artifact, bytes);
}

static bool has_kernels_of(struct ck_arena *arena, const struct artifact_job *a, const struct artifact_job *b)
{
    ck_kernels sorted = {0};
    CK_EXTEND(arena, sorted, a->facts.kernels);
    CK_SORT(sorted, ck_kernel_compare_symbols);
    CK_EACH (const struct ck_kernel, kernel, b->facts.kernels) {
        const struct ck_kernel *twin = sorted.count == 0 ? NULL
                                                         : bsearch(kernel, sorted.items, sorted.count,
                                                                   sizeof *kernel, ck_kernel_compare_symbols);
        const char *title = ck_kernel_title(kernel);
        if (!twin)
            return ck_error("%s lacks the kernel %s of %s", a->step.source, title, b->step.source);
        if (!ck_layout_equal_across_gpus(twin->layout, kernel->layout))
            return ck_error("the kernel %s has different parameters: %s in %s, and %s in %s", title,
                            ck_layout_text(arena, twin->layout), a->step.source,
                            ck_layout_text(arena, kernel->layout), b->step.source);
        if (!ck_kernel_types_agree(arena, twin, kernel))
            return ck_error("the kernel %s has different parameters: %s in %s, and %s in %s", title,
                            ck_kernel_types_text(arena, twin), a->step.source,
                            ck_kernel_types_text(arena, kernel), b->step.source);
        if (memcmp(&twin->bounds, &kernel->bounds, sizeof kernel->bounds) != 0)
            return ck_error("the kernel %s has different launch bounds: (%s) in %s, and (%s) in %s", title,
                            ck_bounds_text(arena, &twin->bounds), a->step.source,
                            ck_bounds_text(arena, &kernel->bounds), b->step.source);
    }
    return true;
}

static bool has_globals_of(struct ck_arena *arena, const struct artifact_job *a, const struct artifact_job *b)
{
    ck_globals sorted = {0};
    CK_EXTEND(arena, sorted, a->facts.globals);
    CK_SORT(sorted, ck_global_compare_symbols);
    const bool is_one_tier = ck_tier_compare(a->artifact.tier, b->artifact.tier) == 0;
    CK_EACH (const struct ck_global, global, b->facts.globals) {
        if (!is_one_tier && ck_global_is_private(global))
            continue;
        const struct ck_global *twin = sorted.count == 0 ? NULL
                                                         : bsearch(global, sorted.items, sorted.count,
                                                                   sizeof *global, ck_global_compare_symbols);
        if (!twin)
            return ck_error("%s lacks the variable %s of %s", a->step.source, global->name, b->step.source);
        if (twin->size != global->size || twin->is_constant != global->is_constant)
            return ck_error("the variable %s has a different size or memory space in %s and %s", global->name,
                            a->step.source, b->step.source);
    }
    return true;
}

bool facts_agree(struct ck_arena *arena, const struct artifact_job *a, const struct artifact_job *b)
{
    return (has_kernels_of(arena, a, b) && has_kernels_of(arena, b, a) && has_globals_of(arena, a, b) &&
            has_globals_of(arena, b, a)) ||
           ck_error("%s\n  An area's files must be one module, built for different GPUs. Give any other an "
                    "area of its own.",
                    cukiln_error_message());
}
