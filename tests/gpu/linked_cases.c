/* Linked areas on a real GPU. */
#include "gpu/check.h"

#include "linked_launch.h"

#include <cukiln/device.h>

enum {
    WIDTH = 8,
    PARENTS = 4
};

static cukiln_runtime *open_linked(bool force_jit)
{
    const cukiln_options options = {
        .size = sizeof options, .force_ptx_jit = force_jit, .ignore_environment = true};
    cukiln_runtime *gpu;
    OK(cukiln_open(&linked_table, &options, &gpu));
    return gpu;
}

static cukiln_buffer variable(cukiln_runtime *gpu, const char *name, size_t expected_size)
{
    cukiln_buffer buffer = {0};
    OK(cukiln_global(gpu, LINKED_SHARED, name, &buffer.address, &buffer.size));
    EQUAL(buffer.size, expected_size);
    return buffer;
}

static void run_three_files(bool force_jit)
{
    cukiln_runtime *gpu = open_linked(force_jit);
    const cukiln_launch_config config = {.grid = {1, 1, 1}, .block = {WIDTH, 1, 1}};
    const float gain = 3;
    float values[WIDTH];
    for (int i = 0; i < WIDTH; i++)
        values[i] = (float)i;
    cukiln_buffer buffer;
    OK(more.cuMemcpyHtoDAsync_v2(variable(gpu, "gain", sizeof gain).address, &gain, sizeof gain, NULL));
    OK(cukiln_alloc(gpu, NULL, sizeof values, &buffer));
    OK(cukiln_copy_to_device(gpu, NULL, &buffer, 0, values, sizeof values));
    OK(linked_shared_apply(gpu, &config, cukiln_pointer(&buffer)));
    OK(cukiln_copy_to_host(gpu, NULL, &buffer, 0, values, sizeof values));
    for (int i = 0; i < WIDTH; i++)
        CHECK(values[i] == ((float)(i * i) + gain) * gain);

    uint32_t calls = 0;
    OK(more.cuMemcpyDtoHAsync_v2(&calls, variable(gpu, "calls", sizeof calls).address, sizeof calls, NULL));
    OK(cukiln_synchronize(gpu));
    EQUAL(calls, WIDTH);
    cukiln_identity identity;
    OK(cukiln_loaded(gpu, LINKED_SHARED, &identity));
    EQUAL(identity.kind, force_jit ? CUKILN_KIND_PTX : CUKILN_KIND_CUBIN);
    cukiln_close(gpu);
}

static void three_files_share_a_constant_from_their_cubin(void)
{
    run_three_files(false);
}

static void three_files_share_a_constant_under_forced_jit(void)
{
    run_three_files(true);
}

static void a_parent_launches_children(void)
{
    cukiln_runtime *gpu = open_linked(false);
    const cukiln_launch_config config = {.grid = {1, 1, 1}, .block = {PARENTS, 1, 1}};
    int32_t values[PARENTS][WIDTH];
    cukiln_buffer buffer;
    cukiln_identity pinned;
    OK(cukiln_resolve(gpu, LINKED_NESTED, &pinned));
    OK(cukiln_load(gpu, &pinned));
    OK(cukiln_alloc_zeroed(gpu, NULL, sizeof values, &buffer));
    OK(linked_nested_parent(gpu, &config, cukiln_pointer(&buffer), WIDTH));
    OK(cukiln_copy_to_host(gpu, NULL, &buffer, 0, values, sizeof values));
    for (int parent = 0; parent < PARENTS; parent++)
        for (int i = 0; i < WIDTH; i++)
            EQUAL(values[parent][i], 100 * parent + i);
    cukiln_close(gpu);
}

static void forced_jit_says_why_a_parent_has_no_ptx(void)
{
    cukiln_runtime *gpu = open_linked(true);
    struct CUfunc_st *function;
    EQUAL(cukiln_function(gpu, LINKED_NESTED_PARENT, &function), CUKILN_ERROR_NO_ARTIFACT);
    CHECK(strstr(cukiln_error_message(), "device runtime"));
    cukiln_close(gpu);
}

int main(void)
{
    static const struct gpu_case cases[] = {
        CASE(three_files_share_a_constant_from_their_cubin),
        CASE(three_files_share_a_constant_under_forced_jit),
        CASE(a_parent_launches_children),
        CASE(forced_jit_says_why_a_parent_has_no_ptx),
    };
    return run_cases(cases, CK_COUNT(cases));
}
