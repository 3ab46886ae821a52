#include "pipeline/plan.h"

#include <cukiln/device.h>

#include "pipeline/assemble.h"
#include "pipeline/compile.h"
#include "support/file.h"
#include "support/path.h"

#include <string.h>

#define DEFAULT_TIERS "75 80 90"
#define DEFAULT_SMS "75 80 86 89 90 100 120"

struct planner {
    struct ck_arena *arena;
    struct plan *plan;
    ck_tiers native;
    ck_tiers all_tiers; /* of every area */
    ck_tiers wanted;    /* SMs that the project lists, for an area that lists none */
    ck_tiers served;
    struct ck_files *files;
};

static void warn(struct planner *planner, ck_strings warnings)
{
    for (size_t i = 0; i < warnings.count; i++)
        messages_say(planner->plan->messages, REMARK_WARNING, "%s", warnings.items[i]);
}

static const struct frontend *frontend_for(const struct project *project, const struct area_spec *area)
{
    if (area_is_ptx(area))
        return &ptx_frontend;
    return project->compiler == COMPILER_NVCC ? &nvcc_frontend : &nvrtc_frontend;
}

/* A compiler's front end opens ptxas too, which is all that a PTX source needs. */
static bool open_toolchain(struct planner *planner)
{
    struct plan *plan = planner->plan;
    const struct frontend *frontend = &ptx_frontend;
    CK_EACH (const struct area_spec, area, plan->project->areas)
        if (!area_is_ptx(area))
            frontend = frontend_for(plan->project, area);
    if (!frontend->open(plan->toolchain))
        return false;
    if (plan->toolchain->problem)
        warn(planner, CK_STRINGS(plan->toolchain->problem));
    return true;
}

static bool find_native(struct planner *planner)
{
    int32_t count = 0;
    if (planner->native.count > 0)
        return true;
    if (cukiln_driver_start(NULL) != CUKILN_OK || cukiln_device_count(&count) != CUKILN_OK)
        return ck_error("\"native\" needs a GPU on this machine: %s", cukiln_error_message());
    for (int32_t i = 0; i < count; i++) {
        cukiln_device_info device;
        if (cukiln_device_query(i, &device) != CUKILN_OK)
            return false;
        tier_list_add(planner->arena, &planner->native, (cukiln_tier){(uint16_t)device.sm, 0});
    }
    return true;
}

static bool check_known(const struct planner *planner, cukiln_tier target)
{
    const struct toolchain *toolchain = planner->plan->toolchain;
    const ck_tiers known = toolchain->targets;
    if (tier_list_has(known, target))
        return true;
    const cukiln_tier renamed = {target.number == 101 ? 110 : 101, target.suffix};
    const char *way_out = ck_format(planner->arena, "it knows %s", tier_list_text(planner->arena, known));
    if ((target.number == 101 || target.number == 110) && tier_list_has(known, renamed))
        way_out = ck_format(planner->arena, "it calls that GPU %s", ck_tier_label(renamed).text);
    else if (target.number < known.items[0].number)
        way_out = ck_format(planner->arena, "its oldest is %u, so use a CUDA %s toolkit, with --toolkit",
                            known.items[0].number, target.number >= 50 ? "12" : "11");
    else if (target.number > known.items[known.count - 1].number)
        way_out = ck_format(planner->arena, "%s, so list only those, or use a newer toolkit", way_out);
    return ck_error("CUDA %s has no target %s: %s", ck_version_label(toolchain->version).text,
                    ck_tier_label(target).text, way_out);
}

static bool resolve(struct planner *planner, const struct targets *targets, const char *defaults,
                    ck_tiers *list)
{
    *list = targets->list;
    if (targets->kind == TARGETS_DEFAULT)
        parse_sm_list(planner->arena, defaults, list);
    if (targets->kind == TARGETS_NATIVE) {
        if (!find_native(planner))
            return false;
        *list = planner->native;
    }
    const ck_tiers known = planner->plan->toolchain->targets;
    CK_EACH (const cukiln_tier, target, known) {
        const bool major = target->number % 10 == 0 || target == known.items;
        if (!target->suffix &&
            (targets->kind == TARGETS_ALL || (targets->kind == TARGETS_ALL_MAJOR && major)))
            tier_list_add(planner->arena, list, *target);
    }
    CK_EACH (const cukiln_tier, target, *list)
        if (!check_known(planner, *target))
            return false;
    return true;
}

