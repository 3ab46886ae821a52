#include "cudart/modules.h"

#include "cudart/addresses.h"
#include "cudart/directory.h"
#include "cudart/image.h"
#include "cudart/neighbours.h"
#include "cudart/policy.h"

#include <pthread.h>
#include <stdlib.h>
#include <strings.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): --wrap dictates the names */

void **__real___cudaRegisterFatBinary(const struct ck_fatbin_wrapper *wrapper);
void __real___cudaRegisterFatBinaryEnd(void **handle);
void __real___cudaUnregisterFatBinary(void **handle);
void __real___cudaRegisterFunction(void **handle, const void *address, char *device_address, const char *name,
                                   int thread_limit, void *thread, void *block, void *block_size,
                                   void *grid_size, int *warp_size);

/* A product may reach the runtime through stubs of its own, which have only the calls that it makes. */
CK_IF_LINKED char __real___cudaInitModule(void **handle);
CK_IF_LINKED void __real___cudaRegisterVar(void **handle, const void *address, char *device_address,
                                           const char *name, int is_extern, size_t size, int is_constant,
                                           int is_global);
CK_IF_LINKED void __real___cudaRegisterManagedVar(void **handle, const void *address, char *device_address,
                                                  const char *name, int is_extern, size_t size,
                                                  int is_constant, int is_global);

CK_IF_LINKED int __real_cudaFuncGetAttributes(void *attributes, const void *kernel);

/* Every runtime of CUDA 12 has this, and no later one does. To ask for the version would start the driver. */
CK_IF_LINKED int cudaLaunchCooperativeKernelMultiDevice(void *launches, unsigned count, unsigned flags);

/* A call that registers a kernel or a variable. */
struct record {
    const void *address;
    char *device_address;
    const char *name;
    size_t size;
    int limit_or_extern;
    bool is_variable;
    bool is_constant;
    bool is_global;
};

struct records {
    struct record *items;
    size_t count;
    size_t capacity;
};

enum state {
    RECORDING,
    WAITING,
    REGISTERED,
    UNREGISTERED
};

/* nvcc's code gets one of these as its handle, unless the module is registered from the first. */
struct module {
    struct module *earlier;
    _Atomic enum state state;
    uint64_t key;
    bool may_share_symbols; /* with another library that has the same runtime */
    void **handle;          /* the runtime's own, once it has the module */
    struct records records;
    struct ck_module_image image;
};

/* Constructors and exit handlers change this one at a time, while other threads may be launching. */
static struct {
    struct module *_Atomic newest;
    struct module *recording;
    size_t live;
    struct ck_addresses addresses;
    atomic_uint users;         /* threads that may be looking at the modules or their addresses */
    pthread_mutex_t lock;      /* held while a module is registered */
    _Atomic int64_t locked_by; /* the process that holds it, or 0 */
} product = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* Stands for every module that the link left as a fatbin. */
static struct module left_as_fatbin = {.state = REGISTERED};

/* As the runtime does, which has no way to report this either. */
static void need_memory(bool has_it)
{
    if (has_it)
        return;
    ck_os_append(NULL, "cukiln: no memory to register the program's kernels\n");
    abort();
}

/* False in a child that was forked while its parent held the lock. CUDA does not work in such a child. */
static bool lock(void)
{
    const int64_t process = ck_os_process_id();
    const int64_t holder = product.locked_by;
    if (holder && holder != process)
        return false;
    pthread_mutex_lock(&product.lock);
    product.locked_by = process;
    return true;
}

static void unlock(void)
{
    product.locked_by = 0;
    pthread_mutex_unlock(&product.lock);
}

static void replay(void **handle, const struct record *record)
{
    if (record->is_variable)
        __real___cudaRegisterVar(handle, record->address, record->device_address, record->name,
                                 record->limit_or_extern, record->size, record->is_constant,
                                 record->is_global);
    else
        __real___cudaRegisterFunction(handle, record->address, record->device_address, record->name,
                                      record->limit_or_extern, NULL, NULL, NULL, NULL, NULL);
}

