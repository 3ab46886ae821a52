/* What each verb is called, what it takes, and what runs it. */
#ifndef VERBS_H
#define VERBS_H

#include "cli/exit.h"
#include "cli/options.h"

struct verb {
    const char *name;
    const char *operands;
    size_t least_operands;
    size_t most_operands;
    const char *summary;
    const char *description;
    const char *example;
    enum exit_status (*run)(struct ck_arena *arena, const struct arguments *arguments);
};

extern const struct verb verbs[VERB_COUNT];

#endif
