#include "runtime/pointers.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    LOWEST_HOST_ADDRESS = 1 << 16 /* neither Linux nor Windows maps memory below it */
};

/* The address at which the current context's kernels find that byte, or 0 if they cannot. */
static uint64_t device_address(const struct ck_launch_site *site, uint64_t address)
{
    unsigned long long mapped = 0;
    const unsigned result =
        site->driver->cuPointerGetAttribute(&mapped, CK_CU_POINTER_ATTRIBUTE_DEVICE_POINTER, address);
    return result ? 0 : mapped;
}

static cukiln_status node_allocates(const struct ck_launch_site *site, struct CUgraphNode_st *node,
                                    uint64_t address, bool *found)
{
    unsigned type = 0;
    cukiln_status status = CK_CALL(site->driver, cuGraphNodeGetType, node, &type);
    if (status || type != CK_CU_GRAPH_NODE_TYPE_MEM_ALLOC)
        return status;
    struct ck_allocation_node allocation = {0};
    status = CK_CALL(site->driver, cuGraphMemAllocNodeGetParams, node,
                     (struct CUDA_MEM_ALLOC_NODE_PARAMS_v1_st *)&allocation);
    *found = address >= allocation.address && address - allocation.address <= allocation.size;
    return status;
}

/* The driver knows nothing of memory that is allocated during a capture until the graph is launched. */
static cukiln_status capture_allocates(const struct ck_launch_site *site, uint64_t address, bool *found)
{
    size_t count = 0;
    cukiln_status status = CK_CALL(site->driver, cuGraphGetNodes, site->capture, NULL, &count);
    if (status || count == 0)
        return status;
    struct CUgraphNode_st **nodes = calloc(count, sizeof *nodes);
    if (!nodes)
        return cukiln_fail(CUKILN_ERROR_OUT_OF_MEMORY, "no memory for a list of %zu graph nodes", count);
    status = CK_CALL(site->driver, cuGraphGetNodes, site->capture, nodes, &count);
    for (size_t i = 0; !status && !*found && i < count; i++)
        status = node_allocates(site, nodes[i], address, found);
    free(nodes);
    return status;
}

/* The driver does not say where the heap of a kernel's malloc is. But it refuses to size that heap once a
 * kernel that uses it has run, and the host cannot read device memory. */
static bool may_be_in_heap(const struct ck_launch_site *site, uint64_t address)
{
    size_t size = 0;
    return !ck_os_can_read((const void *)(uintptr_t)address) && /* NOLINT(performance-no-int-to-ptr) */
           site->driver->cuCtxGetLimit(&size, CK_CU_LIMIT_MALLOC_HEAP_SIZE) == 0 &&
           site->driver->cuCtxSetLimit(CK_CU_LIMIT_MALLOC_HEAP_SIZE, size) == CK_CUDA_ERROR_INVALID_VALUE;
}

/* For an address that is in no allocation that the driver knows. */
static cukiln_status check_unknown(const struct ck_launch_site *site, uint64_t address, enum ck_doubt *doubt)
{
    const cukiln_runtime *runtime = site->runtime;
    if (address < LOWEST_HOST_ADDRESS)
        return cukiln_fail(CUKILN_ERROR_UNREACHABLE, "%" PRIu64 " is too small to be an address", address);
    if (device_address(site, address - 1) == address - 1) {
        *doubt = CK_PAST_THE_END;
        return CUKILN_OK;
    }
    bool captured = false;
    int reaches_host_memory = 0;
    cukiln_status status = CK_CALL(&runtime->driver, cuDeviceGetAttribute, &reaches_host_memory,
                                   CK_CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, runtime->device.handle);
    if (!status && site->capture)
        status = capture_allocates(site, address, &captured);
    if (status || captured || reaches_host_memory)
        return status;
    if (may_be_in_heap(site, address)) {
        *doubt = CK_MAYBE_IN_HEAP;
        return CUKILN_OK;
    }
    return cukiln_fail(CUKILN_ERROR_UNREACHABLE,
                       "%s cannot reach 0x%" PRIx64
                       ", which is ordinary host memory, was freed, or lies outside "
                       "its buffer%s",
                       runtime->device.label, address,
                       site->capture ? ", or belongs to another graph that has not been launched yet" : "");
}

cukiln_status ck_pointer_check(const struct ck_launch_site *site, uint64_t address, enum ck_doubt *doubt)
{
    *doubt = CK_NO_DOUBT;
    const uint64_t mapped = address ? device_address(site, address) : 0;
    if (mapped == address)
        return CUKILN_OK;
    const char *device = site->runtime->device.label;
    if (mapped)
        return cukiln_fail(CUKILN_ERROR_UNREACHABLE,
                           "0x%" PRIx64 " is registered host memory that %s reaches only as 0x%" PRIx64
                           ": pass what cuMemHostGetDevicePointer gives",
                           address, device, mapped);
    int owner = 0;
    if (site->driver->cuPointerGetAttribute(&owner, CK_CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, address) != 0)
        return check_unknown(site, address, doubt);
    return cukiln_fail(CUKILN_ERROR_UNREACHABLE,
                       "0x%" PRIx64
                       " is memory of device %d that %s has not been given access to: copy it, or "
                       "enable peer access",
                       address, owner, device);
}