/* Gives the runtime the module's fatbin, and all that was recorded so far. The caller holds the lock. */
static void begin_registration(struct module *module, const struct ck_gpus *gpus, struct ck_late_hash *late)
{
    ck_module_image_make(module->key, gpus, late, &module->image);
    module->handle = __real___cudaRegisterFatBinary(&module->image.wrapper);
    for (size_t i = 0; i < module->records.count; i++)
        replay(module->handle, &module->records.items[i]);
}

static void forget_records(struct module *module)
{
    free(module->records.items);
    module->records = (struct records){0};
}

static bool has_kernel(const struct module *module, const void *address)
{
    for (size_t i = 0; i < module->records.count; i++)
        if (module->records.items[i].address == address)
            return !module->records.items[i].is_variable;
    return false;
}

/* Asking about a kernel has the driver load its module, and runs nothing. */
static bool passes_while_loading(struct ck_late_hash *late, const void *kernel)
{
    uint64_t attributes[128]; /* cudaFuncAttributes has 18 of these */
    struct ck_thread thread;
    const size_t started = ck_os_threads_start(&thread, 1, ck_late_hash_run, late);
    if (started)
        __real_cudaFuncGetAttributes(attributes, kernel);
    else
        ck_late_hash_run(late);
    ck_os_threads_join(&thread, started);
    return late->has_passed;
}

/* Where the address is a kernel's and the thread has a context, the driver loads the module during its hash.
 * No call gets past the lock until that has passed. After a failure it starts again, and hashes first. */
static void register_whole(struct module *module, const struct ck_gpus *gpus, const void *address)
{
    const bool can_load = gpus->has_context && __real_cudaFuncGetAttributes && has_kernel(module, address);
    struct ck_late_hash late = {0};
    begin_registration(module, gpus, can_load ? &late : NULL);
    __real___cudaRegisterFatBinaryEnd(module->handle);
    if (late.bytes && !passes_while_loading(&late, address)) {
        __real___cudaUnregisterFatBinary(module->handle);
        ck_module_image_free(&module->image);
        begin_registration(module, gpus, NULL);
        __real___cudaRegisterFatBinaryEnd(module->handle);
    }
    forget_records(module);
}

/* Asking for the GPUs opens a library, which waits for any constructor that is running. Such a constructor
 * may want the lock, so the question comes first. */
static struct ck_gpus find_gpus(const struct module *module, enum ck_moment moment)
{
    return moment == CK_AT_START ? ck_gpus_at_start(module->key) : ck_gpus_from_driver();
}

/* The reason may end with a symbol. The log's next line names the module. */
static void log_start(const char *reason, const char *symbol)
{
    ck_cudart_log("the next module is registered at start-up, since %s%s", reason, symbol);
}

/* `address` is the one that is about to be used, or NULL. */
static void register_waiting(struct module *module, enum ck_moment moment, const void *address)
{
    const struct ck_gpus gpus = find_gpus(module, moment);
    if (!lock())
        return;
    if (module->state == WAITING) {
        if (moment == CK_AT_START)
            log_start("a later library has one of its symbols", "");
        register_whole(module, &gpus, address);
        module->state = REGISTERED;
    }
    unlock();
}

/* From here on, the calls of the module that is being recorded go straight to the runtime. */
static void register_recording(struct module *module, const char *reason, const char *symbol)
{
    if (module->handle)
        return;
    log_start(reason, symbol);
    const struct ck_gpus gpus = find_gpus(module, CK_AT_START);
    const bool locked = lock();
    begin_registration(module, &gpus, NULL);
    forget_records(module);
    if (locked)
        unlock();
}

static bool is_eager(const char *variable)
{
    const char *value = getenv(variable);
    return value && strcasecmp(value, "EAGER") == 0;
}

