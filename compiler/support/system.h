/* What the tools ask of the operating system, beyond reading and writing files: times, locks, processes and
 * signals. system_files.c and system_processes.c implement it. */
#ifndef CK_SYSTEM_H
#define CK_SYSTEM_H

#include "support/arena.h"

#include <stdatomic.h>

/* ---- Files ---- */

enum ck_file_kind {
    CK_FILE_ABSENT,
    CK_FILE_REGULAR,
    CK_FILE_FOLDER,
    CK_FILE_LINK,
    CK_FILE_SPECIAL
};

/* It has no padding, so it may be hashed, stored and compared as bytes. Times are in nanoseconds. */
struct ck_file_status {
    enum ck_file_kind kind;
    uint32_t permissions;
    uint64_t device;
    uint64_t inode;
    uint64_t size;
    int64_t modified;
    int64_t changed; /* any write, rename or new link sets this, and no program can set it back */
};

/* The first follows a link, and the second does not. Both give zeros for a path that leads nowhere. */
struct ck_file_status ck_file_status(const char *path);
struct ck_file_status ck_link_status(const char *path);

/* Whether both paths lead to one file or folder, which exists. */
bool ck_is_same_file(const char *a, const char *b);

/* "" if the path is not a link. */
const char *ck_link_target(struct ck_arena *arena, const char *path);

/* A time that is later than every change to a file so far, and no later than any to come. It waits for the
 * file systems' clock to tick, which takes a few milliseconds. */
int64_t ck_file_clock_tick(void);

/* The same for work that is shorter than that wait. Only a process's first call waits, so the time that a
 * later one gives may lie before a change that was made a few milliseconds earlier. */
int64_t ck_file_clock_last_tick(void);

bool ck_file_changed_since(struct ck_file_status status, int64_t time);

/* Whether the file is old enough that another change would be sure to give it another status. */
bool ck_file_is_settled(struct ck_file_status status);

int64_t ck_file_clock(void);

/* Sets the time of an existing file's last modification to now, or to `time`. */
bool ck_file_touch(const char *path);
bool ck_file_set_time(const char *path, int64_t time);

/* It is no failure if the link exists already. */
bool ck_make_link(const char *link, const char *target);

/* A whole file in memory, without reading it. It must not be cut short meanwhile. After a failure the mapping
 * is empty. */
bool ck_map_file(const char *path, cukiln_blob *mapping);
void ck_unmap_file(cukiln_blob mapping);

/* Locks a folder until the arena is freed. If another process has it, this calls any `before_waiting`. */
bool ck_lock_folder(struct ck_arena *arena, const char *path, void (*before_waiting)(const char *path));

/* ---- Processes ---- */

/* Where a tool finds `command.shared_folder`. This name is safe in a shell, whatever the folder's own. */
#define CK_SHARED_FOLDER "/proc/self/fd/3"

struct ck_command {
    ck_strings arguments;
    ck_strings environment;
    const char *folder;        /* to run in */
    const char *shared_folder; /* may be NULL */
    /* For a tool that takes only files: it then runs in a temporary folder that has this empty input, and
     * this file's contents count as its standard output. Both are NULL for any other. */
    const char *input_file;
    const char *output_file;
    const char *name;  /* for messages, if not the program's own */
    atomic_int *group; /* holds the process group while it runs; may be NULL */
};

struct ck_outcome {
    struct ck_bytes out;
    struct ck_bytes err;
};

/* Makes sure that tools can be waited for, that a limit on a file's size shows as a failed write, and that
 * large buffers go back to the system. */
void ck_prepare_for_tools(void);

/* Runs a tool with no shell, in a process group of its own, and keeps what it prints. Fails unless the tool
 * exits with 0. The outcome is set either way. */
bool ck_run_command(struct ck_arena *arena, const struct ck_command *command, struct ck_outcome *outcome);

void ck_stop_group(int group, bool by_force);

/* Calls `work` in a copy of this process, which is ended once it has used this much processor time (under a
 * second). `in_time` tells whether the call returned before that. Fails if no process can be started. The
 * copy is kept for the next text, so every call must give the same `work` and time, and one thread at a time
 * may make it. */
bool ck_try_in_child(void (*work)(const char *text), const char *text, int microseconds, bool *in_time);

/* A named or inherited pipe, which never makes a call wait. Opening gives -1 if the path is no pipe. */
int ck_pipe_open(const char *path);

/* ---- Signals ---- */

/* Holds back the signals that would end the process, until the arena is freed. */
void ck_hold_signals(struct ck_arena *arena);

/* What wakes one waiting thread: other threads' messages, and the held signals. */
struct ck_events {
    int messages[2];
    int signals;
};

struct ck_event {
    void *message; /* or NULL */
    int signal;    /* or 0 */
};

/* Holds the signals, and lasts until the arena is freed. NULL on failure. */
struct ck_events *ck_events_open(struct ck_arena *arena);
void ck_events_post(const struct ck_events *events, void *message);

/* It also returns when `pipe` has a byte, or after `milliseconds`; either may be -1. */
struct ck_event ck_events_wait(const struct ck_events *events, int pipe, int milliseconds);

#endif
