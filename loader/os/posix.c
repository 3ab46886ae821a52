#include "os/os.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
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

cukiln_status ck_os_map(const char *path, cukiln_blob *mapping)
{
    *mapping = (cukiln_blob){"", 0};
    struct ck_file file;
    cukiln_status status = ck_os_file_open(path, &file);
    if (status)
        return status;
    const void *bytes = file.size ? mmap(NULL, file.size, PROT_READ, MAP_PRIVATE, (int)file.handle, 0) : "";
    if (bytes == MAP_FAILED)
        status = cukiln_fail(CUKILN_ERROR_FILE, "cannot read %s: %s", path, strerror(errno));
    else
        *mapping = (cukiln_blob){bytes, file.size};
    ck_os_file_close(&file);
    return status;
}

void ck_os_unmap(cukiln_blob mapping)
{
    if (mapping.size > 0)
        munmap((void *)mapping.bytes, mapping.size);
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

void ck_os_mutex_init(ck_mutex *mutex)
{
    pthread_mutex_init(mutex, NULL);
}

void ck_os_mutex_destroy(ck_mutex *mutex)
{
    pthread_mutex_destroy(mutex);
}

void ck_os_lock(ck_mutex *mutex)
{
    pthread_mutex_lock(mutex);
}

bool ck_os_try_lock(ck_mutex *mutex)
{
    return pthread_mutex_trylock(mutex) == 0;
}

void ck_os_unlock(ck_mutex *mutex)
{
    pthread_mutex_unlock(mutex);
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
        if (pthread_create(&threads[started].handle, NULL, thread_main, &threads[started]) != 0)
            break;
    }
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return started;
}

void ck_os_threads_join(struct ck_thread *threads, size_t count)
{
    for (size_t i = 0; i < count; i++)
        pthread_join(threads[i].handle, NULL);
}
