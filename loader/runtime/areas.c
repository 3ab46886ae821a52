#include "runtime/areas.h"

#include "table/reader.h"

#include <stdlib.h>
#include <string.h>

/* Reads the next area, and makes its module. */
static cukiln_status add_area(cukiln_runtime *runtime, struct ck_source source, cukiln_unpack_fn *lzma)
{
    struct ck_area *area = &runtime->table.areas.items[runtime->table.areas.count];
    const cukiln_status status = ck_area_open(source, area);
    if (status)
        return status;
    struct ck_module *module = &runtime->modules[runtime->table.areas.count++];
    ck_os_mutex_init(&module->lock);
    module->area = area;
    module->handle = ck_area_handle(area);
    module->slot_count = area->blob->index.kernel_count;
    module->slots = calloc(module->slot_count + 1, sizeof *module->slots);
    if (!module->slots)
        return cukiln_fail(CUKILN_ERROR_OUT_OF_MEMORY, "no memory for area \"%s\"", area->name);
    area->blob->lzma = lzma;
    if (area->blob->needs_lzma && !lzma)
        return cukiln_fail(CUKILN_ERROR_FORMAT,
                           "table \"%s\" was built with --compress smallest: link cukiln::lzma, and give "
                           "cukiln_lzma_unpack as the option lzma",
                           area->table);
    return CUKILN_OK;
}

static cukiln_status check_table(const cukiln_table *table, const struct ck_source *file)
{
    const cukiln_status status = ck_format_check(table->format & ~CUKILN_TABLE_NAMES_LZMA);
    if (status)
        return status;
    if (table->area_count == 0 || table->area_count > CK_MAX_AREAS)
        return cukiln_fail(CUKILN_ERROR_DAMAGED, "table \"%s\" claims %u areas", table->name,
                           table->area_count);
    if (!file && (!table->areas || !table->areas[0].bytes))
        return cukiln_fail(CUKILN_ERROR_INVALID_ARGUMENT,
                           "table \"%s\" was built with --embed file: give %s.cukiln to cukiln_open_file or "
                           "cukiln_open_bytes",
                           table->name, table->name);
    return CUKILN_OK;
}

static cukiln_unpack_fn *find_lzma(const cukiln_runtime *runtime, const cukiln_table *table)
{
    if (runtime->options.lzma || !(table->format & CUKILN_TABLE_NAMES_LZMA) || !table->areas)
        return runtime->options.lzma;
    return *(cukiln_unpack_fn *const *)table->areas[table->area_count].bytes;
}

cukiln_status ck_areas_open(cukiln_runtime *runtime, const cukiln_table *table, const struct ck_source *file)
{
    cukiln_status status = check_table(table, file);
    if (status)
        return status;
    struct ck_area *areas = calloc(table->area_count, sizeof *areas);
    runtime->table =
        (struct ck_table){.name = table->name, .digest = ck_digest_at(table->digest), .areas.items = areas};
    runtime->modules = calloc(table->area_count, sizeof *runtime->modules);
    if (!areas || !runtime->modules)
        return cukiln_fail(CUKILN_ERROR_OUT_OF_MEMORY, "no memory for %u areas", table->area_count);

    struct ck_source rest = file ? *file : (struct ck_source){0};
    bool in_place = true;
    for (uint32_t i = 0; i < table->area_count && in_place; i++) {
        const struct ck_source source =
            file ? rest : ck_source_in_memory(table->areas[i].bytes, table->areas[i].size);
        status = add_area(runtime, source, find_lzma(runtime, table));
        if (status)
            return status;
        areas[i].blob->is_compiled_in = !file;
        if (file)
            rest = ck_source_after(rest, areas[i].blob->source.size);
        in_place = areas[i].position == i && areas[i].blob->area_count == table->area_count &&
                   strcmp(areas[i].table, table->name) == 0;
    }
    if (!in_place || rest.size > 0 ||
        !ck_digest_equal(ck_table_digest(&runtime->table), runtime->table.digest))
        return cukiln_fail(
            CUKILN_ERROR_DAMAGED,
            "the data given for table \"%s\" is from another build than its digest %s: generate "
            "and compile the table again, and ship the files of one build together",
            table->name, ck_hex(runtime->table.digest).text);
    return ck_table_set_partners(&runtime->table);
}

void ck_areas_free(cukiln_runtime *runtime)
{
    for (size_t i = 0; i < runtime->table.areas.count; i++) {
        if (runtime->process == ck_os_process_id()) /* a forked child may have inherited it locked */
            ck_os_mutex_destroy(&runtime->modules[i].lock);
        free(runtime->modules[i].slots);
        ck_area_free(&runtime->table.areas.items[i]);
    }
    free(runtime->modules);
    free(runtime->table.areas.items);
}

cukiln_status ck_refuse_handle(const cukiln_runtime *runtime, const char *what)
{
    cukiln_fail(CUKILN_ERROR_STALE_HANDLE,
                "the %s handle is not one of table \"%s\": it is another table's, or the caller was compiled "
                "with an outdated %s.h",
                what, runtime->table.name, runtime->table.name);
    return CUKILN_ERROR_STALE_HANDLE;
}

cukiln_status ck_module_by_handle(cukiln_runtime *runtime, cukiln_area handle, struct ck_module **module)
{
    if (handle.index >= runtime->table.areas.count ||
        runtime->modules[handle.index].handle.check != handle.check)
        return ck_refuse_handle(runtime, "area");
    *module = &runtime->modules[handle.index];
    return CUKILN_OK;
}
