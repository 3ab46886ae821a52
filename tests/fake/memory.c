/* Memory, and what the driver knows of a pointer. Device memory is the host's. */
#include "fake/state.h"

#include <stdlib.h>
#include <string.h>

enum {
    DEVICE_BYTES = 1 << 30
};

struct CUmemPoolHandle_st {
    uint64_t attributes[9];
};

static struct CUmemPoolHandle_st the_pool;

static void *at(unsigned long long address)
{
    return (void *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
}

void add_range(const void *bytes, size_t size, int device)
{
    struct range *range = keep(sizeof *range);
    *range = (struct range){fake.ranges, (uintptr_t)bytes, size, device, false};
    fake.ranges = range;
}

/* The link that points to the range with this byte in it, or to NULL. */
static struct range **find_range(unsigned long long address)
{
    struct range **link = &fake.ranges;
    while (*link && (address < (*link)->address || address - (*link)->address >= (*link)->size))
        link = &(*link)->next;
    return link;
}

static unsigned check_allocation(size_t size, struct CUstream_st *stream, struct owner *owner)
{
    if (size == 0 || size > DEVICE_BYTES)
        return size ? NO_MEMORY : INVALID_VALUE;
    const unsigned refusal = stream_owner(stream, owner);
    return refusal || capture_of(stream) ? refusal : check_no_capture();
}

/* Its memory is unknown to the driver until the graph is launched, which in the fake it never is. */
static unsigned capture_allocation(unsigned long long *address, size_t size, struct CUgraph_st *graph)
{
    struct CUgraphNode_st *node = keep(sizeof *node);
    *address = (uintptr_t)keep(size);
    *node = (struct CUgraphNode_st){graph->allocations, *address, size};
    graph->allocations = node;
    return 0;
}

static unsigned allocate(unsigned long long *address, size_t size, struct CUstream_st *stream)
{
    struct owner owner;
    const unsigned refusal = check_allocation(size, stream, &owner);
    if (refusal || capture_of(stream))
        return refusal ? refusal : capture_allocation(address, size, capture_of(stream));
    void *bytes = malloc(size);
    if (!bytes)
        return NO_MEMORY;
    *address = (uintptr_t)memset(bytes, 0xa5, size);
    add_range(bytes, size, owner.context->device);
    fake.counts.allocations++;
    return 0; /* NOLINT(clang-analyzer-unix.Malloc): the address holds it */
}

static unsigned allocate_pooled(unsigned long long *address, size_t size, struct CUmemPoolHandle_st *pool,
                                struct CUstream_st *stream)
{
    const unsigned result = allocate(address, size, stream);
    if (!result && !capture_of(stream))
        pool->attributes[CK_CU_MEMPOOL_ATTR_USED_MEM_CURRENT] += size;
    return result;
}

/* Pinned or managed. It is never freed, since a test may make the call that frees it fail. */
static unsigned allocate_shared(void **bytes, size_t size)
{
    struct owner owner;
    const unsigned refusal = check_allocation(size, NULL, &owner);
    if (refusal)
        return refusal;
    *bytes = keep(size);
    add_range(*bytes, size, owner.context->device);
    fake.ranges->shared = true;
    fake.counts.allocations++;
    fake.counts.pinned_bytes = size;
    return 0;
}

static unsigned allocate_managed(unsigned long long *address, size_t size)
{
    void *bytes = NULL;
    const unsigned result = allocate_shared(&bytes, size);
    *address = (uintptr_t)bytes;
    return result;
}

static unsigned release(unsigned long long address, struct CUmemPoolHandle_st *pool)
{
    struct range **link = find_range(address);
    const struct range *range = *link;
    if (!range || range->address != address)
        return INVALID_VALUE;
    if (check_no_capture())
        return CAPTURE_UNSUPPORTED;
    if (pool)
        pool->attributes[CK_CU_MEMPOOL_ATTR_USED_MEM_CURRENT] -= range->size;
    if (!range->shared)
        free(at(address));
    *link = range->next;
    fake.counts.allocations--;
    return 0;
}

static unsigned release_pooled(unsigned long long address, struct CUstream_st *stream)
{
    const unsigned refusal = check_stream(stream);
    return refusal || capture_of(stream) ? refusal : release(address, &the_pool);
}

static unsigned pointer_attribute(void *value, unsigned attribute, unsigned long long address)
{
    struct owner owner;
    const struct range *range = *find_range(address);
    if (range && attribute == CK_CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL) {
        *(int *)value = range->device;
        return 0;
    }
    const unsigned refusal = current_owner(&owner);
    if (refusal || !range)
        return refusal ? refusal : INVALID_VALUE;
    *(unsigned long long *)value = address;
    const bool reachable = range->shared || range->device == owner.context->device;
    return attribute == CK_CU_POINTER_ATTRIBUTE_DEVICE_POINTER && reachable ? 0 : INVALID_VALUE;
}

static unsigned list_nodes(const struct CUgraph_st *graph, struct CUgraphNode_st **nodes, size_t *count)
{
    size_t listed = 0;
    for (struct CUgraphNode_st *node = graph->allocations; node && (!nodes || listed < *count);
         node = node->next) {
        if (nodes)
            nodes[listed] = node;
        listed++;
    }
    *count = listed;
    return 0;
}

static unsigned describe_node(const struct CUgraphNode_st *node, struct ck_allocation_node *description)
{
    *description = (struct ck_allocation_node){.size = node->size, .address = node->address};
    return 0;
}

/* Writes `count` values, each `step` bytes after the last. */
static unsigned fill(unsigned long long address, const void *value, size_t size, size_t step, size_t count,
                     struct CUstream_st *stream)
{
    if (address % size != 0)
        return INVALID_VALUE;
    if (!capture_of(stream) && step == 1)
        memset(at(address), *(const uint8_t *)value, count);
    for (size_t i = 0; !capture_of(stream) && step > 1 && i < count; i++)
        memcpy(at(address + i * step), value, size);
    return check_stream(stream);
}

static unsigned copy(void *to, const void *from, size_t size, struct CUstream_st *stream)
{
    if (!capture_of(stream))
        memcpy(to, from, size);
    return check_stream(stream);
}

/* clang-format off */
unsigned cuDeviceGetDefaultMemPool(struct CUmemPoolHandle_st **pool, int device) GUARDED((*pool = &the_pool, fake.config.no_pools || device < 0 ? INVALID_VALUE : 0))
unsigned cuMemPoolGetAttribute(struct CUmemPoolHandle_st *pool, unsigned attribute, void *value) GUARDED((*(uint64_t *)value = pool->attributes[attribute], check_no_capture()))
unsigned cuMemPoolSetAttribute(struct CUmemPoolHandle_st *pool, unsigned attribute, void *value) GUARDED((pool->attributes[attribute] = *(uint64_t *)value, check_no_capture()))
unsigned cuMemGetInfo_v2(size_t *available, size_t *total) GUARDED((*available = DEVICE_BYTES / 2, *total = DEVICE_BYTES, check_stream(NULL)))
unsigned cuMemAlloc_v2(unsigned long long *address, size_t size) GUARDED(allocate(address, size, NULL))
unsigned cuMemAllocManaged(unsigned long long *address, size_t size, unsigned flags) GUARDED(flags != 1 ? INVALID_VALUE : allocate_managed(address, size))
unsigned cuMemFree_v2(unsigned long long address) GUARDED(release(address, NULL))
unsigned cuMemAllocFromPoolAsync(unsigned long long *address, size_t size, struct CUmemPoolHandle_st *pool, struct CUstream_st *stream)
    GUARDED(allocate_pooled(address, size, pool, stream))
unsigned cuMemFreeAsync(unsigned long long address, struct CUstream_st *stream) GUARDED(release_pooled(address, stream))
unsigned cuMemHostAlloc(void **bytes, size_t size, unsigned flags) GUARDED(flags > 1 ? INVALID_VALUE : allocate_shared(bytes, size))
unsigned cuMemFreeHost(void *bytes) GUARDED(release((uintptr_t)bytes, NULL))

unsigned cuPointerGetAttribute(void *value, unsigned attribute, unsigned long long address) GUARDED(pointer_attribute(value, attribute, address))
unsigned cuCtxGetLimit(size_t *value, unsigned limit) GUARDED((*value = 8 << 20, limit == CK_CU_LIMIT_MALLOC_HEAP_SIZE ? 0 : INVALID_VALUE))
unsigned cuCtxSetLimit(unsigned limit, size_t value) GUARDED(limit != CK_CU_LIMIT_MALLOC_HEAP_SIZE || !value || fake.config.heap_in_use ? INVALID_VALUE : check_no_capture())
unsigned cuGraphGetNodes(struct CUgraph_st *graph, struct CUgraphNode_st **nodes, size_t *count) GUARDED(list_nodes(graph, nodes, count))
unsigned cuGraphNodeGetType(struct CUgraphNode_st *node, unsigned *type) GUARDED((*type = CK_CU_GRAPH_NODE_TYPE_MEM_ALLOC, node ? 0 : INVALID_VALUE))
unsigned cuGraphMemAllocNodeGetParams(struct CUgraphNode_st *node, struct CUDA_MEM_ALLOC_NODE_PARAMS_v1_st *parameters)
    GUARDED(describe_node(node, (struct ck_allocation_node *)parameters))

unsigned cuMemsetD8Async(unsigned long long address, unsigned char value, size_t count, struct CUstream_st *stream) GUARDED(fill(address, &value, 1, 1, count, stream))
unsigned cuMemsetD16Async(unsigned long long address, unsigned short value, size_t count, struct CUstream_st *stream) GUARDED(fill(address, &value, 2, 2, count, stream))
unsigned cuMemsetD32Async(unsigned long long address, unsigned value, size_t count, struct CUstream_st *stream) GUARDED(fill(address, &value, 4, 4, count, stream))
unsigned cuMemsetD2D32Async(unsigned long long address, size_t pitch, unsigned value, size_t width, size_t height, struct CUstream_st *stream)
    GUARDED(width != 1 ? INVALID_VALUE : fill(address, &value, 4, pitch, height, stream))
unsigned cuMemcpyHtoDAsync_v2(unsigned long long to, const void *from, size_t size, struct CUstream_st *stream) GUARDED(copy(at(to), from, size, stream))
unsigned cuMemcpyDtoHAsync_v2(void *to, unsigned long long from, size_t size, struct CUstream_st *stream) GUARDED(copy(to, at(from), size, stream))
unsigned cuMemcpyDtoDAsync_v2(unsigned long long to, unsigned long long from, size_t size, struct CUstream_st *stream) GUARDED(copy(at(to), at(from), size, stream))
    /* clang-format on */
