#include "inspect/area_text.h"

#include "manifest/manifest.h"
#include "report/console.h"
#include "report/grid.h"

#include <inttypes.h>
#include <string.h>

static void print_artifacts(struct ck_arena *arena, const struct ck_area *area)
{
    struct grid grid = {.arena = arena};
    GRID_ROW(&grid, "kind", "tier", "SM", "bytes", "driver", "sha256");
    CK_EACH (const struct ck_artifact, artifact, area->artifacts) {
        const bool cubin = artifact->kind == CUKILN_KIND_CUBIN;
        const char *kind = cubin ? "cubin" : "PTX";
        GRID_ROW(&grid, artifact->shipped ? kind : "withheld", ck_tier_label(artifact->tier).text,
                 cubin ? ck_format(arena, "%u", artifact->sm) : "", ck_format(arena, "%u", artifact->size),
                 ck_version_label(artifact->min_driver).text, ck_hex(artifact->sha256).text);
    }
    grid_print(&grid, "  ");
}

/* What a kernel's name stands for, or "" if its title tells that already. */
static const char *named_signature(const struct ck_kernel *kernel)
{
    return strcmp(ck_kernel_title(kernel), kernel->signature) == 0 ? "" : kernel->signature;
}

static void print_kernels(struct ck_arena *arena, const struct ck_area *area)
{
    bool has_bounds = false;
    bool has_names = false;
    CK_EACH (const struct ck_kernel, kernel, area->kernels) {
        has_bounds |= *ck_bounds_text(arena, &kernel->bounds) != '\0';
        has_names |= *named_signature(kernel) != '\0';
    }
    struct grid grid = {.arena = arena};
    GRID_ROW(&grid, "kernel", "tiers", "parameters", has_bounds ? "launch bounds" : "",
             has_names ? "stands for" : "");
    CK_EACH (const struct ck_kernel, kernel, area->kernels)
        GRID_ROW(&grid, ck_kernel_title(kernel), ck_tiers_text(area->tiers, kernel->tiers).text,
                 ck_layout_text(arena, kernel->layout), ck_bounds_text(arena, &kernel->bounds),
                 named_signature(kernel));
    grid_print(&grid, "  ");
}

static void print_variables(struct ck_arena *arena, const struct ck_area *area)
{
    if (area->globals.count == 0)
        return;
    struct grid grid = {.arena = arena};
    GRID_ROW(&grid, "variable", "tiers", "bytes", "memory");
    CK_EACH (const struct ck_global, variable, area->globals)
        GRID_ROW(&grid, variable->name, ck_tiers_text(area->tiers, variable->tiers).text,
                 ck_label("%" PRIu64, variable->size).text, variable->is_constant ? "constant" : "global");
    grid_print(&grid, "  ");
}

static struct ck_label usage_text(const struct ck_usage *usage)
{
    if (!usage)
        return ck_label("-");
    return usage->spills > 0 ? ck_label("%u (%u spills)", usage->registers, usage->spills)
                             : ck_label("%u", usage->registers);
}

/* What one cubin's kernels use. */
struct column {
    const struct ck_artifact *cubin;
    ck_usages usages;
};

static void print_registers(struct ck_arena *arena, const struct ck_area *area)
{
    CK_LIST(struct column) columns = {0};
    CK_EACH (const struct ck_artifact, artifact, area->artifacts) {
        if (artifact->kind != CUKILN_KIND_CUBIN)
            continue;
        const struct column column = {artifact, manifest_usages(arena, area, artifact)};
        if (column.usages.count > 0)
            CK_PUSH(arena, columns) = column;
    }
    if (columns.count == 0)
        return;
    struct grid grid = {.arena = arena};
    GRID_ROW(&grid, "registers, by tier:SM");
    CK_EACH (const struct column, column, columns)
        grid_cell(&grid, ck_label("%s:%u", ck_tier_label(column->cubin->tier).text, column->cubin->sm).text);
    CK_EACH (const struct ck_kernel, kernel, area->kernels) {
        GRID_ROW(&grid, ck_kernel_title(kernel));
        CK_EACH (const struct column, column, columns) {
            const bool is_in_tier = (kernel->tiers & ck_area_tier_bit(area, column->cubin->tier)) != 0;
            grid_cell(&grid,
                      usage_text(is_in_tier ? ck_usage_find(column->usages, kernel->symbol) : NULL).text);
        }
    }
    grid_print(&grid, "  ");
}

void print_area(const struct ck_area *area)
{
    struct ck_arena scratch = {0};
    print_line("\narea %s", area->name);
    print_artifacts(&scratch, area);
    if (area->jit_options)
        print_line("  JIT is given the options %s", area->jit_options);
    print_kernels(&scratch, area);
    print_variables(&scratch, area);
    if (area->json)
        print_registers(&scratch, area);
    ck_arena_free(&scratch);
}
