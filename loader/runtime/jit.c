#include "runtime/jit.h"

#include "base/endian.h"

#include <string.h>

/* A fatbin's header, then that of its one entry, which ends with the options. The PTX follows. */
enum field {
    FATBIN_MAGIC = 0,
    FATBIN_VERSION = 4,
    FATBIN_HEADER_SIZE = 6,
    FATBIN_ENTRIES_SIZE = 8,
    ENTRY = 16,
    ENTRY_KIND = ENTRY + 0,
    ENTRY_VERSION = ENTRY + 2,
    ENTRY_HEADER_SIZE = ENTRY + 4,
    ENTRY_PAYLOAD_SIZE = ENTRY + 8,
    ENTRY_OPTIONS_PLACE = ENTRY + 20,
    ENTRY_PTX_MINOR = ENTRY + 24,
    ENTRY_PTX_MAJOR = ENTRY + 26,
    ENTRY_ARCHITECTURE = ENTRY + 28,
    ENTRY_FLAGS = ENTRY + 40,
    OPTIONS_OFFSET = ENTRY + 64,
    OPTIONS_SIZE = ENTRY + 68,
    OPTIONS = ENTRY + 72
};

enum {
    KIND_PTX = 1,
    FLAG_64_BITS = 0x1,
    FLAG_LINUX = 0x10,
    FLAG_SUFFIX_A = 0x100000,
    FLAG_SUFFIX_F = 0x200000,
    CUDA_MAJOR_LESS_PTX_MAJOR = 4 /* CUDA 12.8 brought PTX 8.7, and so on */
};

/* With room for a NUL. */
static uint32_t padded(size_t size)
{
    return (uint32_t)(size / 8 * 8 + 8);
}

bool ck_jit_add_options(const struct ck_artifact *ptx, const char *options, struct ck_memory *image)
{
    const uint32_t options_size = (uint32_t)strlen(options);
    const uint32_t text = OPTIONS + padded(options_size);
    const uint32_t size = text + padded(ptx->size);
    struct ck_memory fatbin = {0};
    if (!ck_memory_allocate(&fatbin, size))
        return false;

    const uint16_t suffix = ptx->tier.suffix;
    const uint32_t suffix_flag = suffix == 'a' ? FLAG_SUFFIX_A : suffix == 'f' ? FLAG_SUFFIX_F : 0;
    /* In ascending order, so each field overwrites the zeros that a shorter one before it has left. */
    const uint32_t fields[][2] = {
        {FATBIN_MAGIC, 0xba55ed50},
        {FATBIN_VERSION, 1},
        {FATBIN_HEADER_SIZE, ENTRY},
        {FATBIN_ENTRIES_SIZE, size - ENTRY},
        {ENTRY_KIND, KIND_PTX},
        {ENTRY_VERSION, 0x0101},
        {ENTRY_HEADER_SIZE, text - ENTRY},
        {ENTRY_PAYLOAD_SIZE, size - text},
        {ENTRY_OPTIONS_PLACE, OPTIONS_OFFSET - ENTRY},
        {ENTRY_PTX_MINOR, 0}, /* JIT reads the exact version from the text */
        {ENTRY_PTX_MAJOR, ptx->min_driver / 1000 - CUDA_MAJOR_LESS_PTX_MAJOR},
        {ENTRY_ARCHITECTURE, ptx->tier.number},
        {ENTRY_FLAGS, FLAG_64_BITS | FLAG_LINUX | suffix_flag},
        {OPTIONS_OFFSET, OPTIONS - ENTRY},
        {OPTIONS_SIZE, options_size},
    };
    memset(fatbin.bytes, 0, size);
    for (size_t i = 0; i < CK_COUNT(fields); i++)
        ck_put((char *)fatbin.bytes + fields[i][0], fields[i][1], sizeof(uint32_t));
    memcpy(fatbin.bytes + OPTIONS, options, options_size + 1);
    memcpy(fatbin.bytes + text, image->bytes, ptx->size);
    ck_memory_free(image);
    *image = fatbin;
    return true;
}
