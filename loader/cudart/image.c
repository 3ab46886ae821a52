#include "cudart/image.h"

#include "cudart/directory.h"
#include "cudart/policy.h"
#include "table/driver_rule.h"
#include "table/fatbin.h"
#include "table/reader.h"

#include <stdlib.h>

enum {
    WORTH_ASKING_NVML = 16 << 20 /* bytes that take about as long to unpack as NVML takes to answer */
};

struct ck_gpus ck_gpus_at_start(uint64_t key)
{
    static uint64_t spare_bytes; /* that were unpacked so far, and that one GPU would not have needed */
    static struct ck_gpus gpus;
    struct ck_area area;
    if (spare_bytes > WORTH_ASKING_NVML || ck_directory_find(key, &area) != CUKILN_OK)
        return gpus;
    uint32_t largest = 0;
    CK_EACH (const struct ck_artifact, artifact, area.artifacts) {
        spare_bytes += artifact->size;
        largest = artifact->size > largest ? artifact->size : largest;
    }
    spare_bytes -= largest;
    ck_area_free(&area);
    if (spare_bytes > WORTH_ASKING_NVML)
        gpus = ck_gpus_from_nvml();
    return gpus;
}

/* Where the GPUs are unknown, or the rule finds nothing for one, the driver gets all that it could have had.
 * It then fails or succeeds just as with nvcc's fatbin. */
static bool is_needed(const struct ck_area *area, const struct ck_artifact *artifact,
                      const struct ck_gpus *gpus, enum ck_jit_wish wish)
{
    const bool force_jit = wish == CK_JIT_FORCED;
    if (force_jit && artifact->kind != CUKILN_KIND_PTX)
        return false;
    for (size_t i = 0; i < gpus->count; i++) {
        const struct ck_artifact *winner = ck_driver_takes(area, gpus->sms[i], force_jit);
        if (!winner || winner == artifact)
            return true;
    }
    return gpus->count == 0 || wish == CK_JIT_UP_TO_THE_DRIVER;
}

static void warn_of_missing_ptx(const struct ck_area *area, const struct ck_gpus *gpus, size_t chosen)
{
    for (size_t i = 0; i < gpus->count; i++)
        if (!ck_driver_takes(area, gpus->sms[i], true))
            ck_cudart_warn(
                "JIT is forced, and area \"%s\" of table \"%s\" has no PTX that sm_%u can run, so its "
                "kernels will not launch: compile its source with code=compute_%u too",
                area->name, area->table, gpus->sms[i], gpus->sms[i]);
    if (gpus->count == 0 && chosen == 0)
        ck_cudart_warn(
            "JIT is forced, and area \"%s\" of table \"%s\" has no PTX, so its kernels will not launch",
            area->name, area->table);
}

static void log_artifact(const struct ck_area *area, const struct ck_artifact *artifact,
                         const struct ck_gpus *gpus, bool force_jit, double milliseconds)
{
    char buffer[CK_MOST_SMS * sizeof ", sm_100"];
    struct ck_text sms = ck_text_in(buffer, sizeof buffer);
    for (size_t i = 0; i < gpus->count; i++)
        if (ck_driver_takes(area, gpus->sms[i], force_jit) == artifact)
            ck_print(&sms, "%ssm_%u", sms.size ? ", " : "", gpus->sms[i]);
    const char *how = force_jit ? "forced JIT" : artifact->kind == CUKILN_KIND_PTX ? "JIT" : "the cubin";
    ck_cudart_log("registered %s.%s.%s sha256 %s (%s for %s); unpacked in %.2f ms", area->table, area->name,
                  ck_artifact_label(artifact).text, ck_hex(artifact->sha256).text, how,
                  sms.size ? sms.data : "any GPU that takes it", milliseconds);
}

