/* A trial's output is a JSON object with a verdict for each instance that it was given: true if the source
 * defines its kernel, false if the instance only compiles there, and otherwise the compiler's error. */
#include "pipeline/placement.h"

#include "pipeline/compile.h"

#include <string.h>

#define ERROR_MARK "): error"

/* Above every compile and link, since the whole area waits for it. */
#define PLACEMENT_COST (UINT64_C(1) << 50)

struct trial {
    struct artifact_job job; /* first, since a step's job is the trial too */
    struct unit unit;
    struct source source; /* with the instances that it is tried with */
    const struct trial *first;
    const json_t *verdicts; /* NULL if there was nothing left to try */
};

struct placement {
    struct step step;
    struct ck_arena *arena; /* of the sources' lists of instances */
    const struct area_spec *area;
    struct trial *trials; /* one for each source */
};

/* ---- One trial, as a front end ---- */

/* Notes the first error that the log has for each instance. False if it has none, or has one elsewhere. */
static bool note_errors(struct ck_arena *arena, const char *log, json_t *verdicts)
{
    const size_t known = json_object_size(verdicts);
    for (char *rest = ck_format(arena, "%s", log), *line; (line = strsep(&rest, "\n"));) {
        const char *mark = strstr(line, ERROR_MARK);
        if (!mark)
            continue;
        if (!ck_starts_with(line, CK_INSTANCE_PLACE))
            return false;
        line += strlen(CK_INSTANCE_PLACE);
        const char *name = ck_copy(arena, line, strspn(line, CK_NAME_CHARACTERS));
        if (!json_object_get(verdicts, name))
            json_object_set_new(verdicts, name, json_lenient(mark + strlen("): ")));
    }
    return json_object_size(verdicts) > known;
}

static ck_instances without_verdict(struct ck_arena *arena, ck_instances instances, const json_t *verdicts)
{
    ck_instances rest = {0};
    CK_EACH (const struct ck_instance, instance, instances)
        if (!json_object_get(verdicts, instance->name))
            CK_PUSH(arena, rest) = *instance;
    return rest;
}

/* The compiler's declarations have a line for each instance whose kernel the source defines. */
static bool is_defined(struct ck_arena *arena, const char *declarations, const char *name)
{
    return strstr(declarations, ck_format(arena, CK_INSTANCE_PREFIX "%s\t", name)) != NULL;
}

/* Leaves out the instances that the compiler refuses, until the rest compile. The cache then has that result
 * for the source's own step, which also repeats its warnings. */
static bool try_instances(struct workspace *work, const struct unit *given, struct compiled *compiled)
{
    struct ck_arena *arena = &work->arena;
    json_t *verdicts = json_owned(arena, json_object());
    struct source source = *given->source;
    struct unit unit = *given;
    unit.source = &source;
    while (source.instances.count > 0 && !linked_frontend.compile(work, &unit, compiled)) {
        if (!note_errors(arena, work->log, verdicts))
            return false;
        source.instances = without_verdict(arena, source.instances, verdicts);
    }
    CK_EACH (const struct ck_instance, instance, source.instances)
        json_object_set_new(verdicts, instance->name,
                            json_boolean(is_defined(arena, compiled->declarations, instance->name)));
    work->log = "";
    compiled->declarations = "";
    return json_render(arena, verdicts, &compiled->output);
}

static const struct frontend trial_frontend = {.worth_caching = true, .compile = try_instances};

/* ---- The steps ---- */

/* Gives the trial the instances that the first source does not define. False if there are none. */
static bool offer_instances(struct trial *trial)
{
    const json_t *earlier = trial == trial->first ? NULL : trial->first->verdicts;
    trial->verdicts = NULL;
    trial->source.instances = (ck_instances){0};
    CK_EACH (const struct ck_instance, instance, trial->unit.area->instances)
        if (!json_is_true(json_object_get(earlier, instance->name)))
            CK_PUSH(&trial->job.kept, trial->source.instances) = *instance;
    return trial->source.instances.count > 0;
}

static bool read_verdicts(struct trial *trial, struct ck_bytes output)
{
    trial->verdicts = json_parse(&trial->job.kept, "the cache", output);
    return trial->verdicts != NULL;
}

static bool trial_step(struct step *step)
{
    struct trial *trial = step->job;
    return !offer_instances(trial) || (compile_step(step) && read_verdicts(trial, trial->job.image));
}

/* The first source on which the instance got this verdict, or NULL. */
static struct source *first_with(const struct placement *placement, const char *name, const json_t *verdict)
{
    for (size_t i = 0; i < placement->area->sources.count; i++)
        if (json_equal(json_object_get(placement->trials[i].verdicts, name), verdict))
            return &placement->area->sources.items[i];
    return NULL;
}

