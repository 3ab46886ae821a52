#include "runtime/jit.h"

#include "base/endian.h"
#include "table/fatbin.h"

#include <stdlib.h>
#include <string.h>

/* What follows the fields of the entry's header that is made here. */
enum {
    OPTIONS_OFFSET = CK_ENTRY_FIELDS_END,
    OPTIONS_SIZE = OPTIONS_OFFSET + 4,
    OPTIONS = OPTIONS_SIZE + 4
};

enum {
    CUDA_MAJOR_LESS_PTX_MAJOR = 4 /* CUDA 12.8 brought PTX 8.7, and so on */
};

/* The caller's to free. NULL if memory is lacking. */
static uint8_t *make_header(const struct ck_artifact *ptx, const char *options, size_t *size)
{
    const uint32_t options_size = (uint32_t)strlen(options);
    *size = OPTIONS + (options_size / CK_FATBIN_ALIGNMENT + 1) * (size_t)CK_FATBIN_ALIGNMENT;
    uint8_t *header = calloc(1, *size);
    if (!header)
        return NULL;
    const uint16_t suffix = ptx->tier.suffix;
    const uint32_t suffix_flag = suffix == 'a'   ? CK_ENTRY_FLAG_SUFFIX_A
                                 : suffix == 'f' ? CK_ENTRY_FLAG_SUFFIX_F
                                                 : 0;
    /* In ascending order, so each field overwrites the zeros that a shorter one before it has left. The minor
     * version stays 0, since JIT reads the exact version from the text. */
    const uint32_t fields[][2] = {
        {CK_ENTRY_KIND, CK_ENTRY_KIND_PTX},
        {CK_ENTRY_HEADER_VERSION, CK_ENTRY_VERSION_1_1},
        {CK_ENTRY_OPTIONS_PLACE, OPTIONS_OFFSET},
        {CK_ENTRY_MAJOR_VERSION, ptx->min_driver / 1000 - CUDA_MAJOR_LESS_PTX_MAJOR},
        {CK_ENTRY_ARCHITECTURE, ptx->tier.number},
        {CK_ENTRY_FLAGS, CK_ENTRY_FLAG_64_BITS | CK_ENTRY_FLAG_LINUX | suffix_flag},
        {OPTIONS_OFFSET, OPTIONS},
        {OPTIONS_SIZE, options_size},
    };
    for (size_t i = 0; i < CK_COUNT(fields); i++)
        ck_put((char *)header + fields[i][0], fields[i][1], sizeof(uint32_t));
    memcpy(header + OPTIONS, options, options_size + 1);
    return header;
}

cukiln_status ck_jit_unpack(const struct ck_area *area, const struct ck_artifact *ptx,
                            struct ck_memory *image)
{
    struct ck_slice header = ptx->fatbin_header;
    uint8_t *made = NULL;
    if (area->jit_options)
        header.bytes = made = make_header(ptx, area->jit_options, &header.size);
    if (header.size == 0)
        return ck_unpack(area, ptx, image);
    if (!header.bytes)
        return cukiln_fail(CUKILN_ERROR_OUT_OF_MEMORY, "no memory for area \"%s\"", area->name);
    cukiln_status status = ck_fatbin_unpack_unverified(area, ptx, header, image);
    if (!status)
        status = ck_verify(area, ptx, ck_fatbin_payload(image, header));
    if (status)
        ck_memory_free(image);
    free(made);
    return status;
}
