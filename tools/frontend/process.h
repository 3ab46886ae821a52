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
    atomic_int *group;         /* holds the process group while it runs; may be NULL */
};

struct outcome {
    struct ck_bytes out;
    struct ck_bytes err;
};

/* Fails unless the tool exits with 0. The outcome is set either way. */
bool run_command(struct ck_arena *arena, const struct command *command, struct outcome *outcome);

/* Splits at spaces, honouring quotes and backslashes, and expands nothing. */
bool split_words(struct ck_arena *arena, const char *text, ck_strings *words);

#endif
