#ifndef STATE_H
#define STATE_H

#include "fake/fake.h"
#include "support/entries.h"

enum result {
    INVALID_VALUE = 1,
    NO_MEMORY = 2,
    NOT_INITIALIZED = 3,
    DEINITIALIZED = 4,
    STUB_LIBRARY = 34,
    NO_DEVICE = 100,
    INVALID_DEVICE = 101,
    INVALID_IMAGE = 200,
    INVALID_CONTEXT = 201,
    NO_BINARY = 209,
    INVALID_PTX = 218,
    PTX_TOO_NEW = 222,
    JIT_DISABLED = 223,
    INVALID_HANDLE = 400,
    NOT_FOUND = 500,
    CONTEXT_DESTROYED = 709,
    LAUNCH_FAILED = 719,
    NOT_SUPPORTED = 801,
    CAPTURE_UNSUPPORTED = 900,
    CAPTURE_WAS_INVALIDATED = 901,
    INVALID_CLUSTER_SIZE = 912,
    UNKNOWN = 999
};

enum {
    MOST_DEVICES = 8,
    SHARED_DEFAULT = 48 << 10,
    SHARED_OPT_IN = 227 << 10
};

struct CUctx_st {
    int device;
    unsigned long long id; /* 0 while it is destroyed */
    int retains;
    struct CUctx_st *primary; /* of a green context */
    unsigned coming_fault;    /* a kernel's, which the next wait finds */
    unsigned fault;           /* what calls fail with from then on */
};

/* What a context held when something was made in it. */
struct owner {
    struct CUctx_st *context;
    unsigned long long id;
};

struct CUgraphNode_st {
    struct CUgraphNode_st *next;
    unsigned long long address;
    size_t size;
};

struct CUgraph_st {
    struct CUgraphNode_st *allocations;
    bool invalidated;
};

struct CUstream_st {
    struct owner owner;
    struct CUgraph_st *capture;
    struct CUstream_st *next;
};

/* Memory that the driver knows. */
struct range {
    struct range *next;
    unsigned long long address;
    size_t size;
    int device;
    bool shared; /* pinned or managed, so every device reaches it */
};

struct fake {
    struct fake_config config;
    int device_count;
    unsigned sms[MOST_DEVICES];
    struct fake_counts counts;
    struct fake_launch last_launch;
    char last_text[1000];
    struct CUstream_st *streams;
    struct range *ranges;
    char last_options[100];
};

extern struct fake fake;
extern _Thread_local unsigned thread_capture_mode;

/* Takes the one lock, which `leave` gives back. Returns what every call would now fail with, or 0. */
unsigned enter(void);
unsigned leave(unsigned result);

/* This thread's context, or the error for lacking one. */
unsigned current_owner(struct owner *owner);
unsigned stream_owner(struct CUstream_st *stream, struct owner *owner);
bool is_alive(struct owner owner);

/* A green context's primary context, and any other context itself. */
struct CUctx_st *root_of(struct CUctx_st *context);

unsigned create_stream(struct CUstream_st **stream, struct owner owner);
unsigned check_stream(struct CUstream_st *stream);

/* NULL unless the stream is capturing. */
struct CUgraph_st *capture_of(const struct CUstream_st *stream);
void invalidate_capture(const struct CUstream_st *stream);

/* For a call that is unsafe during a capture: unless the thread is relaxed, it fails and invalidates them
 * all. */
unsigned check_no_capture(void);

void add_range(const void *bytes, size_t size, int device);

/* Zeroed memory that lasts until the next fake_reset, so that a dead handle can be told from a live one. */
void *keep(size_t size);

/* Defines the body of an entry point as one expression, evaluated under the lock. */
#define GUARDED(expression)                           \
    {                                                 \
        const unsigned refusal = enter();             \
        return refusal ? refusal : leave(expression); \
    }

#endif
