/* cukiln: loads exactly the right artifact of a generated kernel table, with only the NVIDIA driver.
 *
 * A call that can fail returns a status, and leaves its explanation in cukiln_error_message(). Any such call
 * that takes a runtime can fail with CUKILN_ERROR_INVALID_ARGUMENT, _OUT_OF_MEMORY, _DRIVER, _RESET,
 * _FORKED or _SHUTDOWN, and one that takes a handle with _STALE_HANDLE; each comment names the rest.
 * Any number of threads may use one runtime at once, except that cukiln_close() must be its last use.
 *
 * The lookups and cukiln_bind() leave the runtime's context current on the thread. Any other call puts back a
 * different context that it found there, and leaves the runtime's if it found none.
 */
#ifndef CUKILN_CUKILN_H
#define CUKILN_CUKILN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CUKILN_VERSION_MAJOR 2
#define CUKILN_VERSION_MINOR 0
#define CUKILN_VERSION_PATCH 0

#if defined(__MINGW32__) && !defined(__clang__) /* where "printf" means Microsoft's old one, with no %zu */
#define CUKILN_PRINTF(format_at, first_at) __attribute__((format(gnu_printf, format_at, first_at)))
#define CUKILN_COLD __attribute__((cold))
#elif defined(__GNUC__)
#define CUKILN_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define CUKILN_COLD __attribute__((cold))
#else
#define CUKILN_PRINTF(format_at, first_at)
#define CUKILN_COLD
#endif

#if defined(__GNUC__) && !defined(_WIN32)
#define CUKILN_HIDDEN __attribute__((visibility("hidden")))
#else
#define CUKILN_HIDDEN
#endif

/* Marks what the shared libraries export. Only their own build defines CUKILN_EXPORTS. */
#if defined(CUKILN_EXPORTS) && defined(_WIN32)
#define CUKILN_API __declspec(dllexport)
#elif defined(CUKILN_EXPORTS) && defined(__GNUC__)
#define CUKILN_API __attribute__((visibility("default")))
#else
#define CUKILN_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* The driver's handles, under the tags that cuda.h gives CUcontext, CUmodule, CUfunction and CUstream,
 * and its CUlaunchAttribute. */
struct CUctx_st;
struct CUmod_st;
struct CUfunc_st;
struct CUstream_st;
struct CUlaunchAttribute_st;

/* ---- Failures ---- */

/* A number never changes its meaning; later releases add to the end. */
typedef enum cukiln_status {
    CUKILN_OK = 0,
    CUKILN_ERROR_INVALID_ARGUMENT = 1,
    CUKILN_ERROR_OUT_OF_MEMORY = 2,     /* on the host */
    CUKILN_ERROR_ENVIRONMENT = 3,       /* a malformed variable, or one that contradicts an option */
    CUKILN_ERROR_NO_DRIVER = 4,         /* libcuda.so.1 cannot be opened */
    CUKILN_ERROR_STUB_DRIVER = 5,       /* libcuda.so.1 is the toolkit's link stub */
    CUKILN_ERROR_NO_DEVICE = 6,         /* none is visible, or none has that ordinal */
    CUKILN_ERROR_DRIVER_TOO_OLD = 7,    /* for the loader, or for the artifact */
    CUKILN_ERROR_DRIVER = 8,            /* any other failure of a driver call */
    CUKILN_ERROR_FORMAT = 9,            /* the table is of a later format than this loader reads */
    CUKILN_ERROR_DAMAGED = 10,          /* bytes differ from the digest made at build time */
    CUKILN_ERROR_STALE_HANDLE = 11,     /* from another table, or from an outdated header */
    CUKILN_ERROR_NO_ARTIFACT = 12,      /* the area has nothing that this device can run */
    CUKILN_ERROR_JIT_FORBIDDEN = 13,    /* only PTX would serve */
    CUKILN_ERROR_TIER_LIMIT = 14,       /* only a tier above the limit would serve */
    CUKILN_ERROR_UNKNOWN_IDENTITY = 15, /* the area holds no such artifact */
    CUKILN_ERROR_CONFLICT = 16,         /* the area is already loaded as another identity */
    CUKILN_ERROR_REFUSED = 17,          /* the driver refused the artifact; the message has its log */
    CUKILN_ERROR_NOT_LOADED = 18,
    CUKILN_ERROR_NOT_FOUND = 19,   /* no such area, kernel, variable or driver symbol */
    CUKILN_ERROR_AMBIGUOUS = 20,   /* a source name that several kernels or variables share */
    CUKILN_ERROR_NOT_CURRENT = 21, /* under require_current */
    CUKILN_ERROR_RESET = 22,       /* the device was reset: close the runtime and open another */
    CUKILN_ERROR_FORKED = 23,      /* CUDA was started before this process was forked */
    CUKILN_ERROR_SHUTDOWN = 24,    /* the process is exiting, and the driver has gone */
    CUKILN_ERROR_KERNEL_ARGUMENTS = 25,
    CUKILN_ERROR_SHARED_MEMORY = 26, /* more than the device has for a block */
    CUKILN_ERROR_WRONG_DEVICE = 27,  /* a stream or buffer of another device or context */
    CUKILN_ERROR_DEVICE_MEMORY = 28,
    CUKILN_ERROR_FILE = 29,
    CUKILN_ERROR_NO_COMPILER = 30, /* NVRTC cannot be opened */
    CUKILN_ERROR_COMPILE = 31,
    CUKILN_ERROR_UNREACHABLE = 32 /* under check_launches: a pointer that the device cannot use */
} cukiln_status;

