/* Everything that the loader asks of the operating system. Each platform has one file that implements it.
 * On Windows all text is UTF-8. */
#ifndef CK_OS_H
#define CK_OS_H

#include <cukiln/cukiln.h>

#ifdef _WIN32
#define CK_OS_DRIVER_LIBRARY "nvcuda.dll"
#else
#define CK_OS_DRIVER_LIBRARY "libcuda.so.1"
#endif

struct ck_mutex {
    uint64_t storage[8]; /* room for the platform's own type */
};

struct ck_thread {
    uintptr_t handle;
    void (*run)(void *argument);
    void *argument;
};

/* Opens a library for the rest of the process; on Windows, only from System32. On failure, `*reason` says
 * why. */
void *ck_os_library_open(const char *name, const char **reason);
void *ck_os_library_symbol(void *library, const char *name);
/* The file that holds this symbol, for as long as its library is open. */
const char *ck_os_library_path(const void *symbol);

/* NULL if unset, and always in a set-uid program. */
const char *ck_os_variable(const char *name);

int64_t ck_os_process_id(void);
double ck_os_milliseconds(void);
size_t ck_os_processors(void);

/* Memory that the caller will soon write all of, so it may be in huge pages. It is aligned as malloc aligns.
 * NULL if memory is lacking. It is freed with the size that was asked for. */
void *ck_os_pages_allocate(size_t size);
void ck_os_pages_free(void *memory, size_t size);

/* Maps all of such memory now, and not at its first use. Another thread may be writing it meanwhile. */
void ck_os_pages_map(void *memory, size_t size);

/* May give the pages after its first `kept` bytes back to the system. It is still freed with its size. */
void ck_os_pages_trim(void *memory, size_t size, size_t kept);

/* Whether the process can read the byte at this address. */
bool ck_os_can_read(const void *address);

/* A regular file, open for reading. */
struct ck_file {
    intptr_t handle;
    uint64_t size; /* when it was opened */
};

/* _FILE. */
cukiln_status ck_os_file_open(const char *path, struct ck_file *file);
/* False unless all `size` bytes were there to read. Any number of threads may read at once. */
bool ck_os_file_read(const struct ck_file *file, uint64_t offset, void *bytes, size_t size);
void ck_os_file_close(const struct ck_file *file);

/* The caller's to free. NULL if memory is lacking. */
char *ck_os_absolute_path(const char *path);

/* Appends `text` in one write, to standard error if `path` is NULL. _FILE. */
cukiln_status ck_os_append(const char *path, const char *text);

void ck_os_mutex_init(struct ck_mutex *mutex);
void ck_os_mutex_destroy(struct ck_mutex *mutex);
void ck_os_lock(struct ck_mutex *mutex);
bool ck_os_try_lock(struct ck_mutex *mutex);
void ck_os_unlock(struct ck_mutex *mutex);

/* Starts up to `count` threads that take no signals, and returns how many it got. */
size_t ck_os_threads_start(struct ck_thread *threads, size_t count, void (*run)(void *), void *argument);
void ck_os_threads_join(struct ck_thread *threads, size_t count);

#endif
