/* Streams, events and memory. Device memory is the host's, and all work is done at once. */
#include "fake/state.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

struct CUmemPoolHandle_st {
    uint64_t attributes[9];
};

static struct CUmemPoolHandle_st the_pool;

unsigned stream_owner(struct CUstream_st *stream, struct owner *owner)
{
    if ((uintptr_t)stream <= 2)
        return current_owner(owner);
    *owner = stream->owner;
    return is_alive(*owner) ? 0 : INVALID_HANDLE;
}

static unsigned check_stream(struct CUstream_st *stream)
{
    return stream_owner(stream, &(struct owner){0});
}

/* An event is a stream here, since both are only handles. */
static unsigned create(struct CUstream_st **stream)
{
    *stream = keep(sizeof **stream);
    const unsigned result = current_owner(&(*stream)->owner);
    fake.counts.streams += !result;
    return result;
}

static unsigned destroy(struct CUstream_st *stream)
{
    const unsigned result = check_stream(stream);
    stream->owner.id = 0;
    fake.counts.streams -= !result;
    return result;
}

static unsigned context_of(struct CUstream_st *stream, struct CUctx_st **context)
{
    struct owner owner = {0};
    const unsigned result = stream_owner(stream, &owner);
    *context = owner.context;
    return result;
}

static void *at(unsigned long long address)
{
    return (void *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
}

static unsigned allocate(unsigned long long *address, size_t size, struct CUstream_st *stream)
{
    const unsigned refusal = size == 0                ? INVALID_VALUE
                             : size > (size_t)1 << 30 ? NO_MEMORY
                                                      : check_stream(stream);
    void *bytes = refusal ? NULL : malloc(size);
    if (!bytes)
        return refusal ? refusal : NO_MEMORY;
    *address = (uintptr_t)memset(bytes, 0xa5, size);
    fake.counts.allocations++;
    return 0; /* NOLINT(clang-analyzer-unix.Malloc): the address holds it */
}

static unsigned release(void *bytes)
{
    free(bytes);
    fake.counts.allocations--;
    return 0;
}

static unsigned allocate_pooled(unsigned long long *address, size_t size, struct CUmemPoolHandle_st *pool,
                                struct CUstream_st *stream)
{
    const unsigned result = allocate(address, size, stream);
    pool->attributes[CK_CU_MEMPOOL_ATTR_USED_MEM_CURRENT] += result ? 0 : malloc_usable_size(at(*address));
    return result;
}

static unsigned release_pooled(unsigned long long address, struct CUstream_st *stream)
{
    the_pool.attributes[CK_CU_MEMPOOL_ATTR_USED_MEM_CURRENT] -= malloc_usable_size(at(address));
    release(at(address));
    return check_stream(stream);
}

static unsigned allocate_pinned(void **bytes, size_t size)
{
    const unsigned result = check_stream(NULL);
    *bytes = result ? NULL : keep(size); /* a test may make the call that frees it fail */
    fake.counts.allocations += !result;
    fake.counts.pinned_bytes = size;
    return result;
}

/* clang-format off */
unsigned cuStreamCreate(struct CUstream_st **stream, unsigned flags) GUARDED(flags > 1 ? INVALID_VALUE : create(stream))
unsigned cuStreamDestroy_v2(struct CUstream_st *stream) GUARDED(destroy(stream))
unsigned cuStreamGetCtx(struct CUstream_st *stream, struct CUctx_st **context) GUARDED(context_of(stream, context))
unsigned cuStreamSynchronize(struct CUstream_st *stream) GUARDED(check_stream(stream))
unsigned cuStreamWaitEvent(struct CUstream_st *stream, struct CUevent_st *event, unsigned flags)
    GUARDED(flags | check_stream(stream) | check_stream((struct CUstream_st *)event))
unsigned cuStreamBeginCapture_v2(struct CUstream_st *stream, unsigned mode) GUARDED(mode | check_stream(stream))
unsigned cuStreamEndCapture(struct CUstream_st *stream, struct CUgraph_st **graph) GUARDED((*graph = NULL, check_stream(stream)))
unsigned cuEventCreate(struct CUevent_st **event, unsigned flags) GUARDED(flags > 2 ? INVALID_VALUE : create((struct CUstream_st **)event))
unsigned cuEventDestroy_v2(struct CUevent_st *event) GUARDED(destroy((struct CUstream_st *)event))
unsigned cuEventRecord(struct CUevent_st *event, struct CUstream_st *stream) GUARDED(check_stream(stream) | check_stream((struct CUstream_st *)event))
unsigned cuEventSynchronize(struct CUevent_st *event) GUARDED(check_stream((struct CUstream_st *)event))

unsigned cuDeviceGetDefaultMemPool(struct CUmemPoolHandle_st **pool, int device) GUARDED((*pool = &the_pool, fake.config.no_pools || device < 0 ? INVALID_VALUE : 0))
unsigned cuMemPoolGetAttribute(struct CUmemPoolHandle_st *pool, unsigned attribute, void *value) GUARDED((*(uint64_t *)value = pool->attributes[attribute], 0))
unsigned cuMemPoolSetAttribute(struct CUmemPoolHandle_st *pool, unsigned attribute, void *value) GUARDED((pool->attributes[attribute] = *(uint64_t *)value, 0))
unsigned cuMemGetInfo_v2(size_t *available, size_t *total) GUARDED((*available = (size_t)1 << 29, *total = (size_t)1 << 30, check_stream(NULL)))
unsigned cuMemAlloc_v2(unsigned long long *address, size_t size) GUARDED(allocate(address, size, NULL))
unsigned cuMemFree_v2(unsigned long long address) GUARDED(release(at(address)))
unsigned cuMemAllocFromPoolAsync(unsigned long long *address, size_t size, struct CUmemPoolHandle_st *pool, struct CUstream_st *stream)
    GUARDED(allocate_pooled(address, size, pool, stream))
unsigned cuMemFreeAsync(unsigned long long address, struct CUstream_st *stream) GUARDED(release_pooled(address, stream))
unsigned cuMemHostAlloc(void **bytes, size_t size, unsigned flags) GUARDED(flags ? INVALID_VALUE : allocate_pinned(bytes, size))
unsigned cuMemFreeHost(void *bytes) GUARDED((fake.counts.allocations--, bytes ? 0 : INVALID_VALUE))
unsigned cuMemsetD8Async(unsigned long long address, unsigned char value, size_t size, struct CUstream_st *stream)
    GUARDED((memset(at(address), value, size), check_stream(stream)))
unsigned cuMemcpyHtoDAsync_v2(unsigned long long address, const void *host, size_t size, struct CUstream_st *stream)
    GUARDED((memcpy(at(address), host, size), check_stream(stream)))
unsigned cuMemcpyDtoHAsync_v2(void *host, unsigned long long address, size_t size, struct CUstream_st *stream)
    GUARDED((memcpy(host, at(address), size), check_stream(stream)))
    /* clang-format on */
