/* The upload batch. One thread's memcpy is slower than the bus, so several lanes each take the next stretch
 * of the batch, copy it into a pinned slot, and queue it, while their other slot is still in flight. */
#include "device/access.h"

#include "os/os.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    LANES = 4,
    SLOTS_PER_LANE = 2,
    SLOTS = LANES * SLOTS_PER_LANE,
    LEAST_SLOT_BYTES = 4096,
    DEFAULT_PINNED_BYTES = 32 << 20,
    BYTES_WORTH_A_THREAD = 4 << 20
};

struct cukiln_uploader {
    cukiln_runtime *runtime;
    struct CUstream_st *stream; /* its own, since a thread's stream means another stream to each lane */
    struct CUevent_st *handover;
    struct CUevent_st *drained[SLOTS];
    uint8_t *pinned;
    size_t slot_bytes;
};

struct place {
    size_t transfer;
    size_t offset;
};

struct batch {
    const cukiln_uploader *uploader;
    struct ck_access access;
    const cukiln_transfer *transfers;
    size_t count;
    struct ck_mutex lock; /* of `next` */
    struct place next;
    atomic_size_t lanes_started;
    atomic_uint failure;
};

/* Moves `place` over the piece of a transfer that fits in `room`, and returns the piece's size. */
static size_t step(const struct batch *batch, struct place *place, size_t room)
{
    const size_t left = batch->transfers[place->transfer].size - place->offset;
    if (left > room) {
        place->offset += room;
        return room;
    }
    *place = (struct place){place->transfer + 1, 0};
    return left;
}

static struct place take_stretch(struct batch *batch)
{
    ck_os_lock(&batch->lock);
    const struct place start = batch->next;
    for (size_t room = batch->uploader->slot_bytes; room > 0 && batch->next.transfer < batch->count;)
        room -= step(batch, &batch->next, room);
    ck_os_unlock(&batch->lock);
    return start;
}

static unsigned send_stretch(const struct batch *batch, struct place place, size_t slot)
{
    const cukiln_uploader *uploader = batch->uploader;
    const struct ck_device_driver *driver = batch->access.driver;
    uint8_t *staged = uploader->pinned + slot * uploader->slot_bytes;
    unsigned result = CK_RELAXED(driver, cuEventSynchronize, uploader->drained[slot]);
    for (size_t room = uploader->slot_bytes; !result && room > 0 && place.transfer < batch->count;) {
        const cukiln_transfer *transfer = &batch->transfers[place.transfer];
        const size_t offset = place.offset;
        const size_t size = step(batch, &place, room);
        if (size == 0)
            continue;
        memcpy(staged, (const uint8_t *)transfer->host + offset, size);
        result = driver->cuMemcpyHtoDAsync_v2(transfer->buffer->address + transfer->offset + offset, staged,
                                              size, uploader->stream);
        staged += size;
        room -= size;
    }
    const unsigned recorded = driver->cuEventRecord(uploader->drained[slot], uploader->stream);
    return result ? result : recorded;
}

static void run_lane(void *argument)
{
    struct batch *batch = argument;
    const size_t first_slot = batch->lanes_started++ * SLOTS_PER_LANE;
    unsigned result = batch->access.driver->cuCtxSetCurrent(batch->access.info.context);
    for (size_t round = 0; !result && !batch->failure; round++) {
        const struct place start = take_stretch(batch);
        if (start.transfer == batch->count)
            return;
        result = send_stretch(batch, start, first_slot + round % SLOTS_PER_LANE);
    }
    if (result)
        batch->failure = result;
}

static cukiln_status run_lanes(struct batch *batch, size_t bytes)
{
    size_t helpers = bytes / BYTES_WORTH_A_THREAD;
    if (helpers > 0) {
        const size_t lanes = ck_os_processors() < LANES ? ck_os_processors() : LANES;
        helpers = helpers < lanes - 1 ? helpers : lanes - 1;
    }
    struct ck_thread threads[LANES];
    ck_os_mutex_init(&batch->lock);
    helpers = ck_os_threads_start(threads, helpers, run_lane, batch);
    run_lane(batch);
    ck_os_threads_join(threads, helpers);
    ck_os_mutex_destroy(&batch->lock);
    return cukiln_driver_status(batch->failure, "the upload");
}

static cukiln_status hand_over(const struct batch *batch, struct CUstream_st *from, struct CUstream_st *to)
{
    struct CUevent_st *event = batch->uploader->handover;
    const cukiln_status status = CK_CALL(batch->access.driver, cuEventRecord, event, from);
    return status ? status : CK_CALL(batch->access.driver, cuStreamWaitEvent, to, event, 0);
}

static cukiln_status check_transfer(const struct ck_access *access, const cukiln_transfer *transfer)
{
    if (!transfer->host && transfer->size)
        return ck_refuse_null("a copy");
    return ck_access_check(access, (struct ck_range){transfer->buffer, transfer->offset, transfer->size});
}

/* Where a transfer writes. */
struct destination {
    uint64_t start;
    uint64_t end;
    size_t transfer;
};

static int compare_starts(const void *a, const void *b)
{
    const uint64_t left = ((const struct destination *)a)->start;
    const uint64_t right = ((const struct destination *)b)->start;
    return (left > right) - (left < right);
}