/* This thread's last failure, or "". Valid until the thread's next failure. */
CUKILN_API const char *cukiln_error_message(void);

/* The enumerator's spelling, such as "CUKILN_ERROR_CONFLICT". Never NULL. */
CUKILN_API const char *cukiln_status_name(cukiln_status status);

/* For code built on the loader: sets this thread's message, which may be among the arguments, and
 * returns `status`. */
CUKILN_API cukiln_status cukiln_fail(cukiln_status status, const char *format, ...)
    CUKILN_PRINTF(2, 3) CUKILN_COLD;

/* ---- What generated code defines ---- */

typedef struct cukiln_blob {
    const void *bytes;
    size_t size;
} cukiln_blob;

/* A codec. It writes exactly `size` bytes, or returns _DAMAGED or _OUT_OF_MEMORY. Several threads may be in
 * it at once. */
typedef cukiln_status cukiln_unpack_fn(cukiln_blob packed, cukiln_blob prefix, void *bytes, size_t size);

/* Added to the `format` of a table that was built with --compress smallest. Its `areas` then has one more
 * entry, which points to a cukiln_unpack_fn pointer; under --embed file the others are all zeros. */
#define CUKILN_TABLE_NAMES_LZMA 0x10000U

typedef struct cukiln_table {
    uint32_t format;
    uint32_t area_count;
    const char *name;
    const cukiln_blob *areas; /* NULL when the table was built with --embed file */
    uint8_t digest[32];
} cukiln_table;

/* Handles. `check` is a hash of the names, and of a kernel's parameters and their types. */
typedef struct cukiln_area {
    uint32_t index;
    uint32_t check;
} cukiln_area;

typedef struct cukiln_kernel {
    uint32_t area_index;
    uint32_t index;
    uint64_t check;
} cukiln_kernel;

#ifdef __cplusplus
#define CUKILN_VALUE(type, ...) (type{__VA_ARGS__})
#else
#define CUKILN_VALUE(type, ...) ((type){__VA_ARGS__})
#endif

/* ---- Opening ---- */

/* A PTX target: {80, 0}, {100, 'f'}, {90, 'a'}. Ordered by number, then plain, 'f', 'a'. */
typedef struct cukiln_tier {
    uint16_t number;
    uint16_t suffix;
} cukiln_tier;

/* Receives one line at a time, without its newline, on the thread that caused it. */
typedef void cukiln_log_fn(void *user, const char *line);

/* As options.device: the device of the thread's current context, or device 0 if it has none. */
#define CUKILN_DEVICE_CURRENT (-1)

