/* Streams, events and captures. All work is done at once, and a graph holds only its allocations. */
#include "fake/state.h"

enum {
    CAPTURE_MODE_GLOBAL = 0,
    CAPTURE_INVALIDATED = 2
};

struct CUevent_st {
    struct owner owner;
    bool timed;
    int recorded_at; /* the fake's clock is its count of launches, plus 1 */
};

_Thread_local unsigned thread_capture_mode = CAPTURE_MODE_GLOBAL;

static bool is_special(const struct CUstream_st *stream)
{
    return (uintptr_t)stream <= 2;
}

unsigned stream_owner(struct CUstream_st *stream, struct owner *owner)
{
    if (is_special(stream))
        return current_owner(owner);
    *owner = stream->owner;
    return is_alive(*owner) ? root_of(owner->context)->fault : INVALID_HANDLE;
}

unsigned check_stream(struct CUstream_st *stream)
{
    return stream_owner(stream, &(struct owner){0});
}

struct CUgraph_st *capture_of(const struct CUstream_st *stream)
{
    return is_special(stream) ? NULL : stream->capture;
}

void invalidate_capture(const struct CUstream_st *stream)
{
    if (capture_of(stream))
        stream->capture->invalidated = true;
}

unsigned check_no_capture(void)
{
    unsigned result = 0;
    for (const struct CUstream_st *stream = fake.streams; stream; stream = stream->next) {
        if (stream->capture && thread_capture_mode != CK_CU_STREAM_CAPTURE_MODE_RELAXED) {
            invalidate_capture(stream);
            result = CAPTURE_UNSUPPORTED;
        }
    }
    return result;
}

static unsigned wait_for(struct CUstream_st *stream)
{
    struct owner owner;
    const unsigned refusal = stream_owner(stream, &owner);
    if (refusal)
        return refusal;
    invalidate_capture(stream);
    if (capture_of(stream) || check_no_capture())
        return CAPTURE_UNSUPPORTED;
    struct CUctx_st *root = root_of(owner.context);
    root->fault = root->coming_fault;
    fake.counts.waits++;
    return root->fault;
}

unsigned create_stream(struct CUstream_st **stream, struct owner owner)
{
    *stream = keep(sizeof **stream);
    **stream = (struct CUstream_st){owner, NULL, fake.streams};
    fake.streams = *stream;
    fake.counts.streams++;
    return 0;
}

static unsigned create_in_current(struct CUstream_st **stream)
{
    struct owner owner;
    const unsigned refusal = current_owner(&owner);
    return refusal ? refusal : create_stream(stream, owner);
}

static unsigned destroy(struct owner *owner)
{
    if (!is_alive(*owner))
        return INVALID_HANDLE;
    owner->id = 0;
    fake.counts.streams--;
    return 0;
}

static unsigned context_of(struct CUstream_st *stream, struct CUctx_st **context)
{
    struct owner owner = {0};
    const unsigned result = stream_owner(stream, &owner);
    *context = owner.context;
    return result;
}

static unsigned plain_context_of(struct CUstream_st *stream, struct CUctx_st **context)
{
    const unsigned refusal = context_of(stream, context);
    return !refusal && (*context)->primary && fake.config.version < 13000 ? NOT_SUPPORTED : refusal;
}

static unsigned contexts_of(struct CUstream_st *stream, struct CUctx_st **context,
                            struct CUgreenCtx_st **green)
{
    const unsigned refusal = context_of(stream, context);
    if (refusal)
        return refusal;
    *green = (*context)->primary ? (struct CUgreenCtx_st *)*context : NULL;
    *context = root_of(*context);
    return 0;
}

static unsigned begin_capture(struct CUstream_st *stream, unsigned mode)
{
    if (is_special(stream) || mode != CAPTURE_MODE_GLOBAL)
        return CAPTURE_UNSUPPORTED;
    stream->capture = keep(sizeof *stream->capture);
    return check_stream(stream);
}

static unsigned end_capture(struct CUstream_st *stream, struct CUgraph_st **graph)
{
    struct CUgraph_st *capture = capture_of(stream);
    if (!capture)
        return INVALID_VALUE;
    stream->capture = NULL;
    *graph = capture->invalidated ? NULL : capture;
    return *graph ? 0 : CAPTURE_WAS_INVALIDATED;
}

