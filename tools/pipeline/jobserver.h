/* A client of GNU make's jobserver. One job is free; each other holds a byte taken from make's pipe. */
#ifndef JOBSERVER_H
#define JOBSERVER_H

#include "support/arena.h"

struct jobserver {
    int pipe; /* -1 when there is no jobserver */
    size_t limit;
    CK_LIST(char) tokens;
};

/* Sets the limit to `jobs`, or if that is 0 to make's or the number of processors. Call it before any file
 * is opened, since make names its pipe by descriptor. */
void jobserver_open(struct ck_arena *arena, size_t jobs, struct jobserver *server);

/* Whether the make that runs this has the one-letter option. It runs a line that starts with + even under -n.
 */
bool make_has_option(char letter);

/* Whether one more job may start beside those running. Never waits. */
bool jobserver_admit(struct ck_arena *arena, struct jobserver *server, size_t running);

/* Gives back the tokens that the running jobs do not need. */
void jobserver_return_spare(struct jobserver *server, size_t running);

#endif