/* Zero means the default in every field, and device 0. Later releases add fields at the end. */
typedef struct cukiln_options {
    size_t size;              /* sizeof(cukiln_options) */
    struct CUctx_st *context; /* borrowed in place of a primary context; must outlive the runtime */
    int32_t device;           /* an ordinal, or CUKILN_DEVICE_CURRENT; not read when `context` is set */
    cukiln_tier tier_limit;
    const cukiln_area *preload; /* areas to load, with their functions, before open returns */
    size_t preload_count;
    cukiln_log_fn *log;
    void *log_user;
    bool force_ptx_jit;
    bool forbid_ptx_jit;
    bool compatible_cubins;  /* take an older cubin of the same major before PTX */
    bool require_current;    /* never switch a thread's context; fail instead */
    bool ignore_environment; /* all but the logging variables */
    bool preload_all;        /* every area that has a tier for the device */
    uint8_t reserved[2];
    cukiln_unpack_fn *lzma; /* cukiln_lzma_unpack, for a table whose generated code does not name it */
    bool check_launches;    /* as CUKILN_CHECK=1; see cukiln_launch */
    uint8_t reserved_end[7];
} cukiln_options;

typedef struct cukiln_runtime cukiln_runtime;

/* Opens the driver and retains the device's primary context, which becomes current if this thread has
 * none. `table` must outlive the runtime; `options` is copied; NULL means the defaults, on
 * CUKILN_DEVICE_CURRENT. `*runtime` is NULL after a failure: _ENVIRONMENT, _NO_DRIVER, _STUB_DRIVER,
 * _NO_DEVICE, _DRIVER_TOO_OLD, _FORMAT, _DAMAGED, or a preload's. */
CUKILN_API cukiln_status cukiln_open(const cukiln_table *table, const cukiln_options *options,
                                     cukiln_runtime **runtime);

/* For --embed file: `bytes` is all of NAME.cukiln, and must stay readable while the runtime lives.
 * Any file but the one that `table` was generated with is _DAMAGED. If the bytes change later, an area that
 * is not loaded yet gives the artifact that `table` pins, or _DAMAGED. */
CUKILN_API cukiln_status cukiln_open_bytes(const cukiln_table *table, const void *bytes, size_t size,
                                           const cukiln_options *options, cukiln_runtime **runtime);

/* The same, but keeps the file open until close, and reads each artifact when it is needed. So the file may
 * even be overwritten or truncated meanwhile. Also _FILE. */
CUKILN_API cukiln_status cukiln_open_file(const cukiln_table *table, const char *path,
                                          const cukiln_options *options, cukiln_runtime **runtime);

/* Unloads the modules and releases the context. Wait for your kernels first. Accepts NULL, and is safe
 * after a reset, in a forked child, in an exit handler and while a stream is capturing. */
CUKILN_API void cukiln_close(cukiln_runtime *runtime);

typedef struct cukiln_runtime_info {
    struct CUctx_st *context;
    int32_t device;          /* ordinal */
    uint32_t sm;             /* 86 for compute capability 8.6 */
    uint32_t driver_version; /* 12080 for CUDA 12.8 */
    uint32_t area_count;
    const char *device_name; /* the strings live as long as the runtime */
    const char *driver_path;
    uint64_t context_id; /* unlike the pointer, never the same after a reset */
    uint64_t reserved[3];
} cukiln_runtime_info;

CUKILN_API cukiln_status cukiln_info(cukiln_runtime *runtime, cukiln_runtime_info *info);

/* Makes the runtime's context current on this thread, as every lookup does. _NOT_CURRENT. */
CUKILN_API cukiln_status cukiln_bind(cukiln_runtime *runtime);

/* Makes sure that the stream is of the runtime's context. A green context counts as the primary
 * context that it is a share of. _WRONG_DEVICE. */
CUKILN_API cukiln_status cukiln_stream_check(cukiln_runtime *runtime, struct CUstream_st *stream);

/* ---- Identities ---- */

