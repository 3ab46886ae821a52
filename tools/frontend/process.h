/* Runs a tool with no shell, in a process group of its own, and keeps what it prints. */
#ifndef PROCESS_H
#define PROCESS_H

#include "base/arena.h"

#include <stdatomic.h>

/* Where a tool finds `command.shared_folder`. This name is safe in a shell, whatever the folder's own. */
#define SHARED_FOLDER "/proc/self/fd/3"

struct command {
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

struct outcome {
    struct ck_bytes out;
    struct ck_bytes err;
};

/* Fails unless the tool exits with 0. The outcome is set either way. */
bool run_command(struct ck_arena *arena, const struct command *command, struct outcome *outcome);

#endif
