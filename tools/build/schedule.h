/* Runs a graph of steps, the costliest ready one first. Each runs on a thread of its own; the main thread
 * starts them and does all the printing, so no two steps' output is mixed. */
#ifndef SCHEDULE_H
#define SCHEDULE_H

#include "build/jobserver.h"

#include <pthread.h>
#include <stdatomic.h>

struct step;
typedef CK_LIST(struct step *) step_list;

struct step {
    const char *title;
    const char *source; /* to blame for a failure */
    uint64_t cost;      /* read when the step becomes ready, so those before it may set it */
    bool (*run)(struct step *step);
    void *job;
    size_t waits_for;
    step_list followers;

    /* For `run` to use. */
    struct ck_arena scratch; /* freed when the step ends */
    const char *why;         /* set if it did real work, not found in the cache */
    const char *log;         /* the tools' words */
    ck_strings commands;
    atomic_int group; /* of the tool that is running */

    /* The scheduler's. */
    pthread_t thread;
    int report_to;
    const char *failure;
    double milliseconds;
};

struct schedule_result {
    size_t ran; /* steps that did real work */
    int signal; /* that interrupted it, or 0 */
};

void step_after(struct ck_arena *arena, struct step *step, struct step *before);

/* After a failure, which it prints, it lets the running steps finish and starts no more. */
bool schedule_run(struct ck_arena *arena, step_list steps, struct jobserver *server, bool verbose,
                  struct schedule_result *result);

#endif