static bool refuse(const struct placement *placement, const struct ck_instance *instance)
{
    struct ck_text errors = ck_text(placement->arena);
    for (size_t i = 0; i < placement->area->sources.count; i++)
        ck_print(&errors, "\n  %s: %s", placement->trials[i].source.path,
                 json_text(placement->trials[i].verdicts, instance->name));
    return ck_error("\"instantiate\" gives \"%s\" the kernel %s, which compiles with none of the sources:%s",
                    instance->name, instance->expression, errors.data);
}

/* A source that only declares the kernel will do if no other is better, since the link may yet find it. */
static bool place_instances(const struct placement *placement)
{
    CK_EACH (struct source, source, placement->area->sources)
        source->instances = (ck_instances){0};
    CK_EACH (const struct ck_instance, instance, placement->area->instances) {
        struct source *home = first_with(placement, instance->name, json_true());
        if (!home)
            home = first_with(placement, instance->name, json_false());
        if (!home)
            return refuse(placement, instance);
        CK_PUSH(placement->arena, home->instances) = *instance;
    }
    return true;
}

static bool placement_step(struct step *step)
{
    return place_instances(step->job);
}

bool placement_find(struct ck_arena *arena, struct placement *placement)
{
    for (size_t i = 0; placement && i < placement->area->sources.count; i++) {
        struct trial *trial = &placement->trials[i];
        struct ck_found found;
        struct ck_result result;
        struct compiled compiled;
        if (!offer_instances(trial))
            continue;
        if (!compile_find(arena, &trial->job, &found) ||
            !ck_cache_get(arena, trial->job.step.work.toolchain->cache, found.key, &result))
            return false;
        compiled_split(result.data, &compiled);
        if (!read_verdicts(trial, compiled.output))
            return false;
    }
    return !placement || place_instances(placement);
}

/* ---- Planning ---- */

static void free_trial(void *object)
{
    struct trial *trial = object;
    ck_arena_free(&trial->job.image_arena);
    ck_arena_free(&trial->job.kept);
}

static struct step step_like(const struct step *model, const char *title, bool (*run)(struct step *),
                             void *job)
{
    return (struct step){title, model->source, PLACEMENT_COST, run, job, .work = model->work};
}

static void plan_trial(struct ck_arena *arena, const struct artifact_job *object, const struct trial *first,
                       struct trial *trial)
{
    *trial = (struct trial){.unit = *object->unit, .source = *object->unit->source, .first = first};
    trial->unit.source = &trial->source;
    const ck_strings all_errors = CK_STRINGS("--error_limit=1000000"); /* a family can have many */
    trial->unit.compiler = ck_strings_concat(arena, trial->unit.compiler, all_errors);
    const char *title = ck_format(arena, "%s.instances", trial->source.name);
    trial->job = (struct artifact_job){step_like(&object->step, title, trial_step, trial), &trial_frontend,
                                       &trial->unit, .files = object->files};
    ck_own(arena, trial, free_trial);
}

static struct placement *new_placement(struct ck_arena *arena, const struct artifact_job *link,
                                       step_list *steps)
{
    const struct area_spec *area = link->unit->area;
    const char *title = ck_format(arena, "%s.instances", area->name);
    struct placement *placement = ck_alloc(arena, 1, sizeof *placement);
    struct trial *trials = ck_alloc(arena, link->objects.count, sizeof *trials);
    *placement = (struct placement){step_like(&link->step, title, placement_step, placement),
                                    ck_subarena(arena), area, trials};
    for (size_t i = 0; i < link->objects.count; i++) {
        plan_trial(arena, link->objects.items[i], trials, &trials[i]);
        if (i > 0)
            step_after(arena, &trials[i].job.step, &trials[0].job.step);
        step_after(arena, &placement->step, &trials[i].job.step);
        CK_PUSH(arena, *steps) = &trials[i].job.step;
    }
    CK_PUSH(arena, *steps) = &placement->step;
    return placement;
}

void placement_plan(struct ck_arena *arena, struct artifact_job *link, const struct artifact_job *first_link,
                    step_list *steps)
{
    if (link->objects.count == 1 || link->unit->area->instances.count == 0)
        return;
    link->placement = link == first_link ? new_placement(arena, link, steps) : first_link->placement;
    for (size_t i = 0; i < link->objects.count; i++)
        step_after(arena, &link->objects.items[i]->step, &link->placement->step);
}
