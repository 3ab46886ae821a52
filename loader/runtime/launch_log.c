#include "runtime/launch_log.h"

#include "runtime/parameters.h"
#include "runtime/report.h"

#include <inttypes.h>
#include <string.h>

enum {
    MOST_BYTES_SHOWN = 64,
    WORD_BYTES = 4
};

/* A struct, or an argument of unknown type, in the order of its bytes in memory. */
static void write_bytes(const uint8_t *bytes, size_t size, struct ck_text *out)
{
    ck_print(out, "{");
    for (size_t i = 0; i < size && i < MOST_BYTES_SHOWN; i++)
        ck_print(out, "%s%02x", i > 0 && i % WORD_BYTES == 0 ? " " : "", bytes[i]);
    ck_print(out, "%s}", size > MOST_BYTES_SHOWN ? " ..." : "");
}

static void write_argument(const struct ck_parameter *parameter, const void *value, struct ck_text *out)
{
    union {
        uint64_t bits;
        float single;
        double twice;
    } number = {0};
    const size_t size = parameter->size;
    const size_t kind = size > 0 && size <= sizeof number ? ck_parameter_kind(parameter) : 0;
    if (kind == 0) {
        write_bytes(value, size, out);
        return;
    }
    memcpy(&number, value, size);
    const uint64_t sign = UINT64_C(1) << (8 * size - 1);
    if (kind == CUKILN_IS_POINTER)
        ck_print(out, "0x%" PRIx64, number.bits);
    else if (kind == CUKILN_IS_UNSIGNED)
        ck_print(out, "%" PRIu64, number.bits);
    else if (kind == CUKILN_IS_SIGNED)
        ck_print(out, "%" PRId64, (int64_t)((number.bits ^ sign) - sign));
    else if (size == sizeof(float))
        ck_print(out, "%.9g", (double)number.single);
    else
        ck_print(out, "%.17g", number.twice);
}

static void write_size(const char *what, cukiln_dim3 size, struct ck_text *out)
{
    ck_print(out, "%s %ux%ux%u, ", what, size.x, size.y, size.z);
}

void ck_log_launch(const struct ck_call *call, const cukiln_launch_config *config, void *const *values)
{
    const struct ck_kernel *kernel = call->slot->kernel;
    char line[2000];
    struct ck_text out = ck_text_in(line, sizeof line);
    ck_print(&out, "launch %s.%.500s: ", call->runtime->modules[call->area_index].area->name,
             ck_kernel_title(kernel));
    write_size("grid", config->grid, &out);
    write_size("block", config->block, &out);
    if (config->cluster.x)
        write_size("cluster", ck_with_defaults(config->cluster), &out);
    if (config->shared_bytes)
        ck_print(&out, "%u shared bytes, ", config->shared_bytes);
    ck_print(&out, "device %d, stream 0x%" PRIxPTR ", arguments (", call->runtime->device.ordinal,
             (uintptr_t)config->stream);
    for (size_t i = 0; i < kernel->layout.count; i++) {
        ck_print(&out, "%s", i > 0 ? ", " : "");
        write_argument(&kernel->layout.items[i], values[i], &out);
    }
    ck_log(call->runtime, "%s%s", line, out.size < sizeof line ? ")" : "...");
}