/* The driver will be asked to load it, so every GPU must take it. */
static bool may_hash_late(const struct ck_area *area, const struct ck_artifact *artifact,
                          const struct ck_gpus *gpus)
{
    for (size_t i = 0; i < gpus->count; i++)
        if (ck_driver_takes(area, gpus->sms[i], false) != artifact)
            return false;
    return ck_may_hash_late(area, artifact);
}

static cukiln_status unpack_unhashed(const struct ck_area *area, const struct ck_artifact *artifact,
                                     struct ck_late_hash *late, struct ck_memory *fatbin)
{
    *fatbin = (struct ck_memory){.at_once = true};
    const struct ck_slice header = artifact->fatbin_header;
    const cukiln_status status = ck_fatbin_unpack_unverified(area, artifact, header, fatbin);
    if (!status)
        *late = (struct ck_late_hash){ck_fatbin_payload(fatbin, header), artifact->size,
                                      .expected = artifact->sha256};
    return status;
}

void ck_late_hash_run(void *argument)
{
    struct ck_late_hash *late = argument;
    late->has_passed = ck_digest_equal(ck_sha256(late->bytes, late->size), late->expected);
}

static cukiln_status unpack(const struct ck_area *area, const struct ck_gpus *gpus, struct ck_late_hash *late,
                            struct ck_memory *fatbin)
{
    const double start = ck_os_milliseconds();
    enum ck_jit_wish wish;
    cukiln_status status = ck_read_jit_wish(area, &wish);
    if (status)
        return status;
    const struct ck_artifact **chosen = calloc(area->artifacts.count, sizeof *chosen);
    if (!chosen)
        return cukiln_fail(CUKILN_ERROR_OUT_OF_MEMORY, "no memory for area \"%s\"", area->name);
    size_t count = 0;
    CK_EACH (const struct ck_artifact, artifact, area->artifacts)
        if (is_needed(area, artifact, gpus, wish))
            chosen[count++] = artifact;
    if (wish == CK_JIT_FORCED)
        warn_of_missing_ptx(area, gpus, count);
    if (late && count == 1 && may_hash_late(area, chosen[0], gpus))
        status = unpack_unhashed(area, chosen[0], late, fatbin);
    else if (count > 0)
        status = ck_fatbin_unpack(area, chosen, count, fatbin);
    const double milliseconds = ck_os_milliseconds() - start;
    for (size_t i = 0; !status && i < count; i++)
        log_artifact(area, chosen[i], gpus, wish == CK_JIT_FORCED, milliseconds);
    free((void *)chosen);
    return status;
}

void ck_module_image_make(uint64_t key, const struct ck_gpus *gpus, struct ck_late_hash *late,
                          struct ck_module_image *image)
{
    static _Alignas(CK_FATBIN_ALIGNMENT) const char empty[CK_FATBIN_HEADER_SIZE] = CK_FATBIN_START;
    *image = (struct ck_module_image){0};
    struct ck_area area;
    struct ck_area partner = {0};
    if (ck_directory_find(key, &area) != CUKILN_OK ||
        ck_directory_open_partner(&area, &partner) != CUKILN_OK ||
        unpack(&area, gpus, late, &image->memory) != CUKILN_OK)
        ck_cudart_warn("%s; that module's kernels will not launch", cukiln_error_message());
    ck_area_free(&area);
    ck_area_free(&partner);
    /* The fatbin lives as long as the module, and the room that its prefixes took may be as large again. */
    if (image->memory.bytes && image->memory.at_once)
        ck_os_pages_trim(image->memory.bytes, image->memory.size, ck_fatbin_size(&image->memory));
    const void *fatbin = image->memory.bytes ? (const void *)image->memory.bytes : empty;
    image->wrapper = (struct ck_fatbin_wrapper){CK_WRAPPER_MAGIC, CK_WRAPPER_VERSION, fatbin, 0};
}

void ck_module_image_free(struct ck_module_image *image)
{
    ck_memory_free(&image->memory);
}