static unsigned capture_info(struct CUstream_st *stream, unsigned *status, struct CUgraph_st **graph)
{
    *graph = capture_of(stream);
    *status = !*graph ? 0 : (*graph)->invalidated ? CAPTURE_INVALIDATED : CK_CU_STREAM_CAPTURE_STATUS_ACTIVE;
    return check_stream(stream);
}

static unsigned exchange_mode(unsigned *mode)
{
    const unsigned before = thread_capture_mode;
    thread_capture_mode = *mode;
    *mode = before;
    return 0;
}

static unsigned create_event(struct CUevent_st **event, unsigned flags)
{
    *event = keep(sizeof **event);
    (*event)->timed = !(flags & CK_CU_EVENT_DISABLE_TIMING);
    const unsigned result = current_owner(&(*event)->owner);
    fake.counts.streams += !result;
    return result;
}

static unsigned check_event(const struct CUevent_st *event)
{
    return is_alive(event->owner) ? 0 : INVALID_HANDLE;
}

static unsigned record(struct CUevent_st *event, struct CUstream_st *stream)
{
    struct owner owner;
    const unsigned refusal = stream_owner(stream, &owner);
    if (refusal)
        return refusal;
    if (check_event(event) || root_of(event->owner.context) != root_of(owner.context))
        return INVALID_HANDLE;
    event->recorded_at = fake.counts.launches + 1;
    return 0;
}

static unsigned ask_event(const struct CUevent_st *event)
{
    return check_event(event) ? INVALID_HANDLE : check_no_capture();
}

static unsigned elapsed(float *milliseconds, const struct CUevent_st *start, const struct CUevent_st *end)
{
    *milliseconds = (float)(end->recorded_at - start->recorded_at);
    return start->timed && end->timed && start->recorded_at && end->recorded_at ? 0 : INVALID_HANDLE;
}

/* clang-format off */
unsigned cuStreamCreate(struct CUstream_st **stream, unsigned flags) GUARDED(flags > 1 ? INVALID_VALUE : create_in_current(stream))
unsigned cuStreamDestroy_v2(struct CUstream_st *stream) GUARDED(destroy(&stream->owner))
unsigned cuStreamGetCtx(struct CUstream_st *stream, struct CUctx_st **context) GUARDED(plain_context_of(stream, context))
unsigned cuStreamGetCtx_v2(struct CUstream_st *stream, struct CUctx_st **context, struct CUgreenCtx_st **green) GUARDED(contexts_of(stream, context, green))
unsigned cuStreamSynchronize(struct CUstream_st *stream) GUARDED(wait_for(stream))
unsigned cuCtxSynchronize(void) GUARDED(wait_for(NULL))
unsigned cuStreamWaitEvent(struct CUstream_st *stream, struct CUevent_st *event, unsigned flags) GUARDED(flags | check_stream(stream) | check_event(event))

unsigned cuStreamBeginCapture_v2(struct CUstream_st *stream, unsigned mode) GUARDED(begin_capture(stream, mode))
unsigned cuStreamEndCapture(struct CUstream_st *stream, struct CUgraph_st **graph) GUARDED(end_capture(stream, graph))
unsigned cuStreamIsCapturing(struct CUstream_st *stream, unsigned *status) GUARDED(capture_info(stream, status, &(struct CUgraph_st *){NULL}))
unsigned cuStreamGetCaptureInfo_v2(struct CUstream_st *stream, unsigned *status, uint64_t *id, struct CUgraph_st **graph, struct CUgraphNode_st *const **last, size_t *count)
    GUARDED(id || last || count ? INVALID_VALUE : capture_info(stream, status, graph))
unsigned cuThreadExchangeStreamCaptureMode(unsigned *mode) GUARDED(exchange_mode(mode))

unsigned cuEventCreate(struct CUevent_st **event, unsigned flags) GUARDED(flags > 2 ? INVALID_VALUE : create_event(event, flags))
unsigned cuEventDestroy_v2(struct CUevent_st *event) GUARDED(destroy(&event->owner))
unsigned cuEventRecord(struct CUevent_st *event, struct CUstream_st *stream) GUARDED(record(event, stream))
unsigned cuEventSynchronize(struct CUevent_st *event) GUARDED(ask_event(event))
unsigned cuEventQuery(struct CUevent_st *event) GUARDED(ask_event(event))
unsigned cuEventElapsedTime(float *milliseconds, struct CUevent_st *start, struct CUevent_st *end) GUARDED(elapsed(milliseconds, start, end))
    /* clang-format on */
