/* Starting, devices and contexts. */
#include "fake/state.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct kept {
    struct kept *next;
    max_align_t bytes[];
};

struct fake fake;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_int started_in; /* the process that called cuInit */
static atomic_bool exiting;
static bool configured;
static int failing_call;
static unsigned long long last_id;
static struct CUctx_st primaries[MOST_DEVICES];
static struct kept *all_kept;
static _Thread_local struct CUctx_st *stack[8];
static _Thread_local size_t depth;

void *keep(size_t size)
{
    struct kept *kept = calloc(1, sizeof *kept + size);
    if (!kept)
        abort();
    kept->next = all_kept;
    all_kept = kept;
    return kept->bytes;
}

void fake_reset(struct fake_config config)
{
    for (struct kept *next; all_kept; all_kept = next) {
        next = all_kept->next;
        free(all_kept);
    }
    fake = (struct fake){.config = config};
    fake.config.version = config.version ? config.version : 13000;
    for (char *at = (char *)(config.sms ? config.sms : "90"); *at && fake.device_count < MOST_DEVICES;
         at += *at != '\0')
        fake.sms[fake.device_count++] = (unsigned)strtoul(at, &at, 10);
    for (int i = 0; i < MOST_DEVICES; i++)
        primaries[i] = (struct CUctx_st){.device = i};
    started_in = 0;
    failing_call = 0;
    depth = 0;
    thread_capture_mode = 0;
    configured = true;
}

struct fake_counts fake_counts(void)
{
    pthread_mutex_lock(&lock);
    const struct fake_counts counts = fake.counts;
    pthread_mutex_unlock(&lock);
    return counts;
}

void fake_slow_loads(unsigned microseconds)
{
    fake.config.load_microseconds = microseconds;
}

void fake_fail_call(int number)
{
    failing_call = number;
}

void fake_clear_fault(int device)
{
    primaries[device].coming_fault = 0;
    primaries[device].fault = 0;
}

static unsigned enter_unstarted(void)
{
    if (exiting)
        return DEINITIALIZED;
    if (started_in && started_in != getpid())
        return NOT_INITIALIZED;
    pthread_mutex_lock(&lock);
    if (!configured) {
        const char *version = getenv("FAKE_CUDA_VERSION");
        fake_reset((struct fake_config){.sms = getenv("FAKE_CUDA_SMS"),
                                        .version = version ? (int)strtol(version, NULL, 10) : 0,
                                        .stub = getenv("FAKE_CUDA_STUB") != NULL});
    }
    if (fake.config.stub)
        return leave(STUB_LIBRARY);
    return ++fake.counts.calls == failing_call ? leave(UNKNOWN) : 0;
}

unsigned enter(void)
{
    const unsigned refusal = enter_unstarted();
    return refusal || started_in ? refusal : leave(NOT_INITIALIZED);
}

unsigned leave(unsigned result)
{
    pthread_mutex_unlock(&lock);
    return result;
}

unsigned cuDriverGetVersion(int *version)
{
    if (started_in && started_in != getpid()) { /* it needs no start, so a fork does not stop it */
        *version = fake.config.version;
        return 0;
    }
    const unsigned refusal = enter_unstarted();
    return refusal ? refusal : leave((*version = fake.config.version, 0));
}

static void shut_down(void)
{
    exiting = true;
}

unsigned cuInit(unsigned flags)
{
    static bool registered;
    const unsigned refusal = enter_unstarted();
    if (refusal)
        return refusal;
    if (!registered)
        registered = atexit(shut_down) == 0;
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    if (fake.device_count == 0 || (visible && !*visible))
        return leave(NO_DEVICE);
    started_in = getpid();
    return leave(flags ? INVALID_VALUE : 0);
}

unsigned cuGetErrorName(unsigned result, const char **name)
{
    *name = exiting ? NULL : result == UNKNOWN ? "CUDA_ERROR_UNKNOWN" : "CUDA_ERROR_FAKE";
    return exiting ? INVALID_VALUE : 0;
}

unsigned cuGetErrorString(unsigned result, const char **text)
{
    return cuGetErrorName(result, text);
}

