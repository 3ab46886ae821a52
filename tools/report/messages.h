/* A build's warnings and its compilers' logs. Each is printed once, and kept so that a later build with
 * nothing to do can repeat them. Main thread only. */
#ifndef MESSAGES_H
#define MESSAGES_H

#include "report/console.h"
#include "report/json.h"

struct messages {
    struct ck_arena *arena;
    json_t *kinds; /* of each text, in the order said */
};

struct messages messages_start(struct ck_arena *arena);
void messages_say(const struct messages *messages, enum remark kind, const char *format, ...)
    CUKILN_PRINTF(3, 4);

/* Says those that an earlier build had in `kinds`. */
void messages_repeat(const struct messages *messages, json_t *kinds);

#endif
