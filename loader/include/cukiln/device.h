/* The rest of a driver-only host program: devices, streams, events, memory and copies. Link
 * cukiln::device.
 *
 * A call that takes a runtime works in its context, puts back any other that was current, and can fail as
 * cukiln_bind does. A stream or buffer of another context is _WRONG_DEVICE. NULL is the default stream. All
 * calls are safe from any thread, but an uploader serves one thread at a time.
 *
 * A stream's capture into a graph survives every call here, on that stream or another, unless the call's
 * comment says otherwise. A call that no graph can hold is _INVALID_ARGUMENT on a capturing stream. But work
 * in the default stream ends the capture of any stream but a nonblocking one.
 */
#ifndef CUKILN_DEVICE_H
#define CUKILN_DEVICE_H

#include <cukiln/cukiln.h>

#ifdef __cplusplus
extern "C" {
#endif

struct CUevent_st; /* CUevent, and cudaEvent_t */

/* ---- Devices ---- */

typedef struct cukiln_device_info {
    char name[256];
    uint64_t total_memory;
    uint32_t sm; /* 86 for compute capability 8.6 */
    uint32_t multiprocessors;
    uint32_t shared_memory_per_block; /* with the opt-in */
    bool memory_pools;
    bool integrated;
    uint8_t reserved[106];
} cukiln_device_info;

/* These two create no context, and fail as cukiln_driver_start does, except that a driver with no device
 * counts 0. `device` may be CUKILN_DEVICE_CURRENT. */
CUKILN_API cukiln_status cukiln_device_count(int32_t *count);
CUKILN_API cukiln_status cukiln_device_query(int32_t device, cukiln_device_info *info);

/* Of the whole device, in bytes. */
CUKILN_API cukiln_status cukiln_device_memory(cukiln_runtime *runtime, uint64_t *free_bytes,
                                              uint64_t *total_bytes);

/* ---- Streams ---- */

/* As cudaStreamCreate's, its work waits for the default stream's earlier work, and the reverse. */
CUKILN_API cukiln_status cukiln_stream_create(cukiln_runtime *runtime, struct CUstream_st **stream);

/* A stream that is not ordered with the default one, so its work may overtake an allocation or a copy there.
 */
CUKILN_API cukiln_status cukiln_stream_create_nonblocking(cukiln_runtime *runtime,
                                                          struct CUstream_st **stream);

/* Work already queued still finishes, but a capture is lost. Accepts NULL. */
CUKILN_API cukiln_status cukiln_stream_destroy(cukiln_runtime *runtime, struct CUstream_st *stream);

/* A handle that means the calling thread's own stream, on whichever thread it is used. Never destroyed. */
CUKILN_API struct CUstream_st *cukiln_thread_stream(void);

/* Waits for the stream, and reports a kernel's fault. Not for a capturing stream. */
CUKILN_API cukiln_status cukiln_stream_synchronize(cukiln_runtime *runtime, struct CUstream_st *stream);

/* The same for all of the context's streams. If one is capturing, this fails, and so does the capture. */
CUKILN_API cukiln_status cukiln_synchronize(cukiln_runtime *runtime);

/* ---- Events ---- */

/* An event marks a point in a stream. An untimed one is cheaper to record and to wait for. */
CUKILN_API cukiln_status cukiln_event_create(cukiln_runtime *runtime, struct CUevent_st **event);
CUKILN_API cukiln_status cukiln_event_create_untimed(cukiln_runtime *runtime, struct CUevent_st **event);

/* Streams that wait for it still do. Accepts NULL. */
CUKILN_API cukiln_status cukiln_event_destroy(cukiln_runtime *runtime, struct CUevent_st *event);

/* Marks the end of the work that the stream has so far, in place of the event's earlier mark. An event of
 * another context is _WRONG_DEVICE. */
CUKILN_API cukiln_status cukiln_event_record(cukiln_runtime *runtime, struct CUstream_st *stream,
                                             struct CUevent_st *event);

/* Makes the stream's later work wait for the event, which may be of another device. The host does not wait.
 * A capturing stream may wait only for an event of its own capture; any other fails, and so does the capture.
 */
CUKILN_API cukiln_status cukiln_stream_wait(cukiln_runtime *runtime, struct CUstream_st *stream,
                                            struct CUevent_st *event);

/* The next three are not for an event that was last recorded during a capture: they fail, and so does the
 * capture. The first waits for the event, and the second only asks. One that was never recorded is done. */
CUKILN_API cukiln_status cukiln_event_synchronize(cukiln_runtime *runtime, struct CUevent_st *event);
CUKILN_API cukiln_status cukiln_event_query(cukiln_runtime *runtime, struct CUevent_st *event, bool *done);

/* Waits for both events, and gives the device's time from one to the other, to about half a microsecond.
 * _INVALID_ARGUMENT if either is untimed, or was never recorded. */
CUKILN_API cukiln_status cukiln_event_elapsed(cukiln_runtime *runtime, struct CUevent_st *start,
                                              struct CUevent_st *end, float *milliseconds);

/* ---- Memory ---- */

/* Pass `address` to a kernel. To describe memory from elsewhere, such as cudaMalloc, set `address` and
 * `size` and leave the rest zero; its device is then not checked, and it is not ours to free. */
typedef struct cukiln_buffer {
    uint64_t address;
    size_t size;
    struct CUctx_st *context;
    uint64_t context_id;
    int32_t device;
    bool pooled; /* then it outlasts a reset, and a new runtime may use and free it */
    uint8_t reserved[11];
} cukiln_buffer;

/* Allocates in the stream's order from the device's default pool, or plainly where it has none. A size of 0
 * gives an empty buffer. _DEVICE_MEMORY. */
CUKILN_API cukiln_status cukiln_alloc(cukiln_runtime *runtime, struct CUstream_st *stream, size_t size,
                                      cukiln_buffer *buffer);
CUKILN_API cukiln_status cukiln_alloc_zeroed(cukiln_runtime *runtime, struct CUstream_st *stream, size_t size,
                                             cukiln_buffer *buffer);

/* Frees after the stream's earlier work, and empties `*buffer`. Accepts an empty buffer. A capturing stream
 * can free only what was allocated during a capture; the driver refuses any other buffer. */
CUKILN_API cukiln_status cukiln_free(cukiln_runtime *runtime, struct CUstream_st *stream,
                                     cukiln_buffer *buffer);

/* How many freed bytes the pool keeps at a synchronisation, where the driver's default is none. Does
 * nothing on a device with no pools. */
CUKILN_API cukiln_status cukiln_pool_set_release_threshold(cukiln_runtime *runtime, uint64_t bytes);

typedef struct cukiln_pool_figures {
    uint64_t used;
    uint64_t used_peak;
    uint64_t held; /* taken from the device, used or not */
    uint64_t held_peak;
    uint64_t release_threshold;
    uint64_t reserved[3];
} cukiln_pool_figures;

/* Does not synchronise. All zeros on a device with no pools. */
CUKILN_API cukiln_status cukiln_pool_usage(cukiln_runtime *runtime, cukiln_pool_figures *figures);

/* Host memory that every device can reach: a kernel may take its address, and a copy to or from it runs while
 * the host goes on. A size of 0 gives NULL. _OUT_OF_MEMORY. */
CUKILN_API cukiln_status cukiln_pinned_alloc(cukiln_runtime *runtime, size_t size, void **host);

/* Call it once no queued work uses the memory, and before the runtime closes. Accepts NULL. */
CUKILN_API cukiln_status cukiln_pinned_free(cukiln_runtime *runtime, void *host);

/* ---- Fills and copies ---- */

/* Queues the filling of `size` bytes with a value of 1, 2, 4 or 8 bytes, which is read during the call. The
 * range's address and size must be multiples of `value_size`. */
CUKILN_API cukiln_status cukiln_fill(cukiln_runtime *runtime, struct CUstream_st *stream,
                                     const cukiln_buffer *buffer, size_t offset, size_t size,
                                     const void *value, size_t value_size);

/* Queues a copy from one range of device memory to another. Ranges that overlap are _INVALID_ARGUMENT. */
CUKILN_API cukiln_status cukiln_copy_on_device(cukiln_runtime *runtime, struct CUstream_st *stream,
                                               const cukiln_buffer *to, size_t to_offset,
                                               const cukiln_buffer *from, size_t from_offset, size_t size);

typedef struct cukiln_transfer {
    const cukiln_buffer *buffer;
    size_t offset; /* into the buffer */
    const void *host;
    size_t size;
} cukiln_transfer;

/* Queues a copy in the stream's order. Ordinary host memory may be reused on return; pinned memory must
 * stay unchanged until the stream has passed the copy. A capturing stream copies nothing yet: the graph reads
 * `host` at each of its launches, so memory of either kind must outlive the graph, and not be reused. */
CUKILN_API cukiln_status cukiln_copy_to_device(cukiln_runtime *runtime, struct CUstream_st *stream,
                                               const cukiln_buffer *buffer, size_t offset, const void *host,
                                               size_t size);

/* Copies after the stream's earlier work, and waits until the bytes have arrived. Not for a capturing
 * stream. */
CUKILN_API cukiln_status cukiln_copy_to_host(cukiln_runtime *runtime, struct CUstream_st *stream,
                                             const cukiln_buffer *buffer, size_t offset, void *host,
                                             size_t size);

/* Queues that copy. The bytes have arrived once the stream has passed it, which an event can tell. Only with
 * pinned memory is the host sure not to wait. A graph writes to `host` at each of its launches. */
CUKILN_API cukiln_status cukiln_copy_to_host_async(cukiln_runtime *runtime, struct CUstream_st *stream,
                                                   const cukiln_buffer *buffer, size_t offset, void *host,
                                                   size_t size);

typedef struct cukiln_uploader cukiln_uploader;

/* Holds at most `pinned_bytes` of pinned memory (0 for 32 MB) until it is destroyed, which must be before
 * the runtime closes. */
CUKILN_API cukiln_status cukiln_uploader_create(cukiln_runtime *runtime, size_t pinned_bytes,
                                                cukiln_uploader **uploader);

/* Waits for its copies. Accepts NULL. */
CUKILN_API void cukiln_uploader_destroy(cukiln_uploader *uploader);

/* Stages a batch through the pinned memory, on several threads if it is large. It returns once every host
 * buffer has been read; the copies finish in the stream's order. They are not ordered among themselves, so
 * destinations that overlap are _INVALID_ARGUMENT. If any transfer is invalid, none is made. Not for a
 * capturing stream.
 */
CUKILN_API cukiln_status cukiln_upload(cukiln_uploader *uploader, struct CUstream_st *stream,
                                       const cukiln_transfer *transfers, size_t count);

#ifdef __cplusplus
}
#endif

#endif