static bool loads_eagerly(void)
{
    return is_eager("CUDA_MODULE_LOADING") || is_eager("CUDA_MODULE_DATA_LOADING");
}

/* Whether a call of the runtime was linked into this product, from the static runtime. ISO C casts a
 * function's address only to a number. */
static bool is_static(uintptr_t call)
{
    return ck_is_own_address((const void *)call); /* NOLINT(performance-no-int-to-ptr) */
}

/* NULL if modules may wait. CUDA 12's static runtime gives a context only the modules that were registered
 * before that context's first use, and fails the launches of any other. */
static const char *why_none_may_wait(void)
{
    if (ck_directory.at_start)
        return "its link had --at-start, or a call that cukiln does not know";
    if (is_static((uintptr_t)cudaLaunchCooperativeKernelMultiDevice))
        return "CUDA 12's static runtime takes none later";
    return loads_eagerly() ? "CUDA loads eagerly" : NULL;
}

/* A program may ask for eager loading after it has started, so that no load waits for a running kernel. */
static void register_rest_if_eager(void)
{
    for (struct module *module = loads_eagerly() ? product.newest : NULL; module; module = module->earlier)
        if (module->state == WAITING)
            register_waiting(module, CK_AT_FIRST_USE, NULL);
}

/* False if no module of this product has the address. */
static bool use_own(const void *address, enum ck_moment moment)
{
    product.users++;
    struct module *module = product.newest ? ck_addresses_find(&product.addresses, address) : NULL;
    if (module && module->state == WAITING) {
        register_waiting(module, moment, address);
        if (moment == CK_AT_FIRST_USE)
            register_rest_if_eager();
    }
    product.users--;
    return module != NULL;
}

void ck_modules_use(const void *address)
{
    if (!use_own(address, CK_AT_FIRST_USE))
        ck_tell_neighbour(address, CK_AT_FIRST_USE);
}

void ck_register_for_neighbour(const void *address, enum ck_moment moment)
{
    use_own(address, moment);
}

void **__wrap___cudaRegisterFatBinary(const struct ck_fatbin_wrapper *wrapper)
{
    product.live++;
    if (!wrapper || wrapper->magic != CK_REFERENCE_MAGIC)
        return __real___cudaRegisterFatBinary(wrapper);
    struct module *module = calloc(1, sizeof *module);
    need_memory(module);
    module->earlier = product.newest;
    module->key = wrapper->key;
    module->may_share_symbols = (wrapper->version & CK_REFERENCE_HAS_WEAK_KERNEL) &&
                                !is_static((uintptr_t)__real___cudaRegisterFatBinary);
    product.newest = product.recording = module;
    const char *reason = why_none_may_wait();
    if (!reason)
        return (void **)module;
    register_recording(module, reason, "");
    return module->handle; /* a call that is not wrapped may be given this */
}

/* NULL if the handle is the runtime's own, for a module that the link left as a fatbin. */
static struct module *recording_module(void **handle)
{
    struct module *module = product.recording;
    return module && (handle == (void **)module || handle == module->handle) ? module : NULL;
}

static void keep(struct records *records, const struct record *record)
{
    if (records->count == records->capacity) {
        records->capacity = 2 * records->capacity + 8;
        struct record *items = realloc(records->items, records->capacity * sizeof *items);
        need_memory(items);
        records->items = items;
    }
    records->items[records->count++] = *record;
}

/* The order does not matter for a constant, since every module's copy has the same value. libcu++ has dozens
 * that the dynamic linker merges, so every library that includes CUB shares them with PyTorch. `module` is
 * NULL for one that the link left as a fatbin. */
static void keep_order_with_neighbours(struct module *module, const struct record *record)
{
    const bool is_own = ck_is_own_address(record->address);
    const bool is_shared = !is_own || (module && !module->handle && module->may_share_symbols &&
                                       ck_is_exported(record->name, record->address));
    if (!is_shared || (record->is_variable && ck_is_read_only(record->address)))
        return;
    if (!is_own)
        ck_tell_neighbour(record->address, CK_AT_START);
    if (module)
        register_recording(module, is_own ? "another library may define " : "another library defines ",
                           record->name);
}