typedef enum cukiln_kind {
    CUKILN_KIND_PTX = 1,
    CUKILN_KIND_CUBIN = 2
} cukiln_kind;

typedef struct cukiln_identity {
    cukiln_area area;
    cukiln_tier tier;
    cukiln_kind kind;
    uint32_t sm;            /* the cubin's; 0 for PTX */
    uint8_t sha256[32];     /* of the artifact */
    uint8_t ptx_sha256[32]; /* of the tier's PTX, shipped or not */
    uint8_t reserved[44];   /* zeros */
} cukiln_identity;

/* What a first use of the area would load; loads nothing.
 * _NO_ARTIFACT, _TIER_LIMIT, _JIT_FORBIDDEN, _DRIVER_TOO_OLD. */
CUKILN_API cukiln_status cukiln_resolve(cukiln_runtime *runtime, cukiln_area area, cukiln_identity *identity);

/* Where JIT is forced on the area, turns a cubin's identity into that of its PTX.
 * _UNKNOWN_IDENTITY, _NO_ARTIFACT. */
CUKILN_API cukiln_status cukiln_effective(cukiln_runtime *runtime, cukiln_identity *identity);

/* Loads exactly this identity, and fixes it for the runtime's life; loading it again does nothing. Both
 * hashes must match. Fails as resolve does, or with _UNKNOWN_IDENTITY, _CONFLICT, _DAMAGED, _REFUSED or
 * _NOT_CURRENT, and then fixes nothing. */
CUKILN_API cukiln_status cukiln_load(cukiln_runtime *runtime, const cukiln_identity *identity);

/* The identity that is fixed. _NOT_LOADED. */
CUKILN_API cukiln_status cukiln_loaded(cukiln_runtime *runtime, cukiln_area area, cukiln_identity *identity);

/* Loads the areas and all their functions now, unpacking on other threads. Fails as a lookup does. */
CUKILN_API cukiln_status cukiln_preload(cukiln_runtime *runtime, const cukiln_area *areas, size_t count);

/* ---- Lookups ----
 * Each binds the context, loads the area on first use and so can fail as cukiln_load does, or with
 * _NOT_FOUND. Results belong to the runtime. */

/* Once warm, takes no lock and allocates nothing. */
CUKILN_API cukiln_status cukiln_function(cukiln_runtime *runtime, cukiln_kernel kernel,
                                         struct CUfunc_st **function);

/* `kernel` is an entry's symbol, a name or an expression from "instantiate", or a C++ kernel's qualified
 * source name. That has all of its template arguments or none, and its parameters if they tell it from an
 * overload. Spell them as your source does: "map<twice, const float, 64>" finds what `cukiln list` prints as
 * "map<&(anonymous namespace)::twice, float const, 64u>(float const*)". _AMBIGUOUS. */
CUKILN_API cukiln_status cukiln_function_named(cukiln_runtime *runtime, const char *area, const char *kernel,
                                               struct CUfunc_st **function);

/* The same search, giving a handle for cukiln_launch. */
CUKILN_API cukiln_status cukiln_kernel_named(cukiln_runtime *runtime, const char *area, const char *kernel,
                                             cukiln_kernel *handle);

/* A __device__, __constant__ or __managed__ variable, by its symbol or by its source name, such as
 * "ns::gain". A table of format 1 knows only the symbols. `size` may be NULL. _AMBIGUOUS. */
CUKILN_API cukiln_status cukiln_global(cukiln_runtime *runtime, cukiln_area area, const char *name,
                                       uint64_t *address, size_t *size);

CUKILN_API cukiln_status cukiln_module(cukiln_runtime *runtime, cukiln_area area, struct CUmod_st **module);

/* Neither binds nor loads. _NOT_FOUND. */
CUKILN_API cukiln_status cukiln_area_named(cukiln_runtime *runtime, const char *area, cukiln_area *handle);

/* ---- Launches ---- */

#ifdef __cplusplus
/* It is made from one to three numbers, where a y or z that is left out is 1, or from CUDA's dim3. A number
 * that does not fit in 32 bits becomes one that every launch refuses. */
