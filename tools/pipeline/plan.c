#include "pipeline/plan.h"

#include "code/jit_options.h"
#include "frontend/fatbin.h"
#include "frontend/host_compiler.h"
#include "pipeline/assemble.h"
#include "pipeline/compile.h"
#include "pipeline/link.h"
#include "pipeline/placement.h"
#include "support/path.h"

#include <string.h>

struct planner {
    struct ck_arena *arena;
    struct plan *plan;
    struct resolver resolver;
    struct ck_files *files;
};

static void warn(struct planner *planner, ck_strings warnings)
{
    for (size_t i = 0; i < warnings.count; i++)
        messages_say(planner->plan->messages, REMARK_WARNING, "%s", warnings.items[i]);
}

static const struct frontend *frontend_for(const struct project *project, const struct area_spec *area)
{
    switch (area->kind) {
    case AREA_READY:
        return area_is_fatbin(area) ? &fatbin_frontend : &ready_frontend;
    case AREA_PTX:
        return &ptx_frontend;
    case AREA_LINKED:
        return &linked_frontend;
    case AREA_WHOLE:
        break;
    }
    return project->compiler == COMPILER_NVCC ? &nvcc_frontend : &nvrtc_frontend;
}

/* Each kind of area needs all the tools that the kinds before it need. */
static bool open_toolchain(struct planner *planner)
{
    struct plan *plan = planner->plan;
    const char *host_compiler; /* a wrong name is refused even where no host compiler would run */
    if (plan->toolchain->request.host_compiler && !host_compiler_named(plan->toolchain, &host_compiler))
        return false;
    const struct area_spec *last = plan->project->areas.items;
    CK_EACH (const struct area_spec, area, plan->project->areas)
        last = area->kind > last->kind ? area : last;
    if ((last->kind != AREA_READY && !toolchain_find_toolkit(plan->toolchain)) ||
        !frontend_for(plan->project, last)->open(plan->toolchain))
        return false;
    if (plan->toolchain->problem)
        warn(planner, CK_STRINGS(plan->toolchain->problem));
    return true;
}

static void add_step(struct planner *planner, struct area_plan *area, struct step *step, const char *source)
{
    struct plan *plan = planner->plan;
    step->source = source;
    step->work = (struct workspace){.toolchain = plan->toolchain, .root = plan->project->root, .log = ""};
    if (step != &area->collect.step)
        step_after(planner->arena, &area->collect.step, step);
    CK_PUSH(planner->arena, plan->steps) = step;
}

static const char *source_to_blame(struct planner *planner, const struct unit *unit)
{
    return ck_path_join(planner->arena, planner->plan->project->root, unit->source->path);
}

static struct artifact_job *new_job(struct planner *planner, const struct unit *unit, const char *title,
                                    bool (*run)(struct step *))
{
    struct artifact_job *job = ck_alloc(planner->arena, 1, sizeof *job);
    job->frontend = frontend_for(planner->plan->project, unit->area);
    job->unit = unit;
    job->files = planner->files;
    job->step = (struct step){title, .run = run, .job = job};
    CK_PUSH(planner->arena, planner->plan->jobs) = job;
    return job;
}

static struct artifact_job *add_artifact(struct planner *planner, struct area_plan *area,
                                         const struct unit *unit, struct ck_artifact artifact,
                                         bool (*run)(struct step *))
{
    const char *title =
        ck_format(planner->arena, "%s.%s", area->spec->name, ck_artifact_label(&artifact).text);
    struct artifact_job *job = new_job(planner, unit, title, run);
    job->artifact = artifact;
    add_step(planner, area, &job->step,
             area->spec->kind == AREA_LINKED ? area->collect.step.source : source_to_blame(planner, unit));
    CK_PUSH(planner->arena, area->collect.jobs) = job;
    return job;
}

static struct unit *plan_unit(struct planner *planner, const struct area_spec *area,
                              const struct source *source, cukiln_tier tier)
{
    struct toolchain *toolchain = planner->plan->toolchain;
    struct unit *unit = ck_alloc(planner->arena, 1, sizeof *unit);
    *unit = (struct unit){.area = area, .source = source, .tier = tier};
    if (!frontend_for(planner->plan->project, area)->plan(toolchain, unit))
        return NULL;
    warn(planner, unit->warnings);
    struct ck_hasher key = ck_hasher();
    ck_hash_digest(&key, toolchain->ptxas_key);
    toolchain_hash_command(toolchain, &key, unit->ptxas_flags);
    unit->ptxas_key = ck_hash_end(&key);
    return unit;
}