/* When two modules register one address CUDA 13 keeps the first, and CUDA 12 either. So a later one is
 * dropped here. */
static void take_record(void **handle, const struct record *record)
{
    struct module *module = recording_module(handle);
    const struct module *first = ck_addresses_find(&product.addresses, record->address);
    if (first && (first != &left_as_fatbin || module))
        return;
    need_memory(ck_addresses_add(&product.addresses, record->address, module ? module : &left_as_fatbin));
    keep_order_with_neighbours(module, record);
    if (module && !module->handle)
        keep(&module->records, record);
    else
        replay(module ? module->handle : handle, record);
}

/* nvcc and clang give NULL for the five pointers at the end, which the runtime does not read. */
void __wrap___cudaRegisterFunction(void **handle, const void *address, char *device_address, const char *name,
                                   int thread_limit)
{
    take_record(handle, &(struct record){address, device_address, name, .limit_or_extern = thread_limit});
}

void __wrap___cudaRegisterVar(void **handle, const void *address, char *device_address, const char *name,
                              int is_extern, size_t size, int is_constant, int is_global)
{
    take_record(handle, &(struct record){address, device_address, name, size, is_extern, true, is_constant,
                                         is_global});
}

/* The host reads a managed variable with no call that could be wrapped, so its module cannot wait. */
void __wrap___cudaRegisterManagedVar(void **handle, const void *address, char *device_address,
                                     const char *name, int is_extern, size_t size, int is_constant,
                                     int is_global)
{
    struct module *module = recording_module(handle);
    if (module)
        register_recording(module, "it has the managed variable ", name);
    __real___cudaRegisterManagedVar(module ? module->handle : handle, address, device_address, name,
                                    is_extern, size, is_constant, is_global);
}

void __wrap___cudaRegisterFatBinaryEnd(void **handle)
{
    struct module *module = recording_module(handle);
    if (!module || module->handle)
        __real___cudaRegisterFatBinaryEnd(module ? module->handle : handle);
    if (module) {
        module->state = module->handle ? REGISTERED : WAITING;
        product.recording = NULL;
    }
}

static struct module *find_module(void **handle)
{
    struct module *module = handle ? product.newest : NULL;
    while (module && handle != (void **)module && (module->state != REGISTERED || handle != module->handle))
        module = module->earlier;
    return module;
}

char __wrap___cudaInitModule(void **handle)
{
    product.users++;
    struct module *module = find_module(handle);
    if (module && module->state == WAITING)
        register_waiting(module, CK_AT_FIRST_USE, NULL);
    void **real = module ? module->handle : handle;
    product.users--;
    return __real___cudaInitModule(real);
}

/* A plug-in that is closed must leave nothing behind. At exit another thread may still be launching, and then
 * the memory stays. */
static void free_modules(void)
{
    struct module *module = atomic_exchange(&product.newest, NULL);
    if (product.users > 0)
        return;
    ck_addresses_free(&product.addresses);
    for (struct module *earlier; module; module = earlier) {
        earlier = module->earlier;
        free(module->records.items);
        free(module);
    }
}

static void unregister(struct module *module)
{
    if (!lock())
        return;
    const bool is_registered = atomic_exchange(&module->state, UNREGISTERED) == REGISTERED;
    unlock();
    if (!is_registered)
        return;
    __real___cudaUnregisterFatBinary(module->handle);
    ck_module_image_free(&module->image);
}

void __wrap___cudaUnregisterFatBinary(void **handle)
{
    struct module *module = find_module(handle);
    if (module)
        unregister(module);
    else
        __real___cudaUnregisterFatBinary(handle);
    if (--product.live == 0)
        free_modules();
}

/* NOLINTEND(bugprone-reserved-identifier) */