static bool read_ptx_tier(struct planner *planner, struct area_plan *area, struct ck_arena *scratch,
                          struct ck_bytes text)
{
    struct ck_ptx ptx;
    if (!ck_ptx_read(scratch, text, &ptx))
        return ck_error("%s: %s", area->source, cukiln_error_message());
    const struct targets *own = &area->spec->own.matrix.tiers;
    if (own->kind && (own->list.count != 1 || !tier_list_has(own->list, ptx.target)))
        return ck_error("%s has one tier, its .target %s", area->source, ck_tier_label(ptx.target).text);
    tier_list_add(planner->arena, &area->tiers, ptx.target);
    return true;
}

/* A CUDA source is read too, so that one that is missing or is not text is refused before any compile. */
static bool resolve_tiers(struct planner *planner, struct area_plan *area)
{
    struct ck_arena scratch = {0};
    struct ck_bytes text;
    const bool resolved = ck_read_text(&scratch, area->source, CK_MAX_ARTIFACT_SIZE, &text) &&
                          (area_is_ptx(area->spec) ? read_ptx_tier(planner, area, &scratch, text)
                                                   : resolve(planner, &area->spec->settings.matrix.tiers,
                                                             DEFAULT_TIERS, &area->tiers));
    ck_arena_free(&scratch);
    return resolved &&
           (area->tiers.count <= CK_MAX_TIERS || ck_error("it has more than %d tiers", CK_MAX_TIERS));
}

static bool resolve_sms(struct planner *planner, struct area_plan *area)
{
    const struct targets *targets = &area->spec->settings.matrix.sms;
    ck_tiers sms;
    if (!resolve(planner, targets, DEFAULT_SMS, &sms))
        return false;
    const bool own = area->spec->own.matrix.sms.kind == TARGETS_LISTED;
    if (!own && (targets->kind == TARGETS_LISTED || targets->kind == TARGETS_NATIVE))
        planner->wanted = sms;
    CK_EACH (const cukiln_tier, sm, sms) {
        const bool served = ck_tier_choose(area->tiers, sm->number, CK_NO_TIER_LIMIT) != NULL;
        if (!served && own)
            return ck_error("its SM %u can run none of its tiers (%s): add %u to them", sm->number,
                            tier_list_text(planner->arena, area->tiers), sm->number);
        tier_list_add(planner->arena, served ? &area->sms : &area->unserved, *sm);
        if (served)
            tier_list_add(planner->arena, &planner->served, *sm);
    }
    return true;
}

static void drop_unused_tiers(struct planner *planner, struct area_plan *area)
{
    ck_tiers used = {0};
    CK_EACH (const cukiln_tier, sm, area->sms)
        tier_list_add(planner->arena, &used, *ck_tier_choose(area->tiers, sm->number, CK_NO_TIER_LIMIT));
    area->tiers = used.count ? used : (ck_tiers){area->tiers.items, 1, 1};
}

static bool ships_ptx(const struct area_plan *area, cukiln_tier tier)
{
    const struct targets *ptx = &area->spec->settings.matrix.ptx;
    if (ptx->kind == TARGETS_NEWEST_MAJOR)
        return tier.number == area->tiers.items[area->tiers.count - 1].number / 10 * 10 ||
               area->tiers.count == 1;
    return ptx->kind != TARGETS_LISTED || tier_list_has(ptx->list, tier);
}

static void add_step(struct planner *planner, struct area_plan *area, struct step *step)
{
    struct plan *plan = planner->plan;
    step->source = area->source;
    step->work = (struct workspace){.toolchain = plan->toolchain, .root = plan->project->root, .log = ""};
    if (step != &area->collect.step)
        step_after(planner->arena, &area->collect.step, step);
    CK_PUSH(planner->arena, plan->steps) = step;
}