extern "C++" {
struct cukiln_dim3 {
    uint32_t x = 0, y = 1, z = 1;

    cukiln_dim3() = default;

    template <class X, class Y = int, class Z = int, class = decltype(static_cast<uint64_t>(X()))>
    constexpr cukiln_dim3(X width, Y height = 1, Z depth = 1)
        : x(side(static_cast<uint64_t>(width))), y(side(static_cast<uint64_t>(height))),
          z(side(static_cast<uint64_t>(depth)))
    {
    }

    template <class Dim3, class = decltype(Dim3::z)>
    constexpr cukiln_dim3(const Dim3 &size) : cukiln_dim3(size.x, size.y, size.z)
    {
    }

  private:
    static constexpr uint32_t side(uint64_t length)
    {
        return length > UINT32_MAX ? UINT32_MAX : static_cast<uint32_t>(length);
    }
};
}
#else
typedef struct cukiln_dim3 {
    uint32_t x, y, z;
} cukiln_dim3;
#endif

#define CUKILN_MAX_LAUNCH_ATTRIBUTES 28

/* Zero means the default in every field after `block`. */
typedef struct cukiln_launch_config {
    cukiln_dim3 grid; /* as in <<<>>>. A side of 0 is refused, here and in `block`: in C, write {n, 1, 1} */
    cukiln_dim3 block;
    cukiln_dim3 cluster; /* in blocks, where a y or z of 0 is 1. Leave it out for the kernel's own, or none */
    uint32_t shared_bytes;      /* dynamic; the opt-in past 48 KB is made for you */
    struct CUstream_st *stream; /* NULL for the default stream */
    bool cooperative;
    uint8_t reserved[2];
    /* Programmatic dependent launch: the kernel may start before the one ahead of it in the stream has ended,
     * and must call cudaGridDependencySynchronize() before it reads that one's results. */
    bool programmatic_serialization;
    int32_t priority; /* lower is more urgent, so -1 is ahead of the default; 0 keeps the stream's */
    /* Any other attributes, as an array of cuda.h's CUlaunchAttribute. It is read only during the call. */
    const struct CUlaunchAttribute_st *attributes;
    uint32_t attribute_count; /* at most CUKILN_MAX_LAUNCH_ATTRIBUTES */
    uint8_t reserved_end[20];
} cukiln_launch_config;

typedef struct cukiln_argument {
    const void *value;
    size_t size;
} cukiln_argument;

/* CUKILN_LAUNCH adds one of these to an argument's size, to say what its type is. The launch is refused if
 * the table knows that the parameter is something else. An unsigned integer passes for a pointer, as a
 * CUdeviceptr or a buffer's address must. */
#define CUKILN_IS_SIGNED ((size_t)1 << 28)
#define CUKILN_IS_UNSIGNED ((size_t)2 << 28)
#define CUKILN_IS_FLOAT ((size_t)3 << 28)
#define CUKILN_IS_POINTER ((size_t)4 << 28)

/* Loads the kernel, checks the number and sizes of the arguments against its parameters, and queues it.
 * _KERNEL_ARGUMENTS, _SHARED_MEMORY, _WRONG_DEVICE. Where the driver refuses a grid, block or cluster, the
 * status is _DRIVER, and the message gives the limit.
 *
 * Under options.check_launches or CUKILN_CHECK=1, it first asks the driver about each pointer argument but
 * NULL, and fails with _UNREACHABLE if the device cannot use one. Unless the stream is capturing, it also
 * waits for the stream before and after, so that a fault is reported by the launch that caused it. A kernel
 * that waits for the host, or for a later launch from this thread, then never ends. */
CUKILN_API cukiln_status cukiln_launch(cukiln_runtime *runtime, cukiln_kernel kernel,
                                       const cukiln_launch_config *config, const cukiln_argument *arguments,
                                       size_t count);

/* The block size that gives the kernel its best occupancy with this much dynamic shared memory, and the
 * size of the grid that then fills the device. A kernel with a required block gets that one's size, and one
 * with a required cluster gets whole clusters. `blocks` may be NULL. _SHARED_MEMORY. */
