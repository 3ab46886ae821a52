/* Holds what we read from other people's cubins against what the driver says of them.
 * usage: test_cubins LIBRARY, such as libcurand.so, whose fatbins have cubins for this GPU. */
#include "gpu/check.h"

#include "code/cubin_interface.h"
#include "code/cubin_target.h"
#include "code/fatbin.h"
#include "frontend/fatbin_unpack.h"
#include "support/system.h"

#include <cukiln/device.h>

enum {
    ATTRIBUTE_MAX_THREADS = 0
};

struct counts {
    size_t cubins;
    size_t kernels;
    size_t parameters;
    size_t variables;
};

static const char *library;

static void check_kernel(struct CUmod_st *module, const struct ck_kernel *kernel)
{
    struct CUfunc_st *function;
    size_t offset;
    size_t size;
    OK(core.cuModuleGetFunction(&function, module, kernel->symbol));
    for (size_t i = 0; i < kernel->layout.count; i++) {
        OK(extra.cuFuncGetParamInfo(function, i, &offset, &size));
        EQUAL(kernel->layout.items[i].offset, offset);
        EQUAL(kernel->layout.items[i].size, size);
    }
    CHECK(extra.cuFuncGetParamInfo(function, kernel->layout.count, &offset, &size) != 0);
    int threads;
    OK(core.cuFuncGetAttribute(&threads, ATTRIBUTE_MAX_THREADS, function));
    if (kernel->bounds.max_threads)
        EQUAL(kernel->bounds.max_threads, threads);
}

static void check_cubin(struct ck_bytes bytes, struct counts *counts)
{
    struct ck_arena arena = {0};
    struct ck_cubin_interface interface;
    struct CUmod_st *module;
    unsigned (*count_functions)(unsigned *, struct CUmod_st *);
    unsigned count;
    CHECK(ck_cubin_read_interface(&arena, bytes, &interface));
    OK(core.cuModuleLoadDataEx(&module, ck_copy(&arena, bytes.data, bytes.size), 0, NULL, NULL));
    OK(cukiln_driver_symbol("cuModuleGetFunctionCount", &count_functions));
    OK(count_functions(&count, module));
    EQUAL(interface.kernels.count, count);
    CK_EACH (const struct ck_kernel, kernel, interface.kernels) {
        check_kernel(module, kernel);
        counts->parameters += kernel->layout.count;
    }
    CK_EACH (const struct ck_global, global, interface.globals) {
        unsigned long long address;
        size_t size;
        OK(core.cuModuleGetGlobal_v2(&address, &size, module, global->symbol));
        EQUAL(global->size, size);
    }
    counts->cubins++;
    counts->kernels += interface.kernels.count;
    counts->variables += interface.globals.count;
    OK(core.cuModuleUnload(module));
    ck_arena_free(&arena);
}

static void check_fatbin(struct ck_fatbin *fatbin, uint32_t sm, struct counts *counts)
{
    for (struct ck_fatbin_entry entry; ck_fatbin_next(fatbin, &entry);) {
        if (entry.kind != CK_ENTRY_CUBIN || entry.target.number != sm)
            continue;
        struct ck_arena arena = {0};
        struct ck_bytes bytes;
        struct ck_cubin_target target;
        CHECK(unpack_entry(unpacker_open(&arena), &entry, UINT64_MAX, &bytes));
        CHECK(ck_cubin_read_target(bytes, &target));
        EQUAL(ck_tier_compare(target.tier, entry.target), 0);
        check_cubin(bytes, counts);
        ck_arena_free(&arena);
    }
}

static void every_cubin_is_read_as_the_driver_reads_it(void)
{
    struct CUctx_st *context;
    cukiln_device_info device;
    cukiln_blob file;
    OK(cukiln_driver_start(NULL));
    OK(cukiln_device_query(0, &device));
    OK(core.cuDevicePrimaryCtxRetain(&context, 0));
    OK(core.cuCtxSetCurrent(context));
    CHECK(ck_map_file(library, &file));

    struct counts counts = {0};
    const char *end = (const char *)file.bytes + file.size;
    const size_t mark = sizeof CK_FATBIN_START - 1;
    for (const char *at = file.bytes; (at = memmem(at, (size_t)(end - at), CK_FATBIN_START, mark));
         at += mark) {
        struct ck_fatbin fatbin;
        if (ck_fatbin_open((struct ck_bytes){at, (size_t)(end - at)}, &fatbin))
            check_fatbin(&fatbin, device.sm, &counts);
    }
    printf("%zu cubins for sm_%u: %zu kernels, %zu parameters, %zu variables\n", counts.cubins, device.sm,
           counts.kernels, counts.parameters, counts.variables);
    CHECK(counts.parameters > 0);
}

int main(int count, char **arguments)
{
    static const struct gpu_case cases[] = {CASE(every_cubin_is_read_as_the_driver_reads_it)};
    if (count != 2) {
        fputs("usage: test_cubins LIBRARY\n", stderr);
        return 2;
    }
    library = arguments[1];
    return run_cases(cases, CK_COUNT(cases));
}
