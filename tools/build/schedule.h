/* Runs a graph of steps, the costliest ready one first. Each runs on a thread of its own; the main thread
 * starts them and does all the printing, so no two steps' output is mixed. */
#ifndef SCHEDULE_H
#define SCHEDULE_H

#include "build/jobserver.h"
#include "build/step.h"

#include <signal.h>

struct schedule_result {
    size_t ran; /* steps that did real work */
    int signal; /* that interrupted it, or 0 */
};

/* The signals that would end the process. One that is ignored, as under nohup, is not among them. */
sigset_t stop_signals(void);

/* After a failure, which it prints, it lets the running steps finish and starts no more. */
bool schedule_run(struct ck_arena *arena, step_list steps, struct jobserver *server, bool verbose,
                  struct schedule_result *result);

#endif