CUKILN_API cukiln_status cukiln_block_size(cukiln_runtime *runtime, cukiln_kernel kernel,
                                           uint32_t shared_bytes, uint32_t *threads, uint32_t *blocks);

/* A kernel's attributes, as it is loaded on the runtime's device. */
typedef struct cukiln_kernel_info {
    const char *name; /* as `cukiln list` prints it; the strings live as long as the runtime */
    const char *symbol;
    uint32_t parameter_count;
    uint32_t max_threads;              /* in a block, given its registers and __launch_bounds__ */
    uint32_t registers;                /* of each thread */
    uint32_t local_bytes;              /* of each thread: its stack, and spilled registers */
    uint32_t constant_bytes;           /* of __constant__ variables */
    uint32_t static_shared_bytes;      /* of each block */
    uint32_t max_dynamic_shared_bytes; /* the most that a launch's shared_bytes may be */
    cukiln_dim3 required_block;        /* from .reqntid, or zeros; a table of format 1 does not tell */
    cukiln_dim3 required_cluster;      /* from __cluster_dims__, or zeros */
    bool grid_counts_clusters;         /* and not blocks, as under __block_size__ */
    uint8_t reserved[59];
} cukiln_kernel_info;

/* Loads the kernel, and can fail as a lookup does. */
CUKILN_API cukiln_status cukiln_kernel_query(cukiln_runtime *runtime, cukiln_kernel kernel,
                                             cukiln_kernel_info *info);

/* ---- Diagnostics and the driver ---- */

/* Writes the driver, device, table, variables and each area's identity as lines of text, cut to fit
 * `size` and terminated. Like snprintf, it returns the full length, and `text` may be NULL if `size` is 0. */
CUKILN_API size_t cukiln_report(cukiln_runtime *runtime, char *text, size_t size);

/* Stores the driver's entry point of exactly this name, version suffix included, in the function pointer
 * that `function` points to. Needs no runtime. _NO_DRIVER, _NOT_FOUND. */
CUKILN_API cukiln_status cukiln_driver_symbol(const char *name, void *function);

/* With cuda.h included, asks for the version whose prototype that header declares: it turns cuMemAlloc
 * into "cuMemAlloc_v2". */
#define CUKILN_DRIVER_SYMBOL(name, function) cukiln_driver_symbol(CUKILN_TEXT_(name), function)
#define CUKILN_TEXT_(name) #name

/* The same, but it does not compile unless `function` points to a pointer of the type that cuda.h declares:
 *
 *     CUKILN_DRIVER_TYPE(cuMemAlloc) allocate;
 *     cukiln_status status = CUKILN_DRIVER_FUNCTION(cuMemAlloc, &allocate);
 *
 * Neither macro makes the program link the driver. In C they need __typeof__, which GCC, Clang and MSVC from
 * 19.39 on have. */
#ifdef __cplusplus
#define CUKILN_DRIVER_TYPE(name) decltype(&(name))
#define CUKILN_DRIVER_FUNCTION(name, function) \
    cukiln_driver_function_<CUKILN_DRIVER_TYPE(name)>(CUKILN_TEXT_(name), function)
extern "C++" template <class Pointer>
inline cukiln_status cukiln_driver_function_(const char *name, Pointer *function)
{
    return cukiln_driver_symbol(name, function);
}
#else
#define CUKILN_DRIVER_TYPE(name) __typeof__(&(name))
#define CUKILN_DRIVER_FUNCTION(name, function) \
    cukiln_driver_symbol(CUKILN_TEXT_(name), _Generic((function), CUKILN_DRIVER_TYPE(name) * : (function)))
#endif

/* Turns the CUresult of your own call into a status, and a message that names `call`. */
CUKILN_API cukiln_status cukiln_driver_status(unsigned result, const char *call);

/* Loads and starts the driver, as cukiln_open does, but creates no context. `version` may be NULL.
 * _NO_DRIVER, _STUB_DRIVER, _NO_DEVICE, _DRIVER_TOO_OLD. */
