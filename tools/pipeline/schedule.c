#include "pipeline/schedule.h"

#include "os/os.h"

enum {
    STOP_POLL_MS = 50,
    STOP_GRACE_MS = 3000,
    HOLDING_BUDGET = 64 << 20, /* for the outputs that wait for their groups to finish */
    WORKING_BUDGET = 96 << 20, /* for the steps that only copy and hash */
    COPIES = 4                 /* that such a step makes */
};

/* A step that has been started. */
struct running {
    struct step *step;
    struct ck_thread thread;
    const struct ck_events *events;
    const char *failure;
    double milliseconds;
};

struct scheduler {
    struct ck_arena *arena;
    const struct schedule *schedule;
    size_t done;
    size_t held;     /* by all groups */
    step_list ready; /* a heap, the costliest on top */
    CK_LIST(struct running *) running;
    const struct ck_events *events;
    double interrupted_at;
    ck_strings causes;   /* each source's own, since its tiers tend to fail alike */
    ck_strings failures; /* the same, as messages */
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

static size_t held_for(const struct step *step)
{
    return step->group ? step->group->held : 0;
}

/* The place in the heap of the costliest step or, once much is held, of one whose group holds most. */
static size_t next_place(const struct scheduler *scheduler)
{
    struct step **heap = scheduler->ready.items;
    size_t at = 0;
    for (size_t i = 1; scheduler->held > HOLDING_BUDGET && i < scheduler->ready.count; i++)
        if (held_for(heap[i]) > held_for(heap[at]))
            at = i;
    return at;
}

/* What a step that only copies and hashes needs while it runs. Such steps are short, so they may wait for
 * each other. */
static size_t working_memory(const struct step *step)
{
    const bool gathers = step->group && step == step->group->last;
    return COPIES * (gathers ? step->group->held : step->input_size);
}

static void count_memory(struct scheduler *scheduler, const struct step *finished)
{
    struct step_group *group = finished->group;
    if (!group)
        return;
    const size_t size = finished->output_size ? *finished->output_size : 0;
    group->held += size;
    scheduler->held += size;
    if (finished == group->last)
        scheduler->held -= group->held;
}

/* Fills the empty top of the heap with its last step, which then sinks to its place. */
static void refill_top(step_list *ready)
{
    struct step **heap = ready->items;
    struct step *last = heap[--ready->count];
    size_t at = 0;
    for (size_t child = 1; child < ready->count; child = 2 * at + 1) {
        if (child + 1 < ready->count && heap[child + 1]->cost > heap[child]->cost)
            child++;
        if (heap[child]->cost <= last->cost)
            break;
        heap[at] = heap[child];
        at = child;
    }
    heap[at] = last;
}

static struct step *pop_ready(struct scheduler *scheduler)
{
    struct step **heap = scheduler->ready.items;
    const size_t place = next_place(scheduler);
    struct step *next = heap[place];
    /* Each step above it moves down a level, which keeps their order and empties the top. */
    for (size_t hole = place; hole > 0; hole = (hole - 1) / 2)
        heap[hole] = heap[(hole - 1) / 2];
    refill_top(&scheduler->ready);
    return next;
}

static void run_step(void *argument)
{
    struct running *running = argument;
    struct step *step = running->step;
    const double start = ck_os_milliseconds();
    if (!step->run(step))
        running->failure = ck_format(&step->work.arena, "%s", cukiln_error_message());
    running->milliseconds = ck_os_milliseconds() - start;
    ck_events_post(running->events, running);
}

static bool may_start(const struct scheduler *scheduler)
{
    if (scheduler->ready.count == 0 || scheduler->failures.count > 0 || scheduler->result.signal)
        return false;
    const size_t wanted = working_memory(scheduler->ready.items[next_place(scheduler)]);
    size_t in_use = 0;
    for (size_t i = 0; i < scheduler->running.count; i++)
        in_use += working_memory(scheduler->running.items[i]->step);
    return wanted == 0 || in_use == 0 || in_use + wanted <= WORKING_BUDGET;
}

static void start_steps(struct scheduler *scheduler)
{
    while (may_start(scheduler) &&
           jobserver_admit(scheduler->arena, scheduler->schedule->server, scheduler->running.count)) {
        struct running *running = ck_alloc(scheduler->arena, 1, sizeof *running);
        *running = (struct running){pop_ready(scheduler), .events = scheduler->events};
        if (ck_os_threads_start(&running->thread, 1, run_step, running) == 0) {
            ck_strings_add(scheduler->arena, &scheduler->failures, "cannot start a thread: try a lower -j");
            break;
        }
        CK_PUSH(scheduler->arena, scheduler->running) = running;
        show_progress(scheduler->done, scheduler->schedule->steps.count, running->step->title);
    }
    jobserver_return_spare(scheduler->schedule->server, scheduler->running.count);
}

static void print_step(struct scheduler *scheduler, const struct running *running)
{
    const struct step *step = running->step;
    const struct workspace *work = &step->work;
    if (scheduler->schedule->verbose && work->why) {
        remark(REMARK_NOTE, "%s: ran in %.2f s, since %s", step->title, running->milliseconds / 1e3,
               work->why);
        for (size_t i = 0; i < work->commands.count; i++)
            remark(REMARK_NOTE, "  %s", work->commands.items[i]);
    }
    messages_say(scheduler->schedule->messages, REMARK_LOG, "%s", work->log);
}

static void note_failure(struct scheduler *scheduler, const struct step *step, const char *failure)
{
    struct ck_arena *arena = scheduler->arena;
    const char *cause = ck_format(arena, "%s %s", step->source, failure);
    if (ck_strings_have(scheduler->causes, cause))
        return;
    ck_strings_add(arena, &scheduler->causes, cause);
    ck_strings_add(arena, &scheduler->failures,
                   ck_format(arena, "%s (%s): %s", step->source, step->title, failure));
}

static void finish_step(struct scheduler *scheduler, struct running *running)
{
    ck_os_threads_join(&running->thread, 1);
    struct step *step = running->step;
    for (size_t i = 0; i < scheduler->running.count; i++)
        if (scheduler->running.items[i] == running)
            scheduler->running.items[i] = scheduler->running.items[--scheduler->running.count];
    if (!scheduler->result.signal)
        print_step(scheduler, running);
    scheduler->done++;
    count_memory(scheduler, step);
    scheduler->result.ran += step->work.why != NULL;
    if (running->failure)
        note_failure(scheduler, step, running->failure);
    ck_arena_free(&step->work.arena);
    for (size_t i = 0; i < step->followers.count; i++)
        if (--step->followers.items[i]->waits_for == 0)
            push_ready(scheduler, step->followers.items[i]);
}

/* Called again and again, since a step may be just about to start a tool. */
static void stop_tools(const struct scheduler *scheduler)
{
    const bool by_force = ck_os_milliseconds() - scheduler->interrupted_at >= STOP_GRACE_MS;
    for (size_t i = 0; i < scheduler->running.count; i++)
        ck_stop_group(scheduler->running.items[i]->step->work.group, by_force);
}

static void wait_for_event(struct scheduler *scheduler)
{
    const struct jobserver *server = scheduler->schedule->server;
    const bool wants_token = may_start(scheduler) && scheduler->running.count < server->limit;
    const struct ck_event event = ck_events_wait(scheduler->events, wants_token ? server->pipe : -1,
                                                 scheduler->result.signal ? STOP_POLL_MS : -1);
    if (event.signal && !scheduler->result.signal) {
        scheduler->result.signal = event.signal;
        scheduler->interrupted_at = ck_os_milliseconds();
    }
    if (scheduler->result.signal)
        stop_tools(scheduler);
    if (event.message)
        finish_step(scheduler, event.message);
}

bool schedule_run(struct ck_arena *arena, const struct schedule *schedule, struct schedule_result *result)
{
    struct ck_arena *while_running = ck_subarena(arena);
    struct scheduler scheduler = {arena, schedule, .events = ck_events_open(while_running)};
    if (!scheduler.events)
        return false;
    for (size_t i = 0; i < schedule->steps.count; i++)
        if (schedule->steps.items[i]->waits_for == 0)
            push_ready(&scheduler, schedule->steps.items[i]);
    for (start_steps(&scheduler); scheduler.running.count > 0; start_steps(&scheduler))
        wait_for_event(&scheduler);
    clear_progress();
    ck_arena_free(while_running);
    *result = scheduler.result;
    if (result->signal)
        return ck_error("interrupted");
    return scheduler.failures.count == 0 || ck_error("%s", ck_strings_join(arena, scheduler.failures, "\n"));
}
