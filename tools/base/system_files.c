#include "base/system.h"

#include <limits.h>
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
        return (struct ck_file_status){CK_FILE_ABSENT};
    return (struct ck_file_status){
        .kind = S_ISREG(status.st_mode)   ? CK_FILE_REGULAR
                : S_ISDIR(status.st_mode) ? CK_FILE_FOLDER
                : S_ISLNK(status.st_mode) ? CK_FILE_LINK
                                          : CK_FILE_SPECIAL,
        .executable = status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH),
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

const char *ck_link_target(struct ck_arena *arena, const char *path)
{
    char target[PATH_MAX];
    const ssize_t length = readlink(path, target, sizeof target);
    return length > 0 ? ck_copy(arena, target, (size_t)length) : "";
}

/* The kernel stamps files with its coarse clock, which lags the real one by up to a tick. */
int64_t ck_file_clock_tick(void)
{
    const int64_t now = read_clock(CLOCK_REALTIME);
    while (read_clock(CLOCK_REALTIME_COARSE) < now && read_clock(CLOCK_REALTIME) >= now)
        nanosleep(&(struct timespec){.tv_nsec = 500000}, NULL);
    return now;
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