CUKILN_API cukiln_status cukiln_driver_start(uint32_t *version);

#ifdef __cplusplus
}
#endif

/* CUKILN_LAUNCH(runtime, kernel, &config, arguments...) is cukiln_launch with the pointers, sizes and kinds
 * filled in. It converts nothing: an integer, a float or a pointer for a parameter of another of those kinds
 * is _KERNEL_ARGUMENTS. In C each of up to 32 arguments must have an address: a variable, or a literal such
 * as (float){2}. */
#ifdef __cplusplus

extern "C++" {
#include <type_traits>

template <class Value> constexpr size_t cukiln_size_and_kind_()
{
    return sizeof(Value) + (std::is_floating_point<Value>::value ? CUKILN_IS_FLOAT
                            : std::is_pointer<Value>::value || std::is_same<Value, decltype(nullptr)>::value
                                ? CUKILN_IS_POINTER
                            : std::is_unsigned<Value>::value ? CUKILN_IS_UNSIGNED
                            : std::is_integral<Value>::value || std::is_enum<Value>::value ? CUKILN_IS_SIGNED
                                                                                           : 0);
}

template <class... Values>
inline cukiln_status cukiln_launch_values(cukiln_runtime *runtime, cukiln_kernel kernel,
                                          const cukiln_launch_config *config, Values... values)
{
    const cukiln_argument arguments[] = {{&values, cukiln_size_and_kind_<Values>()}..., {nullptr, 0}};
    return cukiln_launch(runtime, kernel, config, arguments, sizeof...(values));
}
}
#define CUKILN_LAUNCH(...) cukiln_launch_values(__VA_ARGS__)

#else

/* Standard C cannot tell a pointer from a struct. */
#if defined(__GNUC__) || defined(__clang__)
#define CUKILN_IF_POINTER_(a) (__builtin_classify_type(a) == 5 ? CUKILN_IS_POINTER : 0)
#else
#define CUKILN_IF_POINTER_(a) 0
#endif
/* clang-format off */
#define CUKILN_ONE_(a) {&(a), sizeof(a) + _Generic((a), float: CUKILN_IS_FLOAT, double: CUKILN_IS_FLOAT,      \
    char: CUKILN_IS_SIGNED, signed char: CUKILN_IS_SIGNED, short: CUKILN_IS_SIGNED, int: CUKILN_IS_SIGNED,    \
    long: CUKILN_IS_SIGNED, long long: CUKILN_IS_SIGNED, bool: CUKILN_IS_UNSIGNED,                            \
    unsigned char: CUKILN_IS_UNSIGNED, unsigned short: CUKILN_IS_UNSIGNED, unsigned: CUKILN_IS_UNSIGNED,      \
    unsigned long: CUKILN_IS_UNSIGNED, unsigned long long: CUKILN_IS_UNSIGNED, default: CUKILN_IF_POINTER_(a))}
/* clang-format on */

#define CUKILN_LAUNCH(runtime, kernel, ...) \
    CUKILN_EXPAND_(runtime, kernel, CUKILN_COUNT_(__VA_ARGS__), __VA_ARGS__, ~)
