/* Runs a graph of steps, the costliest ready one first. Each runs on a thread of its own; the main thread
 * starts them and does all the printing, so no two steps' output is mixed. While finished steps hold much
 * memory, it finishes the groups that it has begun before it begins others. */
#ifndef SCHEDULE_H
#define SCHEDULE_H

#include "pipeline/jobserver.h"
#include "pipeline/step.h"
#include "report/messages.h"

struct schedule {
    step_list steps;
    struct jobserver *server;
    const struct messages *messages; /* for the tools' logs */
    bool verbose;
};

struct schedule_result {
    size_t ran; /* steps that did real work */
    int signal; /* that interrupted it, or 0 */
};

/* After a failure it lets the running steps finish, and starts no more. */
bool schedule_run(struct ck_arena *arena, const struct schedule *schedule, struct schedule_result *result);

#endif