static struct artifact_job *add_job(struct planner *planner, struct area_plan *area, const struct unit *unit,
                                    struct ck_artifact artifact, struct artifact_job *ptx)
{
    struct artifact_job *job = ck_alloc(planner->arena, 1, sizeof *job);
    job->frontend = frontend_for(planner->plan->project, area->spec);
    job->unit = unit;
    job->files = planner->files;
    job->artifact = artifact;
    job->ptx = ptx;
    job->step.title = ck_format(planner->arena, "%s.%s", area->spec->name, ck_artifact_label(&artifact).text);
    job->step.run = ptx ? assemble_step : compile_step;
    job->step.job = job;
    if (ptx)
        step_after(planner->arena, &job->step, &ptx->step);
    add_step(planner, area, &job->step);
    CK_PUSH(planner->arena, area->collect.jobs) = job;
    return job;
}

static void add_verification(struct planner *planner, struct area_plan *area, struct artifact_job *ptx)
{
    struct verify_job *job = ck_alloc(planner->arena, 1, sizeof *job);
    job->ptx = ptx;
    job->step =
        (struct step){ck_format(planner->arena, "%s.plain", ptx->step.title), .run = verify_step, .job = job};
    step_after(planner->arena, &job->step, &ptx->step);
    for (size_t i = 0; i < area->collect.jobs.count; i++) {
        struct artifact_job *cubin = area->collect.jobs.items[i];
        if (cubin->ptx == ptx && !cubin->only_to_check) {
            CK_PUSH(planner->arena, job->cubins) = cubin;
            step_after(planner->arena, &job->step, &cubin->step);
        }
    }
    add_step(planner, area, &job->step);
    CK_PUSH(planner->arena, planner->plan->verifications) = job;
}

static const struct unit *plan_unit(struct planner *planner, const struct area_spec *area, cukiln_tier tier)
{
    struct toolchain *toolchain = planner->plan->toolchain;
    struct unit *unit = ck_alloc(planner->arena, 1, sizeof *unit);
    *unit = (struct unit){.area = area, .tier = tier};
    if (!frontend_for(planner->plan->project, area)->plan(toolchain, unit))
        return NULL;
    warn(planner, unit->warnings);
    struct ck_hasher key = ck_hasher();
    ck_hash_digest(&key, toolchain->ptxas_key);
    toolchain_hash_command(toolchain, &key, unit->ptxas_flags);
    unit->ptxas_key = ck_hash_end(&key);
    return unit;
}

static bool add_tier(struct planner *planner, struct area_plan *area, const cukiln_tier *tier)
{
    const struct toolchain *toolchain = planner->plan->toolchain;
    const struct unit *unit = plan_unit(planner, area->spec, *tier);
    if (!unit)
        return false;
    struct artifact_job *ptx =
        add_job(planner, area, unit,
                (struct ck_artifact){*tier, CUKILN_KIND_PTX, .shipped = ships_ptx(area, *tier)}, NULL);
    ptx->step.cost = compile_cost(planner->arena, ptx);
    struct ck_artifact cubin = {*tier, CUKILN_KIND_CUBIN,
                                .min_driver = ck_cubin_min_driver(toolchain->version), .shipped = true};
    const bool every_tier = area->spec->settings.cubins == CUBINS_EVERY_TIER;
    CK_EACH (const cukiln_tier, sm, area->sms) {
        cubin.sm = sm->number;
        if (every_tier ? ck_tier_runs_on(*tier, sm->number)
                       : ck_tier_choose(area->tiers, sm->number, CK_NO_TIER_LIMIT) == tier)
            add_job(planner, area, unit, cubin, ptx);
    }
    if (area->collect.jobs.items[area->collect.jobs.count - 1] == ptx) {
        const uint16_t oldest = toolchain->targets.items[0].number; /* a PTX source may be older still */
        cubin.sm = tier->number > oldest ? tier->number : oldest;
        add_job(planner, area, unit, cubin, ptx)->only_to_check = true;
    }
    if (planner->plan->against_compiler)
        add_verification(planner, area, ptx);
    return true;
}

static bool check_named_tiers(struct ck_arena *arena, const struct settings *settings, ck_tiers tiers)
{
    CK_EACH (const cukiln_tier, tier, settings->matrix.ptx.list)
        if (!tier_list_has(tiers, *tier))
            return ck_error("\"ptx\" names %s, which is not among the tiers (%s)", ck_tier_label(*tier).text,
                            tier_list_text(arena, tiers));
    CK_EACH (const struct tier_define, entry, settings->tier_define)
        if (!tier_list_has(tiers, entry->tier))
            return ck_error("\"tier_define\" names %s, which is not among the tiers (%s)",
                            ck_tier_label(entry->tier).text, tier_list_text(arena, tiers));
    return true;
}