#define CUKILN_EXPAND_(...) CUKILN_CALL_(__VA_ARGS__)
#define CUKILN_CALL_(runtime, kernel, count, config, ...) \
    cukiln_launch(runtime, kernel, config, (const cukiln_argument[]){CUKILN_A##count##_(__VA_ARGS__)}, count)
#define CUKILN_COUNT_(...)                                                                                \
    CUKILN_PICK_(__VA_ARGS__, 32, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, 16, 15, 14, \
                 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0, ~)
#define CUKILN_PICK_(config, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, a16, a17,    \
                     a18, a19, a20, a21, a22, a23, a24, a25, a26, a27, a28, a29, a30, a31, a32, count, ...) \
    count
/* clang-format off */
#define CUKILN_A0_(...) {NULL, 0}
#define CUKILN_A1_(a, ...) CUKILN_ONE_(a), CUKILN_A0_(__VA_ARGS__)
#define CUKILN_A2_(a, ...) CUKILN_ONE_(a), CUKILN_A1_(__VA_ARGS__)
#define CUKILN_A3_(a, ...) CUKILN_ONE_(a), CUKILN_A2_(__VA_ARGS__)
#define CUKILN_A4_(a, ...) CUKILN_ONE_(a), CUKILN_A3_(__VA_ARGS__)
#define CUKILN_A5_(a, ...) CUKILN_ONE_(a), CUKILN_A4_(__VA_ARGS__)
#define CUKILN_A6_(a, ...) CUKILN_ONE_(a), CUKILN_A5_(__VA_ARGS__)
#define CUKILN_A7_(a, ...) CUKILN_ONE_(a), CUKILN_A6_(__VA_ARGS__)
#define CUKILN_A8_(a, ...) CUKILN_ONE_(a), CUKILN_A7_(__VA_ARGS__)
#define CUKILN_A9_(a, ...) CUKILN_ONE_(a), CUKILN_A8_(__VA_ARGS__)
#define CUKILN_A10_(a, ...) CUKILN_ONE_(a), CUKILN_A9_(__VA_ARGS__)
#define CUKILN_A11_(a, ...) CUKILN_ONE_(a), CUKILN_A10_(__VA_ARGS__)
#define CUKILN_A12_(a, ...) CUKILN_ONE_(a), CUKILN_A11_(__VA_ARGS__)
#define CUKILN_A13_(a, ...) CUKILN_ONE_(a), CUKILN_A12_(__VA_ARGS__)
#define CUKILN_A14_(a, ...) CUKILN_ONE_(a), CUKILN_A13_(__VA_ARGS__)
#define CUKILN_A15_(a, ...) CUKILN_ONE_(a), CUKILN_A14_(__VA_ARGS__)
#define CUKILN_A16_(a, ...) CUKILN_ONE_(a), CUKILN_A15_(__VA_ARGS__)
#define CUKILN_A17_(a, ...) CUKILN_ONE_(a), CUKILN_A16_(__VA_ARGS__)
#define CUKILN_A18_(a, ...) CUKILN_ONE_(a), CUKILN_A17_(__VA_ARGS__)
#define CUKILN_A19_(a, ...) CUKILN_ONE_(a), CUKILN_A18_(__VA_ARGS__)
#define CUKILN_A20_(a, ...) CUKILN_ONE_(a), CUKILN_A19_(__VA_ARGS__)
#define CUKILN_A21_(a, ...) CUKILN_ONE_(a), CUKILN_A20_(__VA_ARGS__)
#define CUKILN_A22_(a, ...) CUKILN_ONE_(a), CUKILN_A21_(__VA_ARGS__)
#define CUKILN_A23_(a, ...) CUKILN_ONE_(a), CUKILN_A22_(__VA_ARGS__)
#define CUKILN_A24_(a, ...) CUKILN_ONE_(a), CUKILN_A23_(__VA_ARGS__)
#define CUKILN_A25_(a, ...) CUKILN_ONE_(a), CUKILN_A24_(__VA_ARGS__)
#define CUKILN_A26_(a, ...) CUKILN_ONE_(a), CUKILN_A25_(__VA_ARGS__)
#define CUKILN_A27_(a, ...) CUKILN_ONE_(a), CUKILN_A26_(__VA_ARGS__)
#define CUKILN_A28_(a, ...) CUKILN_ONE_(a), CUKILN_A27_(__VA_ARGS__)
#define CUKILN_A29_(a, ...) CUKILN_ONE_(a), CUKILN_A28_(__VA_ARGS__)
#define CUKILN_A30_(a, ...) CUKILN_ONE_(a), CUKILN_A29_(__VA_ARGS__)
#define CUKILN_A31_(a, ...) CUKILN_ONE_(a), CUKILN_A30_(__VA_ARGS__)
#define CUKILN_A32_(a, ...) CUKILN_ONE_(a), CUKILN_A31_(__VA_ARGS__)
/* clang-format on */

#endif

#endif
