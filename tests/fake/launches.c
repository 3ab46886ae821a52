/* A function's attributes, and launches. */
#include "fake/images.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_THREADS = 1024,
    PORTABLE_CLUSTER = 8,
    LARGEST_CLUSTER = 16,
    LAST_LAUNCH_ATTRIBUTE = 16,
    FIRST_VERSION_WITH_MODES = 13050 /* of shared memory; the fake puts no limit on a launch that has one */
};

static uint64_t volume(cukiln_dim3 size)
{
    return (uint64_t)size.x * size.y * size.z;
}

static bool are_equal(cukiln_dim3 a, cukiln_dim3 b)
{
    return a.x == b.x && a.y == b.y && a.z == b.z;
}

static int most_threads(const struct CUfunc_st *function)
{
    return function->max_block.x ? (int)volume(function->max_block) : MOST_THREADS;
}

static int attribute_of(const struct CUfunc_st *function, unsigned attribute)
{
    switch (attribute) {
    case CK_CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
        return most_threads(function);
    case CK_CU_FUNC_ATTRIBUTE_NUM_REGS:
        return 4;
    case CK_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
        return function->dynamic_shared;
    case CK_CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH:
        return (int)function->cluster.x;
    case CK_CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT:
        return (int)function->cluster.y;
    case CK_CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH:
        return (int)function->cluster.z;
    case CK_CU_FUNC_ATTRIBUTE_SHARED_MEMORY_MODE:
        return function->shared_memory_mode;
    default:
        return 0;
    }
}

static unsigned set_attribute(struct CUfunc_st *function, unsigned attribute, int value)
{
    if (attribute == CK_CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED)
        function->large_clusters = value;
    else if (attribute == CK_CU_FUNC_ATTRIBUTE_SHARED_MEMORY_MODE)
        function->shared_memory_mode = value;
    else if (value <= SHARED_OPT_IN)
        function->dynamic_shared = value;
    return value <= SHARED_OPT_IN ? 0 : INVALID_VALUE;
}

static unsigned read_attribute(const struct ck_launch_attribute *attribute, struct fake_launch *made)
{
    const unsigned *words = attribute->value.words;
    if (attribute->id > (fake.config.version < FIRST_VERSION_WITH_MODES
                             ? LAST_LAUNCH_ATTRIBUTE
                             : CK_CU_LAUNCH_ATTRIBUTE_SHARED_MEMORY_MODE))
        return INVALID_VALUE;
    made->attributes |= 1U << attribute->id;
    if (attribute->id == CK_CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
        made->cooperative = words[0];
    if (attribute->id == CK_CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
        made->cluster = (cukiln_dim3){words[0], words[1], words[2]};
    if (attribute->id == CK_CU_LAUNCH_ATTRIBUTE_PRIORITY)
        made->priority = (int)words[0];
    return 0;
}

/* A block of one thread passes for any .reqntid. */
static unsigned check_sizes(const struct CUfunc_st *function, cukiln_dim3 grid, cukiln_dim3 block)
{
    const uint64_t threads = volume(block);
    const bool block_fits = threads > 0 && threads <= (uint64_t)most_threads(function) && block.z <= 64;
    const bool as_required = !function->block.x || threads == 1 || are_equal(block, function->block);
    const bool grid_fits = volume(grid) > 0 && grid.x <= INT32_MAX && grid.y <= 65535 && grid.z <= 65535;
    return block_fits && as_required && grid_fits ? 0 : INVALID_VALUE;
}

static unsigned check_cluster(const struct CUfunc_st *function, cukiln_dim3 grid, cukiln_dim3 given)
{
    const cukiln_dim3 cluster = given.x ? given : function->cluster;
    if (volume(cluster) == 0)
        return 0;
    const bool fits = volume(cluster) <= (function->large_clusters ? LARGEST_CLUSTER : PORTABLE_CLUSTER);
    const bool as_required = !function->cluster.x || are_equal(cluster, function->cluster);
    const bool divides = grid.x % cluster.x == 0 && grid.y % cluster.y == 0 && grid.z % cluster.z == 0;
    return fits && as_required && divides ? 0 : INVALID_CLUSTER_SIZE;
}

static unsigned check_launch(const struct ck_launch_config *config, const struct CUfunc_st *function,
                             struct fake_launch *made)
{
    unsigned refusal = 0;
    for (unsigned i = 0; !refusal && i < config->attribute_count; i++)
        refusal = read_attribute(&config->attributes[i], made);
    const bool has_mode =
        function->shared_memory_mode || made->attributes >> CK_CU_LAUNCH_ATTRIBUTE_SHARED_MEMORY_MODE;
    if (!has_mode && (int)config->shared_bytes > function->dynamic_shared)
        return INVALID_VALUE;
    if (!refusal)
        refusal = check_sizes(function, made->grid, made->block);
    return refusal ? refusal : check_cluster(function, made->grid, made->cluster);
}

static unsigned launch(const struct ck_launch_config *config, struct CUfunc_st *function, void **values)
{
    struct owner owner;
    unsigned refusal = stream_owner(config->stream, &owner);
    if (refusal)
        return refusal;
    if (!is_alive(function->module->owner) ||
        root_of(owner.context) != root_of(function->module->owner.context))
        return INVALID_HANDLE;
    struct fake_launch made = {.grid = config->grid, .block = config->block, .stream = config->stream};
    refusal = check_launch(config, function, &made);
    if (refusal) {
        invalidate_capture(config->stream);
        return refusal;
    }
    for (size_t i = 0; i < function->count; i++)
        memcpy(made.parameters + function->offsets[i], values[i], function->sizes[i]);
    if (function->traps && !capture_of(config->stream))
        root_of(owner.context)->coming_fault = LAUNCH_FAILED;
    fake.last_launch = made;
    fake.counts.launches++;
    return 0;
}

struct fake_launch fake_last_launch(void)
{
    return fake.last_launch;
}

/* clang-format off */
unsigned cuFuncGetAttribute(int *value, unsigned attribute, struct CUfunc_st *function) GUARDED((*value = attribute_of(function, attribute), 0))
unsigned cuFuncSetAttribute(struct CUfunc_st *function, unsigned attribute, int value) GUARDED(set_attribute(function, attribute, value))
unsigned cuOccupancyMaxPotentialBlockSize(int *grid, int *block, struct CUfunc_st *function, size_t (*by_block)(int), size_t shared, int most)
    GUARDED((*grid = 80, *block = most_threads(function), by_block || most || (int)shared > function->dynamic_shared ? INVALID_VALUE : 0))
unsigned cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, struct CUfunc_st *function, int threads, size_t shared)
    GUARDED((*blocks = (int)shared > function->dynamic_shared ? 0 : 2 * MOST_THREADS / threads, 0))
unsigned cuLaunchKernelEx(const struct CUlaunchConfig_st *config, struct CUfunc_st *function, void **values, void **extra)
    GUARDED(extra ? INVALID_VALUE : launch((const struct ck_launch_config *)config, function, values))
unsigned cuLaunchKernel(struct CUfunc_st *function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,
                        unsigned shared, struct CUstream_st *stream, void **values, void **extra)
    GUARDED(extra ? INVALID_VALUE : launch(&(struct ck_launch_config){{gx, gy, gz}, {bx, by, bz}, shared, stream, NULL, 0}, function, values))
    /* clang-format on */
