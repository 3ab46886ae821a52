#include "device/access.h"

#include <string.h>

enum {
    FILLED_BY_COLUMNS = 16 << 10,
    LARGEST_COPY = 1 << 30
};

union value {
    uint8_t byte;
    uint16_t half_word;
    uint32_t words[2];
};

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* The driver has no fill of 8 bytes. It can take a range as rows of two words and fill each column, but 500
 * times more slowly than it copies. So that fills only the start, which is then copied over the rest. */
static cukiln_status fill_pairs(const struct ck_device_driver *driver, struct CUstream_st *stream,
                                uint64_t address, size_t size, const uint32_t words[2])
{
    const size_t pair = 2 * sizeof *words;
    if (words[0] == words[1])
        return CK_CALL(driver, cuMemsetD32Async, address, words[0], size / sizeof *words, stream);
    size_t done = smaller(size, FILLED_BY_COLUMNS);
    cukiln_status status = CUKILN_OK;
    for (size_t column = 0; !status && column < 2; column++)
        status = CK_CALL(driver, cuMemsetD2D32Async, address + column * sizeof *words, pair, words[column], 1,
                         done / pair, stream);
    while (!status && done < size) {
        const size_t step = smaller(smaller(done, LARGEST_COPY), size - done);
        status = CK_CALL(driver, cuMemcpyDtoDAsync_v2, address + done, address, step, stream);
        done += step;
    }
    return status;
}

static cukiln_status fill_range(const struct ck_device_driver *driver, struct CUstream_st *stream,
                                struct ck_range range, const void *value, size_t value_size)
{
    const uint64_t address = range.buffer->address + range.offset;
    if (address % value_size != 0 || range.size % value_size != 0)
        return cukiln_fail(CUKILN_ERROR_INVALID_ARGUMENT,
                           "%zu bytes at offset %zu are not a whole number of aligned values of %zu bytes",
                           range.size, range.offset, value_size);

    union value given = {0};
    memcpy(&given, value, value_size);
    const size_t count = range.size / value_size;
    switch (value_size) {
    case 1:
        return CK_CALL(driver, cuMemsetD8Async, address, given.byte, count, stream);
    case 2:
        return CK_CALL(driver, cuMemsetD16Async, address, given.half_word, count, stream);
    case 4:
        return CK_CALL(driver, cuMemsetD32Async, address, given.words[0], count, stream);
    default:
        return fill_pairs(driver, stream, address, range.size, given.words);
    }
}

cukiln_status cukiln_fill(cukiln_runtime *runtime, struct CUstream_st *stream, const cukiln_buffer *buffer,
                          size_t offset, size_t size, const void *value, size_t value_size)
{
    if (!value)
        return ck_refuse_null("cukiln_fill");
    if (value_size != 1 && value_size != 2 && value_size != 4 && value_size != 8)
        return cukiln_fail(CUKILN_ERROR_INVALID_ARGUMENT,
                           "a fill's value has 1, 2, 4 or 8 bytes, and not %zu", value_size);
    const struct ck_range range = {buffer, offset, size};
    struct ck_access access;
    cukiln_status status = ck_access_range(runtime, stream, range, &access);
    if (!status && size > 0)
        status = fill_range(access.driver, stream, range, value, value_size);
    return ck_access_end(&access, status);
}
