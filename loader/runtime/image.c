/* The bytes that a runtime would load, for a program that hands them to the driver itself. They come from a
 * runtime that never meets the driver, so that options and variables mean just what they do to any other. */
#include "runtime/catalog.h"
#include "runtime/jit.h"
#include "runtime/open.h"
#include "runtime/report.h"
#include "table/fatbin.h"

#include <stdlib.h>

static cukiln_status unpack(const struct ck_area *area, const struct ck_artifact *artifact,
                            cukiln_image *image)
{
    struct ck_memory memory = {0}; /* from malloc */
    const bool is_ptx = artifact->kind == CUKILN_KIND_PTX;
    const cukiln_status status = (is_ptx ? ck_jit_unpack : ck_unpack)(area, artifact, &memory);
    if (status)
        return status;
    const bool is_wrapped = is_ptx && (area->jit_options || artifact->fatbin_header.size > 0);
    *image = (cukiln_image){.bytes = memory.bytes,
                            .size = is_wrapped ? ck_fatbin_size(&memory) : artifact->size,
                            .identity = ck_identity(area, artifact)};
    return CUKILN_OK;
}

static cukiln_status choose_and_unpack(cukiln_runtime *runtime, uint32_t index, uint32_t sm,
                                       uint32_t driver_version, cukiln_image *image)
{
    const struct ck_module *module = &runtime->modules[index];
    const struct ck_label device = ck_label("sm_%u", sm);
    const struct ck_request request = {sm, driver_version, device.text, module->request.policy};
    const struct ck_artifact *artifact = NULL;
    cukiln_status status = ck_select(module->area, &request, &artifact);
    if (!status)
        status = unpack(module->area, artifact, image);
    if (!status)
        ck_log(runtime, "unpacked %s.%s sha256 %s (%s)", module->area->name, ck_artifact_label(artifact).text,
               ck_hex(artifact->sha256).text, ck_choice_reason(module->area, &request, artifact).text);
    return status;
}

static cukiln_status check_request(const cukiln_catalog *catalog, uint32_t area, uint32_t sm,
                                   uint32_t driver_version)
{
    if (sm < CK_TARGET_MIN || sm > CK_TARGET_MAX || driver_version < 1000)
        return cukiln_fail(CUKILN_ERROR_INVALID_ARGUMENT,
                           "%u and %u are not an SM and a driver's version: write them like 86 and 12080", sm,
                           driver_version);
    return cukiln_catalog_area(catalog, area, &(cukiln_area_entry){0});
}

cukiln_status cukiln_catalog_image(const cukiln_catalog *catalog, uint32_t area, uint32_t sm,
                                   uint32_t driver_version, const cukiln_options *options,
                                   cukiln_image *image)
{
    if (image)
        *image = (cukiln_image){0};
    if (!catalog || !image)
        return ck_refuse_null("cukiln_catalog_image");
    struct ck_source source = ck_source_in_memory(catalog->bytes.bytes, catalog->bytes.size);
    cukiln_status status = check_request(catalog, area, sm, driver_version);
    if (!status && catalog->path)
        status = ck_os_file_open(catalog->path, &source.file);
    if (status)
        return status;
    if (catalog->path)
        source.size = source.file.size;

    cukiln_runtime *runtime;
    status = ck_runtime_create(&catalog->descriptor, &source, options, &runtime);
    if (!status)
        status = choose_and_unpack(runtime, area, sm, driver_version, image);
    cukiln_close(runtime);
    if (catalog->path)
        ck_os_file_close(&source.file);
    return status;
}

void cukiln_image_free(cukiln_image *image)
{
    if (!image)
        return;
    free((void *)image->bytes);
    *image = (cukiln_image){0};
}
