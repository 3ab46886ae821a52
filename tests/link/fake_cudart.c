/* A fake CUDA runtime, for the tests alone: the real one refuses the fake driver. It registers modules as the
 * real one was seen to, and runs no kernel. In place of that it prints what the driver would have run:
 *
 *     launch _Z5saxpyPf: sm_80 0123abcd
 *
 * which is the kernel, the fatbin's entry that the current device takes, and a hash of that entry's header
 * and bytes. The devices are those of FAKE_CUDA_SMS, as for the fake driver. With FAKE_CUDART_TRACE set, it
 * also prints each module's entries as it is registered, and with FAKE_CUDART_DAMAGE it flips a bit of the
 * first module, as bad memory might. It reads fatbins in its own way, so that it checks cukiln's, and hashes
 * alike only those that nvcc did not compress. */
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef FAKE_CUDART_VERSION
#define FAKE_CUDART_VERSION 13000
#endif

#if defined FAKE_CUDART_STATIC && FAKE_CUDART_VERSION < 13000
#define TAKES_LATE_MODULES false
#else
#define TAKES_LATE_MODULES true
#endif

/* NOLINTBEGIN(bugprone-reserved-identifier): these are the runtime's names */

enum {
    INVALID_SYMBOL = 13,
    NO_KERNEL_IMAGE = 209,
    INVALID_HANDLE = 400,
    MOST_ADDRESSES = 4096
};

struct wrapper {
    uint32_t magic;
    uint32_t version;
    const uint8_t *fatbin;
};

struct entry {
    uint16_t kind; /* 1 for PTX, and 2 for a cubin */
    uint16_t version;
    uint32_t header_size;
    uint64_t size;
    uint32_t unread[3];
    uint32_t target;
};

struct module {
    const struct wrapper *wrapper; /* it is read at each use, so it must live that long */
    bool is_open;
};

struct named {
    const void *address;
    const char *name;
    struct module *module;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct named names[MOST_ADDRESSES];
static size_t name_count;
static bool has_context;
static _Thread_local int device;
static _Thread_local int last_error;

static void require(bool condition, const char *what)
{
    if (condition)
        return;
    fprintf(stderr, "fake cudart: %s\n", what);
    abort();
}

/* The first entry if `entry` is NULL, and NULL after the last. */
static const struct entry *next_entry(const struct module *module, const struct entry *entry)
{
    const uint8_t *fatbin = module->wrapper->fatbin;
    const uint8_t *next = entry ? (const uint8_t *)entry + entry->header_size + entry->size : fatbin + 16;
    return next < fatbin + 16 + *(const uint64_t *)(fatbin + 8) ? (const struct entry *)next : NULL;
}

static void print_target(const struct entry *entry)
{
    printf(" %s_%u", entry->kind == 2 ? "sm" : "compute", entry->target);
}

/* 0 past the last device. */
static unsigned sm_of(int ordinal)
{
    const char *list = getenv("FAKE_CUDA_SMS");
    for (list = list ? list : "90"; list && ordinal > 0; ordinal--)
        list = strchr(list, ',') ? strchr(list, ',') + 1 : NULL;
    return list ? (unsigned)strtoul(list, NULL, 10) : 0;
}

static const struct entry *choose_entry(const struct module *module)
{
    const unsigned sm = sm_of(device);
    const char *force = getenv("CUDA_FORCE_PTX_JIT");
    const struct entry *best = NULL;
    for (const struct entry *entry = NULL; (entry = next_entry(module, entry));) {
        const bool runs =
            entry->target <= sm && (entry->kind == 1 || (entry->target / 10 == sm / 10 && !force));
        if (runs && entry->kind <= 2 &&
            (!best || entry->kind * 1000U + entry->target > best->kind * 1000U + best->target))
            best = entry;
    }
    return best;
}

/* Of all but the sizes and the zeros at the end, which differ with the padding. */
static uint32_t hash_entry(const struct entry *entry)
{
    const uint8_t *bytes = (const uint8_t *)entry;
    size_t end = entry->header_size + entry->size;
    while (bytes[end - 1] == 0)
        end--;
    uint32_t hash = 0;
    for (size_t i = 20; i < end; i++)
        hash = hash * 31 + bytes[i];
    return hash;
}

static struct named find(const void *address)
{
    struct named found = {0};
    pthread_mutex_lock(&lock);
    has_context = true;
    for (size_t i = name_count; i-- > 0;) /* the first to register an address wins */
        if (names[i].address == address && names[i].module)
            found = names[i];
    pthread_mutex_unlock(&lock);
    return found;
}

/* What every call that takes an address does. */
int fake_cudart_use(const char *verb, const void *address)
{
    const struct named found = find(address);
    if (!found.module)
        return last_error = strcmp(verb, "copy") == 0 ? INVALID_SYMBOL : INVALID_HANDLE;
    require(!found.module->is_open, "a module was used before its registration ended");
    const struct entry *entry = choose_entry(found.module);
    if (!entry)
        return last_error = NO_KERNEL_IMAGE;
    flockfile(stdout);
    printf("%s %s:", verb, found.name);
    print_target(entry);
    printf(" %08x\n", hash_entry(entry));
    funlockfile(stdout);
    return 0;
}

struct module *__cudaRegisterFatBinary(const struct wrapper *wrapper)
{
    require(wrapper->magic == 0x466243b1 && memcmp(wrapper->fatbin, "\x50\xed\x55\xba", 4) == 0, "no fatbin");
    struct module *module = malloc(sizeof *module);
    require(module, "no memory");
    *module = (struct module){wrapper, true};
    static bool has_damaged;
    if (getenv("FAKE_CUDART_DAMAGE") && !has_damaged)
        ((uint8_t *)wrapper->fatbin)[1000] ^= 1;
    has_damaged = true;
    if (getenv("FAKE_CUDART_TRACE")) {
        printf("register");
        for (const struct entry *entry = NULL; (entry = next_entry(module, entry));)
            print_target(entry);
        printf("\n");
    }
    return module;
}

static void add_name(struct module *module, const void *address, const char *name)
{
    require(module->wrapper->magic == 0x466243b1 && module->is_open, "a handle is not of an open module");
    pthread_mutex_lock(&lock);
    require(name_count < MOST_ADDRESSES, "too many addresses");
    if (!has_context || TAKES_LATE_MODULES)
        names[name_count++] = (struct named){address, name, module};
    pthread_mutex_unlock(&lock);
}

void __cudaRegisterFunction(struct module *module, const void *address, const char *unused, const char *name)
{
    (void)unused;
    add_name(module, address, name);
}

void __cudaRegisterVar(struct module *module, const void *address, const char *unused, const char *name)
{
    (void)unused;
    add_name(module, address, name);
}

void __cudaRegisterManagedVar(struct module *module, void **pointer, const char *unused, const char *name)
{
    static uint64_t memory;
    (void)unused;
    add_name(module, pointer, name);
    *pointer = &memory;
}

void __cudaRegisterFatBinaryEnd(struct module *module)
{
    module->is_open = false;
}

char __cudaInitModule(const struct module *module)
{
    require(module->wrapper->magic == 0x466243b1, "a handle is not the runtime's own");
    return 1;
}

void __cudaUnregisterFatBinary(struct module *module)
{
    require(module->wrapper->magic == 0x466243b1, "a handle is not the runtime's own");
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < name_count; i++)
        if (names[i].module == module)
            names[i].module = NULL;
    pthread_mutex_unlock(&lock);
    if (getenv("FAKE_CUDART_TRACE"))
        printf("unregister\n");
    free(module);
}

