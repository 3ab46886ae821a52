#include "support/system.h"

#include "os/os.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define SECOND INT64_C(1000000000)
#define COARSEST_FILE_TIME (2 * SECOND) /* FAT's */

static int64_t nanoseconds(struct timespec time)
{
    return time.tv_sec * SECOND + time.tv_nsec;
}

static int64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return nanoseconds(now);
}

static struct ck_file_status status_of(const char *path, int (*ask)(const char *, struct stat *))
{
    struct stat status;
    if (ask(path, &status) != 0)
        return (struct ck_file_status){.kind = CK_FILE_ABSENT};
    return (struct ck_file_status){
        .kind = S_ISREG(status.st_mode)   ? CK_FILE_REGULAR
                : S_ISDIR(status.st_mode) ? CK_FILE_FOLDER
                : S_ISLNK(status.st_mode) ? CK_FILE_LINK
                                          : CK_FILE_SPECIAL,
        .permissions = status.st_mode & ACCESSPERMS,
        .device = status.st_dev,
        .inode = status.st_ino,
        .size = (uint64_t)status.st_size,
        .modified = nanoseconds(status.st_mtim),
        .changed = nanoseconds(status.st_ctim),
    };
}

struct ck_file_status ck_file_status(const char *path)
{
    return status_of(path, stat);
}

struct ck_file_status ck_link_status(const char *path)
{
    return status_of(path, lstat);
}

bool ck_is_same_file(const char *a, const char *b)
{
    const struct ck_file_status first = ck_file_status(a);
    const struct ck_file_status second = ck_file_status(b);
    return first.kind != CK_FILE_ABSENT && first.device == second.device && first.inode == second.inode;
}

const char *ck_link_target(struct ck_arena *arena, const char *path)
{
    char target[PATH_MAX];
    const ssize_t length = readlink(path, target, sizeof target);
    return length > 0 ? ck_copy(arena, target, (size_t)length) : "";
}

int64_t ck_file_clock(void)
{
    return read_clock(CLOCK_REALTIME);
}

/* The kernel stamps files with its coarse clock, which lags the real one by up to a tick. */
int64_t ck_file_clock_tick(void)
{
    const int64_t now = read_clock(CLOCK_REALTIME);
    while (read_clock(CLOCK_REALTIME_COARSE) < now && read_clock(CLOCK_REALTIME) >= now)
        nanosleep(&(struct timespec){.tv_nsec = 500000}, NULL);
    return now;
}

int64_t ck_file_clock_last_tick(void)
{
    static atomic_bool has_waited;
    if (!has_waited)
        ck_file_clock_tick();
    has_waited = true;
    return read_clock(CLOCK_REALTIME_COARSE);
}

/* A time in the future comes from a clock that is wrong, and says nothing about the order of events. */
bool ck_file_changed_since(struct ck_file_status status, int64_t time)
{
    if (status.changed % SECOND == 0) /* this file system keeps whole seconds only */
        time -= time % SECOND;
    return status.changed >= time && status.changed <= read_clock(CLOCK_REALTIME);
}

bool ck_file_is_settled(struct ck_file_status status)
{
    return status.changed < read_clock(CLOCK_REALTIME) - COARSEST_FILE_TIME;
}

bool ck_file_touch(const char *path)
{
    return utimensat(AT_FDCWD, path, NULL, 0) == 0;
}

bool ck_file_set_time(const char *path, int64_t time)
{
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, {time / SECOND, time % SECOND}};
    return utimensat(AT_FDCWD, path, times, 0) == 0 ||
           ck_error("cannot set the time of %s: %s", path, strerror(errno));
}

bool ck_make_link(const char *link, const char *target)
{
    return symlink(target, link) == 0 || errno == EEXIST ||
           ck_error("cannot make the link %s to %s: %s", link, target, strerror(errno));
}

bool ck_map_file(const char *path, cukiln_blob *mapping)
{
    *mapping = (cukiln_blob){"", 0};
    struct ck_file file;
    if (ck_os_file_open(path, &file) != CUKILN_OK)
        return false;
    const void *bytes = file.size ? mmap(NULL, file.size, PROT_READ, MAP_PRIVATE, (int)file.handle, 0) : "";
    if (bytes == MAP_FAILED)
        ck_error("cannot read %s: %s", path, strerror(errno));
    else
        *mapping = (cukiln_blob){bytes, file.size};
    ck_os_file_close(&file);
    return bytes != MAP_FAILED;
}

void ck_unmap_file(cukiln_blob mapping)
{
    if (mapping.size > 0)
        munmap((void *)mapping.bytes, mapping.size);
}

static void close_lock(void *lock)
{
    close(*(int *)lock);
}

bool ck_lock_folder(struct ck_arena *arena, const char *path, void (*before_waiting)(const char *path))
{
    int *lock = ck_alloc(arena, 1, sizeof *lock);
    *lock = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (*lock < 0)
        return ck_error("cannot open %s: %s", path, strerror(errno));
    ck_own(arena, lock, close_lock);
    if (flock(*lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        if (before_waiting)
            before_waiting(path);
        flock(*lock, LOCK_EX);
    }
    return true;
}
