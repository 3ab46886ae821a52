#include "build/schedule.h"

#include "command/console.h"
#include "command/json.h"
#include "runtime/os.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum {
    STOP_POLL_MS = 50,
    STOP_GRACE_MS = 3000
};

/* A step that has been started. */
struct running {
    struct step *step;
    pthread_t thread;
    int report_to;
    const char *failure;
    double milliseconds;
};

struct scheduler {
    struct ck_arena *arena;
    struct jobserver *server;
    bool verbose;
    size_t total;
    size_t done;
    step_list ready; /* a heap, the costliest on top */
    CK_LIST(struct running *) running;
    int reports[2];
    int signals;
    double interrupted_at;
    bool failed;
    json_t *printed; /* a set, since each tier of a source tends to say the same */
    struct schedule_result result;
};

static void push_ready(struct scheduler *scheduler, struct step *step)
{
    CK_PUSH(scheduler->arena, scheduler->ready) = step;
    struct step **heap = scheduler->ready.items;
    size_t at = scheduler->ready.count - 1;
    for (; at > 0 && heap[(at - 1) / 2]->cost < step->cost; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = step;
}

static struct step *pop_ready(struct scheduler *scheduler)
{
    struct step **heap = scheduler->ready.items;
    struct step *top = heap[0];
    const size_t count = --scheduler->ready.count;
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1]->cost > heap[child]->cost;
        if (heap[child]->cost <= heap[count]->cost)
            break;
        heap[at] = heap[child];
    }
    heap[at] = heap[count];
    return top;
}

static void *run_step(void *argument)
{
    struct running *running = argument;
    struct step *step = running->step;
    const double start = ck_os_milliseconds();
    if (!step->run(step))
        running->failure = ck_format(&step->work.arena, "%s", cukiln_error_message());
    running->milliseconds = ck_os_milliseconds() - start;
    while (write(running->report_to, &argument, sizeof argument) < 0 && errno == EINTR)
        continue;
    return NULL;
}

static bool may_start(const struct scheduler *scheduler)
{
    return scheduler->ready.count > 0 && !scheduler->failed && !scheduler->result.signal;
}

static void start_steps(struct scheduler *scheduler)
{
    while (may_start(scheduler) &&
           jobserver_admit(scheduler->arena, scheduler->server, scheduler->running.count)) {
        struct running *running = ck_alloc(scheduler->arena, 1, sizeof *running);
        *running = (struct running){pop_ready(scheduler), .report_to = scheduler->reports[1]};
        const int fault = pthread_create(&running->thread, NULL, run_step, running);
        if (fault) {
            remark(REMARK_ERROR, "cannot start a thread: %s; try a lower -j", strerror(fault));
            scheduler->failed = true;
            break;
        }
        CK_PUSH(scheduler->arena, scheduler->running) = running;
        show_progress(scheduler->done, scheduler->total, running->step->title);
    }
    jobserver_settle(scheduler->server, scheduler->running.count);
}

static bool is_new(struct scheduler *scheduler, const char *text)
{
    return !json_object_get(scheduler->printed, text) &&
           json_object_set_new_nocheck(scheduler->printed, text, json_null()) == 0;
}

static void print_step(struct scheduler *scheduler, const struct running *running)
{
    const struct step *step = running->step;
    const struct workspace *work = &step->work;
    if (scheduler->verbose && work->why) {
        remark(REMARK_NOTE, "%s: ran in %.2f s, since %s", step->title, running->milliseconds / 1e3,
               work->why);
        for (size_t i = 0; i < work->commands.count; i++)
            remark(REMARK_NOTE, "  %s", work->commands.items[i]);
    }
    if (work->log && *work->log && is_new(scheduler, work->log))
        pass_through(work->log);
    if (running->failure &&
        is_new(scheduler, ck_format(scheduler->arena, "%s %s", step->source, running->failure)))
        remark(REMARK_ERROR, "%s (%s): %s", step->source, step->title, running->failure);
}

static void finish_step(struct scheduler *scheduler, struct running *running)
{
    pthread_join(running->thread, NULL);
    struct step *step = running->step;
    for (size_t i = 0; i < scheduler->running.count; i++)
        if (scheduler->running.items[i] == running)
            scheduler->running.items[i] = scheduler->running.items[--scheduler->running.count];
    if (!scheduler->result.signal)
        print_step(scheduler, running);
    scheduler->done++;
    scheduler->result.ran += step->work.why != NULL;
    scheduler->failed |= running->failure != NULL;
    ck_arena_free(&step->work.arena);
    for (size_t i = 0; i < step->followers.count; i++)
        if (--step->followers.items[i]->waits_for == 0)
            push_ready(scheduler, step->followers.items[i]);
}

/* Called again and again, since a step may be just about to start a tool. */
static void stop_tools(const struct scheduler *scheduler)
{
    const bool patient = ck_os_milliseconds() - scheduler->interrupted_at < STOP_GRACE_MS;
    for (size_t i = 0; i < scheduler->running.count; i++) {
        const int group = scheduler->running.items[i]->step->work.group;
        if (group > 0)
            kill(-group, patient ? SIGTERM : SIGKILL);
    }
}

static void wait_for_news(struct scheduler *scheduler)
{
    const bool wants_token = may_start(scheduler) && scheduler->running.count < scheduler->server->limit;
    struct pollfd sources[] = {{scheduler->reports[0], POLLIN, 0},
                               {scheduler->signals, POLLIN, 0},
                               {wants_token ? scheduler->server->pipe : -1, POLLIN, 0}};
    poll(sources, CK_COUNT(sources), scheduler->result.signal ? STOP_POLL_MS : -1);

    struct signalfd_siginfo signal;
    if (sources[1].revents && read(scheduler->signals, &signal, sizeof signal) > 0 &&
        !scheduler->result.signal) {
        scheduler->result.signal = (int)signal.ssi_signo;
        scheduler->interrupted_at = ck_os_milliseconds();
    }
    if (scheduler->result.signal)
        stop_tools(scheduler);
    void *running;
    if (sources[0].revents && read(scheduler->reports[0], &running, sizeof running) == sizeof running)
        finish_step(scheduler, running);
}

sigset_t stop_signals(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < CK_COUNT(numbers); i++) {
        struct sigaction action;
        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&set, numbers[i]);
    }
    return set;
}

bool schedule_run(struct ck_arena *arena, step_list steps, struct jobserver *server, bool verbose,
                  struct schedule_result *result)
{
    struct scheduler scheduler = {arena, server, verbose, steps.count,
                                  .printed = json_owned(arena, json_object())};
    const sigset_t stops = stop_signals();
    scheduler.signals = signalfd(-1, &stops, SFD_CLOEXEC);
    if (scheduler.signals < 0 || pipe2(scheduler.reports, O_CLOEXEC) != 0) {
        remark(REMARK_ERROR, "cannot open a pipe: %s", strerror(errno));
        return false;
    }
    sigset_t before;
    pthread_sigmask(SIG_BLOCK, &stops, &before);

    for (size_t i = 0; i < steps.count; i++)
        if (steps.items[i]->waits_for == 0)
            push_ready(&scheduler, steps.items[i]);
    for (start_steps(&scheduler); scheduler.running.count > 0; start_steps(&scheduler))
        wait_for_news(&scheduler);

    clear_progress();
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    close(scheduler.signals);
    close(scheduler.reports[0]);
    close(scheduler.reports[1]);
    *result = scheduler.result;
    return !scheduler.failed && !result->signal;
}