int __cudaPushCallConfiguration(void)
{
    return 0;
}

int __cudaPopCallConfiguration(void)
{
    return 0;
}

/* Its handle is the address itself, once that is known. */
int __cudaLaunchKernel(const void *handle)
{
    return fake_cudart_use("launch", handle);
}

int cudaRuntimeGetVersion(int *version)
{
    *version = FAKE_CUDART_VERSION;
    return 0;
}

#if FAKE_CUDART_VERSION < 13000
int cudaLaunchCooperativeKernelMultiDevice(void)
{
    return INVALID_HANDLE;
}
#endif

/* test_calls.py brings its own of the calls that take an address. */
#ifndef FAKE_CUDART_WITHOUT_USES
int __cudaGetKernel(const void **handle, const void *address)
{
    *handle = find(address).module ? address : NULL;
    return *handle ? 0 : INVALID_HANDLE;
}

int cudaLaunchKernel(const void *address)
{
    return fake_cudart_use("launch", address);
}

int cudaFuncGetAttributes(void *attributes, const void *address)
{
    (void)attributes;
    return fake_cudart_use("load", address);
}

int cudaMemcpyToSymbol(const void *address)
{
    return fake_cudart_use("copy", address);
}
#endif

int cudaGetDeviceCount(int *count)
{
    for (*count = 0; sm_of(*count);)
        ++*count;
    return 0;
}

int cudaSetDevice(int ordinal)
{
    device = ordinal;
    return 0;
}

int cudaGetLastError(void)
{
    const int error = last_error;
    last_error = 0;
    return error;
}

int cudaDeviceSynchronize(void)
{
    return 0;
}

int cudaMalloc(void **pointer, size_t size)
{
    *pointer = calloc(1, size);
    return 0;
}

int cudaFree(void *pointer)
{
    free(pointer);
    return 0;
}

/* NOLINTEND(bugprone-reserved-identifier) */