static struct ck_artifact ptx_artifact(const struct area_plan *area, cukiln_tier tier)
{
    return (struct ck_artifact){tier, CUKILN_KIND_PTX,
                                .shipped = ships_ptx(area->spec, area->targets.tiers, tier)};
}

/* A front end makes the artifact from this one source. NULL on failure. */
static struct artifact_job *add_compile(struct planner *planner, struct area_plan *area,
                                        const struct source *source, struct ck_artifact artifact)
{
    struct unit *unit = plan_unit(planner, area->spec, source, artifact.tier);
    if (!unit)
        return NULL;
    unit->artifact = artifact;
    struct artifact_job *job = add_artifact(planner, area, unit, artifact, compile_step);
    job->step.cost = compile_cost(planner->arena, job);
    return job;
}

/* Each source is compiled to an object, and those are linked to the tier's PTX. NULL on failure. */
static struct artifact_job *add_link(struct planner *planner, struct area_plan *area, cukiln_tier tier)
{
    struct ck_arena *arena = planner->arena;
    artifact_jobs objects = {0};
    CK_EACH (const struct source, source, area->spec->sources) {
        const struct unit *unit = plan_unit(planner, area->spec, source, tier);
        if (!unit)
            return NULL;
        const char *title = ck_format(arena, "%s.compute_%s.lto", source->name, ck_tier_label(tier).text);
        struct artifact_job *object = new_job(planner, unit, title, compile_step);
        add_step(planner, area, &object->step, source_to_blame(planner, unit));
        object->step.cost = compile_cost(arena, object);
        CK_PUSH(arena, objects) = object;
    }
    if (objects.count == 0)
        return NULL;
    struct artifact_job *job =
        add_artifact(planner, area, objects.items[0]->unit, ptx_artifact(area, tier), link_step);
    job->step.cost = LINK_COST;
    job->objects = objects;
    for (size_t i = 0; i < objects.count; i++)
        step_after(arena, &job->step, &objects.items[i]->step);
    placement_plan(arena, job, area->collect.jobs.items[0], &planner->plan->steps);
    return job;
}

static struct artifact_job *add_cubin(struct planner *planner, struct area_plan *area,
                                      struct artifact_job *ptx, uint32_t sm)
{
    const struct ck_artifact cubin = {ptx->artifact.tier, CUKILN_KIND_CUBIN, sm,
                                      ck_cubin_min_driver(planner->plan->toolchain->version),
                                      .shipped = true};
    struct artifact_job *job = add_artifact(planner, area, ptx->unit, cubin, assemble_step);
    job->ptx = ptx;
    step_after(planner->arena, &job->step, &ptx->step);
    return job;
}

/* Returns those that ship. */
static artifact_jobs add_cubins(struct planner *planner, struct area_plan *area, struct artifact_job *ptx)
{
    const cukiln_tier tier = ptx->artifact.tier;
    artifact_jobs cubins = {0};
    CK_EACH (const cukiln_tier, sm, area->targets.sms) {
        const cukiln_tier best = *ck_tier_choose(area->targets.tiers, sm->number, CK_NO_TIER_LIMIT);
        if (area->spec->settings.cubins == CUBINS_EVERY_TIER ? ck_tier_runs_on(tier, sm->number)
                                                             : ck_tier_compare(best, tier) == 0)
            CK_PUSH(planner->arena, cubins) = add_cubin(planner, area, ptx, sm->number);
    }
    if (cubins.count == 0) {
        const uint16_t oldest = planner->plan->toolchain->targets.items[0].number;
        const uint16_t sm = tier.number > oldest ? tier.number : oldest; /* a PTX source may be older still */
        add_cubin(planner, area, ptx, sm)->only_to_check = true;
    }
    return cubins;
}

