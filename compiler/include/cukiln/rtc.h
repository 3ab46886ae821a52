/* Compiles source text with NVRTC while the program runs. The result is an ordinary table of one area, with
 * the PTX and the cubin for one SM. Link cukiln::rtc; NVRTC itself is opened on first use. */
#ifndef CUKILN_RTC_H
#define CUKILN_RTC_H

#include <cukiln/cukiln.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct cukiln_rtc_instance {
    const char *name;       /* "tile_f16" */
    const char *expression; /* "gemm::tile<__half, 64>" */
} cukiln_rtc_instance;

/* Zero means the default in every field but the first two. Each list ends with NULL. */
typedef struct cukiln_rtc_options {
    size_t size; /* sizeof(cukiln_rtc_options) */
    const char *source;
    const char *name; /* of the table and of its area; "rtc" by default */
    int32_t device;   /* whose SM to compile for, as in cukiln_options; not read when `tier` is set */
    cukiln_tier tier; /* compile for this tier and the SM of its number, with no need of a driver */
    const char *const *include;
    const char *const *define;              /* "TILE=16" */
    const char *const *flags;               /* NVRTC's own, but for -I */
    const cukiln_rtc_instance *instantiate; /* ends with a NULL name */
    const char *toolkit;                    /* by default found as the command finds it, else by soname */
    const char *cache;                      /* by default the command's */
    cukiln_log_fn *log; /* receives the compiler's whole log if there is one, on success too */
    void *log_user;
    bool no_cache;
    uint8_t reserved[7];
} cukiln_rtc_options;

typedef struct cukiln_rtc_program cukiln_rtc_program;

/* Safe from any thread. `*program` is NULL after a failure: _NO_COMPILER, _COMPILE (the message holds the
 * start of the log), _ENVIRONMENT, or one of cukiln_device_query's. */
CUKILN_API cukiln_status cukiln_rtc_compile(const cukiln_rtc_options *options, cukiln_rtc_program **program);

/* For cukiln_open; find its kernels with cukiln_kernel_named. It lives as long as the program. */
CUKILN_API const cukiln_table *cukiln_rtc_table(const cukiln_rtc_program *program);

CUKILN_API bool cukiln_rtc_was_cached(const cukiln_rtc_program *program);

/* Close the table's runtimes first. Accepts NULL. */
CUKILN_API void cukiln_rtc_free(cukiln_rtc_program *program);

#ifdef __cplusplus
}
#endif

#endif