static unsigned check_device(int device)
{
    return device >= 0 && device < fake.device_count ? 0 : INVALID_DEVICE;
}

static int attribute_of(unsigned attribute, int device)
{
    switch (attribute) {
    case CK_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
        return (int)fake.sms[device] / 10;
    case CK_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
        return (int)fake.sms[device] % 10;
    case CK_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
        return SHARED_OPT_IN;
    case CK_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
        return 40;
    case CK_CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED:
        return !fake.config.no_pools;
    case CK_CU_DEVICE_ATTRIBUTE_INTEGRATED:
        return fake.sms[device] == 87;
    case CK_CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS:
        return fake.config.pageable_access;
    case CK_CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
    case CK_CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X:
    case CK_CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X + 1:
        return 1024;
    case CK_CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X + 2:
        return 64;
    case CK_CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X:
        return INT32_MAX;
    case CK_CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X + 1:
    case CK_CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X + 2:
        return 65535;
    default:
        abort();
    }
}

/* clang-format off */
unsigned cuDeviceGetCount(int *count) GUARDED((*count = fake.device_count, 0))
unsigned cuDeviceGet(int *device, int ordinal) GUARDED(check_device(*device = ordinal))
unsigned cuDeviceGetName(char *name, int size, int device) GUARDED((snprintf(name, (size_t)size, "Fake %d", device), check_device(device)))
unsigned cuDeviceGetAttribute(int *value, unsigned attribute, int device) GUARDED((*value = attribute_of(attribute, device), 0))
unsigned cuDeviceTotalMem_v2(size_t *bytes, int device) GUARDED((*bytes = (size_t)1 << 30, check_device(device)))
    /* clang-format on */

    bool is_alive(struct owner owner)
{
    const bool alive = owner.id != 0 && owner.context->id == owner.id;
    fake.counts.dead_uses += !alive;
    return alive;
}

struct CUctx_st *root_of(struct CUctx_st *context)
{
    return context->primary ? context->primary : context;
}

unsigned current_owner(struct owner *owner)
{
    if (depth == 0)
        return INVALID_CONTEXT;
    *owner = (struct owner){stack[depth - 1], stack[depth - 1]->id};
    return owner->id ? root_of(owner->context)->fault : CONTEXT_DESTROYED;
}

static unsigned retain(struct CUctx_st **context, int device)
{
    *context = &primaries[device];
    if (primaries[device].id == 0)
        primaries[device] =
            (struct CUctx_st){.device = device, .id = ++last_id, .retains = primaries[device].retains};
    primaries[device].retains++;
    fake.counts.retains++;
    return 0;
}

static unsigned release(int device)
{
    if (primaries[device].retains == 0)
        return INVALID_CONTEXT;
    fake.counts.retains--;
    if (--primaries[device].retains == 0)
        primaries[device].id = 0;
    return 0;
}

static unsigned push(struct CUctx_st *context)
{
    stack[depth++] = context;
    return 0;
}

static unsigned pop(struct CUctx_st **context)
{
    if (depth == 0)
        return INVALID_CONTEXT;
    *context = stack[--depth];
    return 0;
}

static unsigned set_current(struct CUctx_st *context)
{
    fake.counts.switches++;
    depth -= depth > 0;
    return context ? push(context) : 0;
}

static unsigned get_id(struct CUctx_st *context, unsigned long long *id)
{
    struct owner owner = {context, context ? context->id : 0};
    const unsigned result =
        context ? (owner.id ? root_of(context)->fault : CONTEXT_DESTROYED) : current_owner(&owner);
    *id = owner.id;
    return result;
}

static unsigned get_device(int *device)
{
    struct owner owner;
    const unsigned result = current_owner(&owner);
    *device = result ? 0 : owner.context->device;
    return result;
}

static unsigned create(struct CUctx_st **context, int device)
{
    *context = keep(sizeof **context);
    **context = (struct CUctx_st){.device = device, .id = ++last_id};
    return push(*context);
}