static void add_verification(struct planner *planner, struct area_plan *area, struct artifact_job *compiled,
                             artifact_jobs cubins)
{
    if (!planner->plan->against_compiler)
        return;
    struct verify_job *job = ck_alloc(planner->arena, 1, sizeof *job);
    job->compiled = compiled;
    job->cubins = cubins;
    job->step = (struct step){ck_format(planner->arena, "%s.plain", compiled->step.title), .run = verify_step,
                              .job = job};
    step_after(planner->arena, &job->step, &compiled->step);
    for (size_t i = 0; i < cubins.count; i++)
        step_after(planner->arena, &job->step, &cubins.items[i]->step);
    add_step(planner, area, &job->step, compiled->step.source);
    CK_PUSH(planner->arena, planner->plan->verifications) = job;
}

/* The source that is, or is compiled to, the tier's artifact of this kind; or NULL. */
static const struct source *source_for(const struct area_plan *area, cukiln_tier tier, cukiln_kind kind)
{
    const struct source *sources = area->spec->sources.items;
    const ck_tiers own = area->targets.own;
    for (size_t i = 0; i < own.count; i++)
        if (ck_tier_compare(own.items[i], tier) == 0 &&
            source_is_cubin(&sources[i]) == (kind == CUKILN_KIND_CUBIN))
            return &sources[i];
    return own.count == 0 ? sources : NULL;
}

static bool add_ready_tier(struct planner *planner, struct area_plan *area, cukiln_tier tier)
{
    const struct ck_artifact artifacts[] = {ptx_artifact(area, tier),
                                            {tier, CUKILN_KIND_CUBIN, tier.number, .shipped = true}};
    for (size_t i = 0; i < CK_COUNT(artifacts); i++) {
        const struct source *source = source_for(area, tier, artifacts[i].kind);
        if (!source)
            continue;
        struct artifact_job *job = add_compile(planner, area, source, artifacts[i]);
        if (!job)
            return false;
        add_verification(planner, area, job, (artifact_jobs){0});
    }
    return true;
}

/* JIT would otherwise run other code than the cubins have. */
static bool withhold_if_jit_would_differ(struct planner *planner, const struct area_plan *area,
                                         struct artifact_job *ptx)
{
    const ck_strings lost = ck_jit_options(planner->arena, ptx->unit->ptxas_flags).lost;
    if (lost.count == 0 || !ptx->artifact.shipped)
        return true;
    const char *reason = ck_format(planner->arena, "JIT cannot be given the ptxas flag %s",
                                   ck_strings_join(planner->arena, lost, " or "));
    if (area->targets.sms.count == 0)
        return ck_error("%s, and it has a cubin for no SM", reason);
    ptx->artifact.shipped = false;
    messages_say(planner->plan->messages, REMARK_NOTE, "%s, so area \"%s\" ships only its cubins", reason,
                 area->spec->name);
    return true;
}

static bool add_tier(struct planner *planner, struct area_plan *area, cukiln_tier tier)
{
    if (area->spec->kind == AREA_READY)
        return add_ready_tier(planner, area, tier);
    struct artifact_job *ptx =
        area->spec->kind == AREA_LINKED
            ? add_link(planner, area, tier)
            : add_compile(planner, area, source_for(area, tier, CUKILN_KIND_PTX), ptx_artifact(area, tier));
    if (!ptx || !withhold_if_jit_would_differ(planner, area, ptx))
        return false;
    add_verification(planner, area, ptx, add_cubins(planner, area, ptx));
    return true;
}

static bool add_tiers(struct planner *planner, struct area_plan *area)
{
    if (!resolve_area(&planner->resolver, area->spec, frontend_for(planner->plan->project, area->spec),
                      &area->targets))
        return false;
    CK_EACH (const cukiln_tier, tier, area->targets.tiers)
        if (!add_tier(planner, area, *tier))
            return false;
    return true;
}

