/* What a kernel uses, and the block size that suits it. */
#include "runtime/call.h"

static cukiln_status query_attributes(const struct ck_call *call, cukiln_kernel_info *info)
{
    const struct {
        unsigned attribute;
        uint32_t *field;
    } fields[] = {
        {CK_CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, &info->max_threads},
        {CK_CU_FUNC_ATTRIBUTE_NUM_REGS, &info->registers},
        {CK_CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, &info->static_shared_bytes},
        {CK_CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES, &info->constant_bytes},
        {CK_CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, &info->local_bytes},
    };
    const struct ck_driver *driver = &call->runtime->driver;
    int shared_bytes = 0;
    cukiln_status status =
        CK_CALL(driver, cuDeviceGetAttribute, &shared_bytes,
                CK_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, call->runtime->device.handle);
    for (size_t i = 0; !status && i < CK_COUNT(fields); i++) {
        int value = 0;
        status = CK_CALL(driver, cuFuncGetAttribute, &value, fields[i].attribute, call->slot->function);
        *fields[i].field = (uint32_t)value;
    }
    info->max_dynamic_shared_bytes = (uint32_t)shared_bytes - info->static_shared_bytes;
    return status ? status : ck_call_required_cluster(call, &info->required_cluster);
}

cukiln_status cukiln_kernel_query(cukiln_runtime *runtime, cukiln_kernel kernel, cukiln_kernel_info *info)
{
    if (!info)
        return ck_refuse_null("cukiln_kernel_query");
    *info = (cukiln_kernel_info){0};
    struct ck_call call;
    cukiln_status status = ck_call_begin(&call, runtime, kernel);
    if (status)
        return status;
    const struct ck_kernel *record = call.slot->kernel;
    info->name = ck_kernel_title(record);
    info->symbol = record->symbol;
    info->parameter_count = (uint32_t)record->layout.count;
    if (record->bounds.block.x)
        info->required_block = ck_with_defaults(record->bounds.block);
    info->grid_counts_clusters = record->bounds.grid_counts_clusters;
    status = query_attributes(&call, info);
    return ck_call_end(&call, status);
}

/* The driver's own choice of a block size overlooks .reqntid. */
static cukiln_status fill_the_device(const struct ck_call *call, int threads, uint32_t shared_bytes,
                                     int *blocks)
{
    const struct ck_driver *driver = &call->runtime->driver;
    struct {
        CK_OCCUPANCY_ENTRIES(CK_DECLARE_ENTRY)
    } occupancy;
    int multiprocessors = 0;
    int resident = 0;
    cukiln_status status = cukiln_driver_symbol("cuOccupancyMaxActiveBlocksPerMultiprocessor",
                                                &occupancy.cuOccupancyMaxActiveBlocksPerMultiprocessor);
    if (!status)
        status = CK_CALL(&occupancy, cuOccupancyMaxActiveBlocksPerMultiprocessor, &resident,
                         call->slot->function, threads, shared_bytes);
    if (!status)
        status = CK_CALL(driver, cuDeviceGetAttribute, &multiprocessors,
                         CK_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, call->runtime->device.handle);
    *blocks = resident * multiprocessors;
    return status;
}

/* A grid has only whole clusters, and under __block_size__ it counts those in place of blocks. */
static uint32_t grid_for(const struct ck_call *call, cukiln_dim3 cluster, uint32_t blocks)
{
    const uint32_t cluster_blocks = cluster.x ? (uint32_t)ck_volume(ck_with_defaults(cluster)) : 1;
    const uint32_t clusters = blocks > 0 && blocks < cluster_blocks ? 1 : blocks / cluster_blocks;
    return call->slot->kernel->bounds.grid_counts_clusters ? clusters : clusters * cluster_blocks;
}

cukiln_status cukiln_block_size(cukiln_runtime *runtime, cukiln_kernel kernel, uint32_t shared_bytes,
                                uint32_t *threads, uint32_t *blocks)
{
    if (!threads)
        return ck_refuse_null("cukiln_block_size");
    struct ck_call call;
    cukiln_status status = ck_call_begin(&call, runtime, kernel);
    if (status)
        return status;
    int grid = 0;
    int block = (int)ck_volume(ck_with_defaults(call.slot->kernel->bounds.block));
    status = ck_call_prepare(&call, shared_bytes);
    if (!status)
        status = block ? fill_the_device(&call, block, shared_bytes, &grid)
                       : CK_CALL(&runtime->driver, cuOccupancyMaxPotentialBlockSize, &grid, &block,
                                 call.slot->function, NULL, shared_bytes, 0);
    cukiln_dim3 cluster = {0};
    if (!status)
        status = ck_call_required_cluster(&call, &cluster);
    *threads = (uint32_t)block;
    if (blocks)
        *blocks = grid_for(&call, cluster, (uint32_t)grid);
    return ck_call_end(&call, status);
}
