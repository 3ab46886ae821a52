/* The C++ runtime's demangler takes no limit and cannot be stopped, so a doubtful symbol is first tried in a
 * child process, which a timer ends. */
#include "cli/demangle_guard.h"

#include "support/system.h"
#include "syntax/symbol.h"

#include <jansson.h>
#include <pthread.h>
#include <stdlib.h>

enum {
    TRIAL_MICROSECONDS = 100000 /* of processor time; the longest name that is kept takes about 2,000 */
};

static void demangle_unguarded(const char *symbol)
{
    jmp_buf out_of_memory;
    if (setjmp(out_of_memory))
        _Exit(1);
    ck_demangle_set_guard(NULL);
    struct ck_arena arena = {.escape = &out_of_memory};
    ck_demangle(&arena, symbol);
    ck_arena_free(&arena);
}

static bool passes_trial(const char *symbol)
{
    bool in_time;
    /* To refuse the symbol for want of a process would quietly change what a build makes. */
    if (!ck_try_in_child(demangle_unguarded, symbol, TRIAL_MICROSECONDS, &in_time))
        ck_exhausted(&(struct ck_arena){0});
    return in_time;
}

/* A library repeats each symbol for every target, so the verdicts are kept. */
static bool is_safe(const char *symbol)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static json_t *verdicts;
    pthread_mutex_lock(&lock);
    if (!verdicts)
        verdicts = json_object();
    if (!json_object_get(verdicts, symbol))
        json_object_set_new_nocheck(verdicts, symbol, json_boolean(passes_trial(symbol)));
    const bool passed = json_is_true(json_object_get(verdicts, symbol));
    pthread_mutex_unlock(&lock);
    return passed;
}

void guard_demangler(void)
{
    ck_demangle_set_guard(is_safe);
}
