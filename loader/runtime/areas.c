/* A runtime's areas: read from the table, held to its digest, and found by handle or name. */
#include "runtime/state.h"

#include "table/name.h"

#include <stdlib.h>
#include <string.h>

static cukiln_status open_area(struct ck_area *area)
{
    struct ck_artifact *artifacts = calloc(area->blob.artifact_count, sizeof *artifacts);
    area->catalog = (struct ck_catalog){area->blob.area, artifacts, area->blob.artifact_count};
    area->slots = calloc((size_t)area->blob.kernel_count + 1, sizeof *area->slots);
    if (!artifacts || !area->slots)
        return cukiln_fail(CUKILN_ERROR_OUT_OF_MEMORY, "no memory for area \"%s\"", area->blob.area);
    for (uint32_t i = 0; i < area->blob.artifact_count; i++)
        artifacts[i] = ck_blob_artifact(&area->blob, i);
    area->handle = ck_blob_area_handle(&area->blob);
    return CUKILN_OK;
}

static cukiln_status check_table(const cukiln_table *table, const struct ck_source *file)
{
    if (table->format != CK_FORMAT)
        return cukiln_fail(CUKILN_ERROR_FORMAT,
                           "the table has format %u, and this cukiln reads format %d: link a later cukiln",
                           table->format, CK_FORMAT);
    if (table->area_count == 0 || table->area_count > CK_MAX_AREAS)
        return cukiln_fail(CUKILN_ERROR_DAMAGED, "table \"%s\" claims %u areas", table->name,
                           table->area_count);
    if (!table->areas && !file)
        return cukiln_fail(CUKILN_ERROR_INVALID_ARGUMENT,
                           "table \"%s\" was built with --embed file: give %s.cukiln to cukiln_open_file or "
                           "cukiln_open_bytes",
                           table->name, table->name);
    return CUKILN_OK;
}

cukiln_status ck_areas_open(cukiln_runtime *runtime, const struct ck_source *file)
{
    const cukiln_table *table = runtime->table;
    cukiln_status status = check_table(table, file);
    if (status)
        return status;
    runtime->areas = calloc(table->area_count, sizeof *runtime->areas);
    if (!runtime->areas)
        return cukiln_fail(CUKILN_ERROR_OUT_OF_MEMORY, "no memory for %u areas", table->area_count);

    struct ck_hasher hasher = ck_hasher();
    struct ck_source rest = file ? *file : (struct ck_source){0};
    bool in_place = true;
    for (uint32_t i = 0; i < table->area_count && in_place; i++) {
        struct ck_area *area = &runtime->areas[runtime->area_count++];
        ck_os_mutex_init(&area->lock);
        status = file ? ck_blob_copy(rest, &area->blob, &area->index_copy)
                      : ck_blob_read(table->areas[i].bytes, table->areas[i].size, &area->blob);
        if (!status)
            status = open_area(area);
        if (status)
            return status;
        if (file)
            rest = ck_source_after(rest, area->blob.size);
        in_place = area->blob.position == i && area->blob.area_count == table->area_count &&
                   strcmp(area->blob.table, table->name) == 0;
        ck_hash_bytes(&hasher, area->blob.digest.bytes, sizeof area->blob.digest.bytes);
    }
    if (!in_place || rest.size > 0 || !ck_digest_equal(ck_hash_end(&hasher), ck_digest_at(table->digest)))
        return cukiln_fail(
            CUKILN_ERROR_DAMAGED,
            "the data given for table \"%s\" is from another build than its digest %s: generate "
            "and compile the table again, and ship the files of one build together",
            table->name, ck_hex(ck_digest_at(table->digest)).text);
    return CUKILN_OK;
}

void ck_areas_free(cukiln_runtime *runtime)
{
    for (uint32_t i = 0; i < runtime->area_count; i++) {
        struct ck_area *area = &runtime->areas[i];
        if (runtime->process == ck_os_process_id()) /* a forked child may have inherited it locked */
            ck_os_mutex_destroy(&area->lock);
        free((void *)area->catalog.artifacts);
        free(area->slots);
        free(area->index_copy);
    }
    free(runtime->areas);
}

cukiln_status ck_refuse_handle(const cukiln_runtime *runtime, const char *what)
{
    cukiln_fail(CUKILN_ERROR_STALE_HANDLE,
                "the %s handle is not one of table \"%s\": it is another table's, or the caller was compiled "
                "with an outdated %s.h",
                what, runtime->table->name, runtime->table->name);
    return CUKILN_ERROR_STALE_HANDLE;
}

cukiln_status ck_area_by_handle(cukiln_runtime *runtime, cukiln_area handle, struct ck_area **area)
{
    if (handle.index >= runtime->area_count || runtime->areas[handle.index].handle.check != handle.check)
        return ck_refuse_handle(runtime, "area");
    *area = &runtime->areas[handle.index];
    return CUKILN_OK;
}

cukiln_status ck_area_by_name(cukiln_runtime *runtime, const char *name, struct ck_area **area)
{
    for (uint32_t i = 0; i < runtime->area_count; i++) {
        *area = &runtime->areas[i];
        if (strcmp((*area)->blob.area, name) == 0)
            return CUKILN_OK;
    }
    struct ck_suggestions near = {.wanted = name};
    for (uint32_t i = 0; i < runtime->area_count; i++)
        ck_suggest(&near, ck_span(runtime->areas[i].blob.area));
    cukiln_fail(CUKILN_ERROR_NOT_FOUND, "table \"%s\" has no area \"%s\"%s", runtime->table->name, name,
                ck_advice(&near).text);
    return CUKILN_ERROR_NOT_FOUND;
}

cukiln_status cukiln_area_named(cukiln_runtime *runtime, const char *area, cukiln_area *handle)
{
    if (!runtime || !area || !handle)
        return ck_refuse_null("cukiln_area_named");
    struct ck_area *found = NULL;
    const cukiln_status status = ck_area_by_name(runtime, area, &found);
    if (!status)
        *handle = found->handle;
    return status;
}
