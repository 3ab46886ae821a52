/* The C++ runtime's demangler takes no limit and cannot be stopped, so a doubtful symbol is first tried in a
 * child process, which a timer ends. */
#include "cli/demangle_guard.h"

#include "code/demangled.h"

#include <jansson.h>
#include <pthread.h>
#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    TRIAL_MICROSECONDS = 100000 /* of processor time; the longest name that is kept takes about 2,000 */
};

static _Noreturn void run_trial(const char *symbol)
{
    sigset_t timer_signal;
    sigemptyset(&timer_signal);
    sigaddset(&timer_signal, SIGVTALRM);
    signal(SIGVTALRM, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &timer_signal, NULL);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = TRIAL_MICROSECONDS}, NULL);

    jmp_buf out_of_memory;
    if (setjmp(out_of_memory))
        _exit(1);
    ck_demangle_set_guard(NULL);
    ck_demangle(&(struct ck_arena){.escape = &out_of_memory}, symbol);
    _exit(0);
}

static bool passes_trial(const char *symbol)
{
    const pid_t child = fork();
    if (child < 0) /* to refuse the symbol instead would quietly change what a build makes */
        ck_exhausted(&(struct ck_arena){0});
    if (child == 0)
        run_trial(symbol);
    int status;
    return waitpid(child, &status, 0) == child && status == 0;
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
    signal(SIGCHLD, SIG_DFL); /* a parent that ignores it would hide how the trial ends */
    ck_demangle_set_guard(is_safe);
}