static bool check_area(struct planner *planner, const struct area_plan *area)
{
    const struct plan *plan = planner->plan;
    if (!check_named_tiers(planner->arena, &area->spec->own, area->tiers))
        return false;
    bool ships = area->sms.count > 0;
    CK_EACH (const cukiln_tier, tier, area->tiers) {
        ships |= ships_ptx(area, *tier);
        tier_list_add(planner->arena, &planner->all_tiers, *tier);
    }
    if (!ships && !plan->project->only_used_tiers)
        return ck_error("it would ship nothing: it has a cubin for no SM, and its PTX is withheld");

    const uint32_t cubins_need = ck_cubin_min_driver(plan->toolchain->version);
    if (area->sms.count && plan->project->min_driver && plan->project->min_driver < cubins_need)
        return ck_error(
            "min_driver is %s, but the cubins of CUDA %s need a driver of %s: use a CUDA %u toolkit",
            ck_version_label(plan->project->min_driver).text, ck_version_label(plan->toolchain->version).text,
            ck_version_label(cubins_need).text, plan->project->min_driver / 1000);
    return true;
}

static void warn_of_settings(struct planner *planner, const struct area_spec *area)
{
    struct ck_arena *arena = planner->arena;
    warn(planner, area->settings.warnings);
    const ck_strings folders =
        area_is_ptx(area) ? (ck_strings){0} : settings_search_path(arena, &area->settings);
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
    struct plan *plan = planner->plan;
    struct area_plan *area = ck_alloc(planner->arena, 1, sizeof *area);
    area->spec = spec;
    area->source = ck_path_join(planner->arena, plan->project->root, spec->source);
    area->collect.built.spec = spec;
    area->collect.compression = plan->project->compression;
    area->collect.step = (struct step){ck_format(planner->arena, "area \"%s\"", spec->name),
                                       .cost = UINT64_MAX /* it frees the area's artifacts */,
                                       .run = collect_step, .job = &area->collect};
    warn_of_settings(planner, spec);

    if (!resolve_tiers(planner, area) || !resolve_sms(planner, area) || !check_area(planner, area))
        return false;
    if (plan->project->only_used_tiers)
        drop_unused_tiers(planner, area);
    CK_EACH (const cukiln_tier, tier, area->tiers)
        if (!add_tier(planner, area, tier))
            return false;
    add_step(planner, area, &area->collect.step);
    collect_plan_packing(planner->arena, &area->collect, &plan->steps);
    CK_PUSH(planner->arena, plan->areas) = area;
    return true;
}

bool plan_make(struct plan *plan)
{
    struct planner planner = {
        .arena = plan->arena, .plan = plan, .files = ck_files_open(plan->arena, plan->project->root)};
    const struct project *project = plan->project;
    if (!open_toolchain(&planner))
        return false;
    CK_EACH (const struct area_spec, spec, project->areas)
        if (!plan_area(&planner, spec))
            return ck_error("area \"%s\": %s", spec->name, cukiln_error_message());
    CK_EACH (const cukiln_tier, sm, planner.wanted)
        if (!tier_list_has(planner.served, *sm))
            return ck_error(
                "no area serves SM %u, which can run none of the tiers (%s): add %u to the tiers, or drop "
                "it from the SMs",
                sm->number, tier_list_text(plan->arena, planner.all_tiers), sm->number);
    CK_EACH (const cukiln_tier, tier, project->settings.matrix.tiers.list)
        tier_list_add(plan->arena, &planner.all_tiers, *tier);
    return check_named_tiers(plan->arena, &project->settings, planner.all_tiers);
}

void plan_free(struct plan *plan)
{
    for (size_t i = 0; i < plan->areas.count; i++) {
        struct area_job *area = &plan->areas.items[i]->collect;
        for (size_t j = 0; j < area->jobs.count; j++) {
            ck_arena_free(&area->jobs.items[j]->image_arena);
            ck_arena_free(&area->jobs.items[j]->kept);
        }
        collect_free_packing(area);
        ck_arena_free(&area->kept);
    }
    for (size_t i = 0; i < plan->verifications.count; i++)
        ck_arena_free(&plan->verifications.items[i]->kept);
}
