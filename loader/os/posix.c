#include "os/os.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

void *ck_os_library_open(const char *name, const char **reason)
{
    void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        *reason = dlerror();
    return library;
}

void *ck_os_library_symbol(void *library, const char *name)
{
    return dlsym(library, name);
}

const char *ck_os_library_path(const void *symbol)
{
    Dl_info info;
    return dladdr(symbol, &info) && info.dli_fname ? info.dli_fname : "an unknown path";
}

const char *ck_os_variable(const char *name)
{
    return secure_getenv(name);
}

int64_t ck_os_process_id(void)
{
    return getpid();
}

double ck_os_milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

size_t ck_os_processors(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed) : 1;
}

enum {
    SMALLEST_MAPPING = 128 << 10, /* below this, the heap is likely to have pages that were used before */
    SMALLEST_HUGE_MAPPING = 768 << 10,
    HUGE_PAGE = 2 << 20,
    ADVICE_POPULATE_WRITE = 23 /* MADV_POPULATE_WRITE, which older headers lack */
};

static size_t round_up(size_t size, size_t unit)
{
    return (size + unit - 1) / unit * unit;
}

static size_t mapping_size(size_t size)
{
    return size >= SMALLEST_HUGE_MAPPING ? round_up(size, HUGE_PAGE) : size;
}

/* A fault for each page would cost more than unpacking does. The advice here and in ck_os_pages_map may fail,
 * which costs only time. */
void *ck_os_pages_allocate(size_t size)
{
    if (size < SMALLEST_MAPPING)
        return malloc(size);
    const bool huge = size >= SMALLEST_HUGE_MAPPING;
    const size_t mapped = huge ? mapping_size(size) + HUGE_PAGE : size;
    char *start = mmap(NULL, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return NULL;
    if (huge) {
        const size_t skipped = HUGE_PAGE - (uintptr_t)start % HUGE_PAGE;
        munmap(start, skipped);
        start += skipped;
        munmap(start + mapping_size(size), HUGE_PAGE - skipped);
        madvise(start, mapping_size(size), MADV_HUGEPAGE);
    }
    return start;
}

void ck_os_pages_map(void *memory, size_t size)
{
    if (size >= SMALLEST_MAPPING)
        madvise(memory, size, ADVICE_POPULATE_WRITE);
}

void ck_os_pages_trim(void *memory, size_t size, size_t kept)
{
    const size_t start = round_up(kept, (size_t)getpagesize());
    if (size < SMALLEST_MAPPING || start >= mapping_size(size))
        return;
    madvise(memory, mapping_size(size), MADV_NOHUGEPAGE); /* or the kernel would soon fill them again */
    madvise((char *)memory + start, mapping_size(size) - start, MADV_DONTNEED);
}

void ck_os_pages_free(void *memory, size_t size)
{
    if (size < SMALLEST_MAPPING)
        free(memory);
    else
        munmap(memory, mapping_size(size));
}

/* The kernel reads it on our behalf, and fails where we would crash. The raw call is beyond the sight of the
 * sanitizers, which would take the question for a wrong access. */
bool ck_os_can_read(const void *address)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    const bool is_read = syscall(SYS_write, ends[1], address, 1) == 1;
    close(ends[0]);
    close(ends[1]);
    return is_read;
}

cukiln_status ck_os_file_open(const char *path, struct ck_file *file)
{
    const int handle = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a FIFO must not make it wait */
    struct stat status;
    const char *fault = NULL;
    if (handle < 0 || fstat(handle, &status) != 0) {
        fault = strerror(errno);
    } else if (!S_ISREG(status.st_mode)) {
        fault = S_ISDIR(status.st_mode) ? "it is a folder" : "it is not a regular file";
    } else {
        *file = (struct ck_file){handle, (uint64_t)status.st_size};
        return CUKILN_OK;
    }
    if (handle >= 0)
        close(handle);
    cukiln_fail(CUKILN_ERROR_FILE, "cannot read %s: %s", path, fault);
    return CUKILN_ERROR_FILE;
}

bool ck_os_file_read(const struct ck_file *file, uint64_t offset, void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t count =
            pread((int)file->handle, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (count > 0)
            done += (size_t)count;
        else if (count == 0 || errno != EINTR)
            return false;
    }
    return true;
}

void ck_os_file_close(const struct ck_file *file)
{
    close((int)file->handle);
}

char *ck_os_absolute_path(const char *path)
{
    char folder[4096];
    const bool relative = path[0] != '/' && getcwd(folder, sizeof folder);
    const size_t size = (relative ? strlen(folder) : 0) + strlen(path) + 2;
    char *absolute = malloc(size);
    if (absolute)
        snprintf(absolute, size, "%s%s%s", relative ? folder : "", relative ? "/" : "", path);
    return absolute;
}

cukiln_status ck_os_append(const char *path, const char *text)
{
    const int file = path ? open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666) : STDERR_FILENO;
    const int fault = file < 0 || write(file, text, strlen(text)) < 0 ? errno : 0;
    if (path && file >= 0)
        close(file);
    if (fault)
        return cukiln_fail(CUKILN_ERROR_FILE, "cannot write %s: %s", path ? path : "standard error",
                           strerror(fault));
    return CUKILN_OK;
}

static pthread_mutex_t *native(struct ck_mutex *mutex)
{
    _Static_assert(sizeof(pthread_mutex_t) <= sizeof mutex->storage, "a mutex needs more room");
    return (pthread_mutex_t *)mutex->storage;
}

void ck_os_mutex_init(struct ck_mutex *mutex)
{
    pthread_mutex_init(native(mutex), NULL);
}

void ck_os_mutex_destroy(struct ck_mutex *mutex)
{
    pthread_mutex_destroy(native(mutex));
}

void ck_os_lock(struct ck_mutex *mutex)
{
    pthread_mutex_lock(native(mutex));
}

bool ck_os_try_lock(struct ck_mutex *mutex)
{
    return pthread_mutex_trylock(native(mutex)) == 0;
}

void ck_os_unlock(struct ck_mutex *mutex)
{
    pthread_mutex_unlock(native(mutex));
}

static void *thread_main(void *thread)
{
    const struct ck_thread *self = thread;
    self->run(self->argument);
    return NULL;
}

size_t ck_os_threads_start(struct ck_thread *threads, size_t count, void (*run)(void *), void *argument)
{
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    size_t started = 0;
    for (; started < count; started++) {
        threads[started] = (struct ck_thread){.run = run, .argument = argument};
        pthread_t handle;
        if (pthread_create(&handle, NULL, thread_main, &threads[started]) != 0)
            break;
        threads[started].handle = (uintptr_t)handle;
    }
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return started;
}

void ck_os_threads_join(struct ck_thread *threads, size_t count)
{
    for (size_t i = 0; i < count; i++)
        pthread_join((pthread_t)threads[i].handle, NULL);
}