/* The lanes copy in no fixed order, so a byte that two transfers write could get either's value. */
static cukiln_status refuse_overlaps(const struct batch *batch)
{
    if (batch->count < 2)
        return CUKILN_OK;
    struct destination *sorted = calloc(batch->count, sizeof *sorted);
    if (!sorted)
        return cukiln_fail(CUKILN_ERROR_OUT_OF_MEMORY, "no memory to check %zu transfers", batch->count);
    size_t count = 0;
    for (size_t i = 0; i < batch->count; i++) {
        const cukiln_transfer *transfer = &batch->transfers[i];
        const uint64_t start = transfer->buffer->address + transfer->offset;
        if (transfer->size > 0)
            sorted[count++] = (struct destination){start, start + transfer->size, i};
    }
    qsort(sorted, count, sizeof *sorted, compare_starts);
    cukiln_status status = CUKILN_OK;
    for (size_t i = 1; !status && i < count; i++)
        if (sorted[i].start < sorted[i - 1].end)
            status = cukiln_fail(
                CUKILN_ERROR_INVALID_ARGUMENT,
                "the destinations of transfers %zu and %zu overlap: upload them in separate calls",
                sorted[i - 1].transfer, sorted[i].transfer);
    free(sorted);
    return status;
}

static cukiln_status check_and_send(struct batch *batch, struct CUstream_st *stream)
{
    size_t bytes = 0;
    for (size_t i = 0; i < batch->count; i++) {
        const cukiln_status status = check_transfer(&batch->access, &batch->transfers[i]);
        if (status)
            return cukiln_fail(status, "transfer %zu: %s", i, cukiln_error_message());
        bytes += batch->transfers[i].size;
    }
    struct CUstream_st *own = batch->uploader->stream;
    cukiln_status status = refuse_overlaps(batch);
    if (!status)
        status = ck_refuse_capture(&batch->access, stream, "an upload");
    if (!status)
        status = hand_over(batch, stream, own);
    if (status)
        return status;
    status = run_lanes(batch, bytes);
    const cukiln_status ordered = hand_over(batch, own, stream); /* also a failed batch's copies */
    return status ? status : ordered;
}

cukiln_status cukiln_upload(cukiln_uploader *uploader, struct CUstream_st *stream,
                            const cukiln_transfer *transfers, size_t count)
{
    if (!uploader || (count && !transfers))
        return ck_refuse_null("cukiln_upload");
    struct batch batch = {.uploader = uploader, .transfers = transfers, .count = count};
    cukiln_status status = ck_access(uploader->runtime, stream, &batch.access);
    if (!status)
        status = check_and_send(&batch, stream);
    return ck_access_end(&batch.access, status);
}

static cukiln_status create_resources(cukiln_uploader *uploader)
{
    struct ck_access access;
    void *pinned = NULL;
    cukiln_status status = ck_access(uploader->runtime, NULL, &access);
    if (!status)
        status = cukiln_stream_create_nonblocking(uploader->runtime, &uploader->stream);
    if (!status)
        status = CK_CALL(access.driver, cuEventCreate, &uploader->handover, CK_CU_EVENT_DISABLE_TIMING);
    for (size_t i = 0; !status && i < SLOTS; i++)
        status = CK_CALL(access.driver, cuEventCreate, &uploader->drained[i], CK_CU_EVENT_DISABLE_TIMING);
    if (!status)
        status = CK_CALL_RELAXED(access.driver, cuMemHostAlloc, &pinned, uploader->slot_bytes * SLOTS, 0);
    uploader->pinned = pinned;
    return ck_access_end(&access, status);
}

cukiln_status cukiln_uploader_create(cukiln_runtime *runtime, size_t pinned_bytes, cukiln_uploader **uploader)
{
    if (!uploader)
        return ck_refuse_null("cukiln_uploader_create");
    *uploader = NULL;
    const size_t slot_bytes = (pinned_bytes ? pinned_bytes : DEFAULT_PINNED_BYTES) / SLOTS;
    if (slot_bytes < LEAST_SLOT_BYTES)
        return cukiln_fail(CUKILN_ERROR_INVALID_ARGUMENT,
                           "an uploader needs at least %d bytes of pinned memory", LEAST_SLOT_BYTES * SLOTS);
    cukiln_uploader *made = calloc(1, sizeof *made);
    if (!made)
        return cukiln_fail(CUKILN_ERROR_OUT_OF_MEMORY, "no memory for an uploader");
    made->runtime = runtime;
    made->slot_bytes = slot_bytes - slot_bytes % LEAST_SLOT_BYTES;
    const cukiln_status status = create_resources(made);
    if (status)
        cukiln_uploader_destroy(made);
    else
        *uploader = made;
    return status;
}

void cukiln_uploader_destroy(cukiln_uploader *uploader)
{
    struct ck_access access;
    if (uploader && uploader->stream && ck_device_driver(&access.driver) == CUKILN_OK &&
        cukiln_info(uploader->runtime, &access.info) == CUKILN_OK &&
        access.driver->cuCtxPushCurrent_v2(access.info.context) == 0) {
        ck_relax(access.driver);
        access.driver->cuStreamSynchronize(uploader->stream);
        access.driver->cuStreamDestroy_v2(uploader->stream);
        if (uploader->handover)
            access.driver->cuEventDestroy_v2(uploader->handover);
        for (size_t i = 0; i < SLOTS && uploader->drained[i]; i++)
            access.driver->cuEventDestroy_v2(uploader->drained[i]);
        if (uploader->pinned)
            access.driver->cuMemFreeHost(uploader->pinned);
        ck_unrelax(access.driver, 0);
        access.driver->cuCtxPopCurrent_v2(&access.info.context);
    }
    free(uploader);
}