/* A fatbin's targets are its entries', and it keeps all its PTX unless "ptx" lists the tiers to keep. */
static bool add_fatbin(struct planner *planner, struct area_plan *area)
{
    struct ck_arena *arena = planner->arena;
    const struct area_spec *spec = area->spec;
    struct ck_area entries = {0};
    if (spec->own.matrix.tiers.kind != TARGETS_DEFAULT || spec->own.matrix.sms.kind != TARGETS_DEFAULT)
        return ck_error("its targets are those of its fatbin, so it takes no others");
    if (!fatbin_read_artifacts(arena, area->collect.step.source, &entries))
        return false;
    area->targets.tiers = entries.tiers;
    bool ships = false;
    CK_EACH (struct ck_artifact, artifact, entries.artifacts) {
        tier_list_add(arena, &planner->resolver.all_tiers, artifact->tier);
        if (artifact->kind == CUKILN_KIND_CUBIN) {
            tier_list_add(arena, &area->targets.sms, (cukiln_tier){artifact->tier.number, 0});
            tier_list_add(arena, &planner->resolver.served, (cukiln_tier){artifact->tier.number, 0});
        } else if (spec->settings.matrix.ptx.kind == TARGETS_LISTED) {
            artifact->shipped = ships_ptx(spec, entries.tiers, artifact->tier);
        }
        ships |= artifact->shipped;
        struct artifact_job *job = add_compile(planner, area, spec->sources.items, *artifact);
        if (!job)
            return false;
        add_verification(planner, area, job, (artifact_jobs){0});
    }
    return ships || ck_error("it would ship nothing: it has no cubin, and its PTX is withheld");
}

static void warn_of_settings(struct planner *planner, const struct area_spec *area)
{
    struct ck_arena *arena = planner->arena;
    const ck_strings folders =
        area_is_cuda(area) ? settings_search_path(arena, &area->settings) : (ck_strings){0};
    for (size_t i = 0; i < folders.count; i++) {
        const char *path = ck_path_join(arena, planner->plan->project->root, folders.items[i]);
        if (ck_file_status(path).kind != CK_FILE_FOLDER)
            warn(planner,
                 CK_STRINGS(ck_format(arena, "there is no include folder %s%s", path,
                                      strchr(path, '\\') ? "; the parts of a path are divided by /" : "")));
    }
}

static bool plan_area(struct planner *planner, const struct area_spec *spec)
{
    struct ck_arena *arena = planner->arena;
    struct plan *plan = planner->plan;
    struct area_plan *area = ck_alloc(arena, 1, sizeof *area);
    const char *sources =
        ck_format(arena, "%s%s", ck_path_join(arena, plan->project->root, area_source(spec)),
                  spec->sources.count > 1 ? ", ..." : "");
    area->spec = spec;
    area->collect.built.spec = spec;
    area->collect.keep_ptx = plan->keep_ptx;
    const enum ck_compression compression = area->collect.compression = plan->project->compression;
    /* An edit loop should repack only what was edited. */
    area->collect.seeks_partner = plan->project->areas.count > 1 &&
                                  (compression == CK_COMPRESS_BEST || compression == CK_COMPRESS_SMALLEST);
    area->collect.step = (struct step){ck_format(arena, "area \"%s\"", spec->name), sources,
                                       .cost = UINT64_MAX /* it frees the area's artifacts */,
                                       .run = collect_step, .job = &area->collect};
    warn_of_settings(planner, spec);

    if (!(area_is_fatbin(spec) ? add_fatbin(planner, area) : add_tiers(planner, area)))
        return false;
    add_step(planner, area, &area->collect.step, sources);
    collect_plan_group(&area->collect);
    CK_PUSH(arena, plan->areas) = area;
    return true;
}

bool plan_make(struct plan *plan)
{
    const struct project *project = plan->project;
    struct planner planner = {plan->arena,
                              plan,
                              {plan->arena, project, .toolchain = plan->toolchain},
                              ck_files_open(plan->arena, project->root)};
    if (!open_toolchain(&planner))
        return false;
    CK_EACH (const struct area_spec, spec, project->areas)
        if (!plan_area(&planner, spec))
            return ck_error("area \"%s\": %s", spec->name, cukiln_error_message());
    return resolve_project(&planner.resolver);
}

void plan_free(struct plan *plan)
{
    for (size_t i = 0; i < plan->jobs.count; i++) {
        ck_arena_free(&plan->jobs.items[i]->image_arena);
        ck_arena_free(&plan->jobs.items[i]->kept);
    }
    for (size_t i = 0; i < plan->areas.count; i++)
        ck_arena_free(&plan->areas.items[i]->collect.kept);
    for (size_t i = 0; i < plan->verifications.count; i++)
        ck_arena_free(&plan->verifications.items[i]->kept);
}
