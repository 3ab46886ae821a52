/* A step makes one output. It is handed all that it needs, and runs on a thread of its own. */
#ifndef STEP_H
#define STEP_H

#include "frontend/workspace.h"

struct step;
typedef CK_LIST(struct step *) step_list;

/* Steps whose outputs stay in memory until the last of them has run. */
struct step_group {
    const struct step *last;
    size_t held; /* bytes, which the scheduler counts */
};

struct step {
    const char *title;
    const char *source; /* to blame for a failure */
    uint64_t cost;      /* read when the step becomes ready, so those before it may set it */
    bool (*run)(struct step *step);
    void *job;
    struct workspace work;
    size_t waits_for;
    step_list followers;
    struct step_group *group;  /* may be NULL */
    size_t input_size;         /* of a file that it only reads and checks; else 0 */
    const size_t *output_size; /* what its group holds once it has run; may be NULL */
};

void step_after(struct ck_arena *arena, struct step *step, struct step *before);

/* An output whose inputs are all known before it is made. */
struct cached_output {
    struct ck_digest key; /* of the inputs and the command */
    const char *why;      /* the reason to give if it is not cached */
    bool (*make)(struct step *step, struct ck_bytes *output);
    bool (*inspect)(struct step *step, struct ck_bytes output); /* sees it before it is cached; may be NULL */
};

/* Takes the output and the tools' log from the cache, or makes and caches them. The output is in `arena`. */
bool step_output(struct step *step, const struct cached_output *wanted, struct ck_arena *arena,
                 struct ck_result *result);

#endif
