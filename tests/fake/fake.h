/* A fake libcuda.so.1, for the tests alone. It loads, looks up and copies as the real one does, and runs no
 * kernel. tests/gpu/driver_cases.c holds the two to the same behaviour.
 *
 * A program that does not call fake_reset is configured by FAKE_CUDA_SMS (default "90"; "" for no device),
 * FAKE_CUDA_VERSION (default 13000) and FAKE_CUDA_STUB; FAKE_CUDA_WRONG_LAYOUT makes it misreport parameters.
 * Beside real cubins it takes "CUBIN sm\n" and PTX. A kernel whose body is "{ trap; }" faults. */
#ifndef FAKE_H
#define FAKE_H

#include <cukiln/cukiln.h>

struct fake_config {
    const char *sms;
    int version;
    bool stub;
    bool no_pools;
    bool pageable_access; /* the devices reach all host memory, as with HMM */
    bool heap_in_use;     /* as if a kernel had called malloc */
    unsigned load_microseconds;
};

struct fake_counts {
    int calls;
    int loads;
    int lookups;
    int launches;
    int waits;     /* for a stream or a context */
    int switches;  /* of a thread's context */
    int dead_uses; /* of a handle that a reset or an unload has ended */
    int modules;   /* this and the rest count what is alive */
    int retains;
    int allocations; /* device and pinned */
    int streams;     /* and events */
    size_t pinned_bytes;
};

struct fake_launch {
    cukiln_dim3 grid;
    cukiln_dim3 block;
    cukiln_dim3 cluster;
    bool cooperative;
    int priority;
    uint32_t attributes; /* bit N is set if it had the attribute whose id is N */
    struct CUstream_st *stream;
    uint8_t parameters[1024];
};

/* As a new process would find it. No other thread may be in the driver. */
void fake_reset(struct fake_config config);
struct fake_counts fake_counts(void);
struct fake_launch fake_last_launch(void);

/* The last image loaded that was text, cut to 1000 bytes. */
const char *fake_last_text(void);

/* The options of the last image, if that was a fatbin of PTX. */
const char *fake_last_options(void);

/* The call that brings `calls` to this number fails with error 999. */
void fake_fail_call(int number);

/* Sets load_microseconds, and leaves the rest as it is. */
void fake_slow_loads(unsigned microseconds);

/* Undoes a kernel's fault, as no real driver can, so that a test can still see that all was released. */
void fake_clear_fault(int device);

/* "saxpy tier 80 sm_86 device 0", with "JIT" in place of the SM for PTX. */
const char *fake_describe(struct CUfunc_st *function);

#endif