/* A green context's handle is that of the context which stands for it. It takes no share of the device. */
static unsigned create_green(struct CUgreenCtx_st **green, int device)
{
    struct CUctx_st *context = keep(sizeof *context);
    *context = (struct CUctx_st){.device = device, .id = ++last_id, .primary = &primaries[device]};
    if (primaries[device].id == 0)
        primaries[device].id = ++last_id;
    *green = (struct CUgreenCtx_st *)context;
    return 0;
}

static unsigned create_green_stream(struct CUstream_st **stream, struct CUctx_st *context)
{
    return create_stream(stream, (struct owner){context, context->id});
}

static unsigned destroy(struct CUctx_st *context)
{
    context->id = 0;
    depth -= depth > 0 && stack[depth - 1] == context;
    return 0;
}

/* clang-format off */
unsigned cuDevicePrimaryCtxRetain(struct CUctx_st **context, int device) GUARDED(retain(context, device))
unsigned cuDevicePrimaryCtxRelease_v2(int device) GUARDED(release(device))
unsigned cuDevicePrimaryCtxReset_v2(int device) GUARDED((primaries[device].id = 0, 0))
unsigned cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *active) GUARDED((*flags = 0, *active = primaries[device].id != 0, 0))
unsigned cuCtxCreate_v2(struct CUctx_st **context, unsigned flags, int device) GUARDED(flags ? INVALID_VALUE : create(context, device))
unsigned cuCtxDestroy_v2(struct CUctx_st *context) GUARDED(destroy(context))
unsigned cuCtxGetId(struct CUctx_st *context, unsigned long long *id) GUARDED(get_id(context, id))
unsigned cuCtxGetCurrent(struct CUctx_st **context) GUARDED((*context = depth ? stack[depth - 1] : NULL, 0))
unsigned cuCtxSetCurrent(struct CUctx_st *context) GUARDED(set_current(context))
unsigned cuCtxPushCurrent_v2(struct CUctx_st *context) GUARDED(push(context))
unsigned cuCtxPopCurrent_v2(struct CUctx_st **context) GUARDED(pop(context))
unsigned cuCtxGetDevice(int *device) GUARDED(get_device(device))

unsigned cuDeviceGetDevResource(int device, struct CUdevResource_st *resource, unsigned type) GUARDED(resource && type == 1 ? check_device(device) : INVALID_VALUE)
unsigned cuDevResourceGenerateDesc(struct CUdevResourceDesc_st **description, struct CUdevResource_st *resources, unsigned count) GUARDED((*description = (void *)resources, count ? 0 : INVALID_VALUE))
unsigned cuGreenCtxCreate(struct CUgreenCtx_st **green, struct CUdevResourceDesc_st *description, int device, unsigned flags) GUARDED(description && flags == 1 ? create_green(green, device) : INVALID_VALUE)
unsigned cuCtxFromGreenCtx(struct CUctx_st **context, struct CUgreenCtx_st *green) GUARDED((*context = (struct CUctx_st *)green, 0))
unsigned cuGreenCtxStreamCreate(struct CUstream_st **stream, struct CUgreenCtx_st *green, unsigned flags, int priority)
    GUARDED(flags == 1 && priority == 0 ? create_green_stream(stream, (struct CUctx_st *)green) : INVALID_VALUE)

/* The real driver exports these too, with other prototypes or meanings. Calling one is a fault. */
#define OUTDATED(name) void name(void); void name(void) { abort(); }
OUTDATED(cuDevicePrimaryCtxRelease) OUTDATED(cuCtxPushCurrent) OUTDATED(cuCtxPopCurrent) OUTDATED(cuModuleGetGlobal)
OUTDATED(cuDeviceTotalMem) OUTDATED(cuMemAlloc) OUTDATED(cuMemFree) OUTDATED(cuMemGetInfo) OUTDATED(cuStreamDestroy)
OUTDATED(cuMemcpyHtoDAsync) OUTDATED(cuMemcpyDtoHAsync) OUTDATED(cuMemcpyDtoDAsync) OUTDATED(cuCtxSynchronize_v2)
    /* clang-format on */
