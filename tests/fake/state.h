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
};

/* What a context held when something was made in it. */
struct owner {
    struct CUctx_st *context;
    unsigned long long id;
};

struct CUstream_st {
    struct owner owner;
};

struct fake {
    struct fake_config config;
    int device_count;
    unsigned sms[MOST_DEVICES];
    struct fake_counts counts;
    struct fake_launch last_launch;
    char last_text[1000];
};

extern struct fake fake;

/* Takes the one lock, which `leave` gives back. Returns what every call would now fail with, or 0. */
unsigned enter(void);
unsigned leave(unsigned result);

/* This thread's context, or the error for lacking one. */
unsigned current_owner(struct owner *owner);
unsigned stream_owner(struct CUstream_st *stream, struct owner *owner);
bool is_alive(struct owner owner);

/* Zeroed memory that lasts until the next fake_reset, so that a dead handle can be told from a live one. */
void *keep(size_t size);

/* Defines the body of an entry point as one expression, evaluated under the lock. */
#define GUARDED(expression)                           \
    {                                                 \
        const unsigned refusal = enter();             \
        return refusal ? refusal : leave(expression); \
    }

#endif
