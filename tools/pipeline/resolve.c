#include "pipeline/resolve.h"

#include <cukiln/device.h>

#include "code/cubin.h"
#include "support/file.h"
#include "support/path.h"

/* Of these, a build takes those that its toolkit has. */
static const uint16_t default_sms[] = {75, 80, 86, 89, 90, 100, 120};

static bool find_native(struct resolver *resolver)
{
    int32_t count = 0;
    if (resolver->native.count > 0)
        return true;
    if (cukiln_driver_start(NULL) != CUKILN_OK || cukiln_device_count(&count) != CUKILN_OK)
        return ck_error("\"native\" needs a GPU on this machine: %s", cukiln_error_message());
    for (int32_t i = 0; i < count; i++) {
        cukiln_device_info device;
        if (cukiln_device_query(i, &device) != CUKILN_OK)
            return false;
        tier_list_add(resolver->arena, &resolver->native, (cukiln_tier){(uint16_t)device.sm, 0});
    }
    return true;
}

static bool check_known(const struct resolver *resolver, cukiln_tier target)
{
    const struct toolchain *toolchain = resolver->toolchain;
    const ck_tiers known = toolchain->targets;
    if (tier_list_has(known, target))
        return true;
    const cukiln_tier renamed = {target.number == 101 ? 110 : 101, target.suffix};
    const char *way_out = ck_format(resolver->arena, "it knows %s", tier_list_text(resolver->arena, known));
    if ((target.number == 101 || target.number == 110) && tier_list_has(known, renamed))
        way_out = ck_format(resolver->arena, "it calls that GPU %s", ck_tier_label(renamed).text);
    else if (target.number < known.items[0].number)
        way_out = ck_format(resolver->arena, "its oldest is %u, so use a CUDA %s toolkit, with --toolkit",
                            known.items[0].number, target.number >= 50 ? "12" : "11");
    else if (target.number > known.items[known.count - 1].number)
        way_out = ck_format(resolver->arena, "%s, so list only those, or use a newer toolkit", way_out);
    return ck_error("CUDA %s has no target %s: %s", ck_version_label(toolchain->version).text,
                    ck_tier_label(target).text, way_out);
}

static bool resolve_list(struct resolver *resolver, const struct targets *targets, ck_tiers *list)
{
    const ck_tiers known = resolver->toolchain->targets;
    *list = targets->list;
    for (size_t i = 0; targets->kind == TARGETS_DEFAULT && i < CK_COUNT(default_sms); i++)
        if (tier_list_has(known, (cukiln_tier){default_sms[i], 0}))
            tier_list_add(resolver->arena, list, (cukiln_tier){default_sms[i], 0});
    if (targets->kind == TARGETS_NATIVE) {
        if (!find_native(resolver))
            return false;
        *list = resolver->native;
    }
    CK_EACH (const cukiln_tier, target, known) {
        const bool major = target->number % 10 == 0 || target == known.items;
        if (!target->suffix &&
            (targets->kind == TARGETS_ALL || (targets->kind == TARGETS_ALL_MAJOR && major)))
            tier_list_add(resolver->arena, list, *target);
    }
    CK_EACH (const cukiln_tier, target, *list)
        if (!check_known(resolver, *target))
            return false;
    return true;
}

/* They are read now, so that one that is missing or is not text is refused before any compile. */
static bool check_cuda_sources(const struct resolver *resolver, const struct area_spec *spec)
{
    struct ck_arena scratch = {0};
    bool readable = true;
    for (size_t i = 0; readable && i < spec->sources.count; i++) {
        const char *path = ck_path_join(&scratch, resolver->project->root, spec->sources.items[i].path);
        readable = ck_read_text(&scratch, path, CK_MAX_ARTIFACT_SIZE, &(struct ck_bytes){0});
    }
    ck_arena_free(&scratch);
    return readable;
}

static bool check_no_twin(const struct area_spec *spec, ck_tiers own, size_t at)
{
    const struct source *source = &spec->sources.items[at];
    const bool is_cubin = source_is_cubin(source);
    for (size_t i = 0; i < at; i++)
        if (ck_tier_compare(own.items[i], own.items[at]) == 0 &&
            source_is_cubin(&spec->sources.items[i]) == is_cubin)
            return ck_error("%s and %s are both %s for sm_%s, and an area is one module: keep one, or give "
                            "each an area of its own",
                            spec->sources.items[i].path, source->path, is_cubin ? "cubins" : "PTX",
                            ck_tier_label(own.items[at]).text);
    return true;
}

/* Whether a list that the area itself sets says anything but what its files say. */
static bool contradicts(const struct targets *given, ck_tiers found)
{
    bool same = given->list.count == found.count;
    CK_EACH (const cukiln_tier, tier, found)
        same &= tier_list_has(given->list, *tier);
    return given->kind != TARGETS_DEFAULT && !same;
}

static bool read_own_tiers(struct resolver *resolver, const struct area_spec *spec,
                           const struct frontend *frontend, struct area_targets *targets)
{
    struct ck_arena *arena = resolver->arena;
    for (size_t i = 0; i < spec->sources.count; i++) {
        const struct source *source = &spec->sources.items[i];
        cukiln_tier tier;
        if (!frontend->read_tier(source, ck_path_join(arena, resolver->project->root, source->path), &tier))
            return false;
        CK_PUSH(arena, targets->own) = tier;
        tier_list_add(arena, &targets->tiers, tier);
        if (!check_no_twin(spec, targets->own, i))
            return false;
    }
    if (!contradicts(&spec->own.matrix.tiers, targets->tiers))
        return true;
    const char *tiers = tier_list_text(arena, targets->tiers);
    if (spec->kind == AREA_PTX && spec->sources.count == 1)
        return ck_error("%s has one tier, its .target %s",
                        ck_path_join(arena, resolver->project->root, area_source(spec)), tiers);
    return ck_error("its tiers are its files' own targets, %s, so it takes no others", tiers);
}

static bool is_none(const struct targets *targets)
{
    return targets->kind == TARGETS_LISTED && targets->list.count == 0;
}

/* Unless tiers are given, each SM is its own. An area with no cubins has the tiers whose PTX it names. */
static struct targets tiers_asked_for(const struct matrix *matrix)
{
    if (matrix->tiers.kind != TARGETS_DEFAULT)
        return matrix->tiers;
    if (!is_none(&matrix->sms))
        return matrix->sms;
    return matrix->ptx.list.count > 0 ? matrix->ptx : matrix->tiers;
}

static bool resolve_tiers(struct resolver *resolver, const struct area_spec *spec,
                          const struct frontend *frontend, struct area_targets *targets)
{
    const struct targets asked = tiers_asked_for(&spec->settings.matrix);
    const bool resolved = frontend->read_tier ? read_own_tiers(resolver, spec, frontend, targets)
                                              : check_cuda_sources(resolver, spec) &&
                                                    resolve_list(resolver, &asked, &targets->tiers);
    return resolved &&
           (targets->tiers.count <= CK_MAX_TIERS || ck_error("it has more than %d tiers", CK_MAX_TIERS));
}

static bool resolve_sms(struct resolver *resolver, const struct area_spec *spec, struct area_targets *targets)
{
    const struct targets *asked = &spec->settings.matrix.sms;
    ck_tiers sms;
    if (!resolve_list(resolver, asked, &sms))
        return false;
    const bool own = spec->own.matrix.sms.kind == TARGETS_LISTED;
    if (!own && (asked->kind == TARGETS_LISTED || asked->kind == TARGETS_NATIVE))
        resolver->wanted = sms;
    CK_EACH (const cukiln_tier, sm, sms) {
        const bool served = ck_tier_choose(targets->tiers, sm->number, CK_NO_TIER_LIMIT) != NULL;
        if (!served && own)
            return ck_error("its SM %u can run none of its tiers (%s): add %u to them", sm->number,
                            tier_list_text(resolver->arena, targets->tiers), sm->number);
        tier_list_add(resolver->arena, served ? &targets->sms : &targets->unserved, *sm);
        if (served)
            tier_list_add(resolver->arena, &resolver->served, *sm);
    }
    return true;
}

/* Whether the SM's tier has a cubin for it, or PTX that ships. */
static bool ready_files_serve(const struct area_spec *spec, const struct area_targets *targets, uint32_t sm)
{
    const cukiln_tier *tier = ck_tier_choose(targets->tiers, sm, CK_NO_TIER_LIMIT);
    for (size_t i = 0; tier && i < targets->own.count; i++)
        if (ck_tier_compare(targets->own.items[i], *tier) == 0 &&
            (source_is_cubin(&spec->sources.items[i]) ? tier->number == sm
                                                      : ships_ptx(spec, targets->tiers, *tier)))
            return true;
    return false;
}

static bool take_ready_sms(struct resolver *resolver, const struct area_spec *spec,
                           struct area_targets *targets)
{
    struct ck_arena *arena = resolver->arena;
    for (size_t i = 0; i < targets->own.count; i++)
        if (source_is_cubin(&spec->sources.items[i]))
            tier_list_add(arena, &targets->sms, (cukiln_tier){targets->own.items[i].number, 0});
    if (contradicts(&spec->own.matrix.sms, targets->sms))
        return ck_error("its cubins are for SM %s, and no others are made beside ready ones: drop its SMs",
                        tier_list_text(arena, targets->sms));
    CK_EACH (const cukiln_tier, sm, spec->settings.matrix.sms.list)
        tier_list_add(arena,
                      ready_files_serve(spec, targets, sm->number) ? &resolver->served : &targets->unserved,
                      *sm);
    return true;
}

static void drop_unused_tiers(struct ck_arena *arena, struct area_targets *targets)
{
    ck_tiers used = {0};
    CK_EACH (const cukiln_tier, sm, targets->sms)
        tier_list_add(arena, &used, *ck_tier_choose(targets->tiers, sm->number, CK_NO_TIER_LIMIT));
    targets->tiers = used.count ? used : (ck_tiers){targets->tiers.items, 1, 1};
}

bool ships_ptx(const struct area_spec *spec, ck_tiers tiers, cukiln_tier tier)
{
    const struct targets *ptx = &spec->settings.matrix.ptx;
    if (ptx->kind == TARGETS_NEWEST_MAJOR)
        return tier.number == tiers.items[tiers.count - 1].number / 10 * 10 || tiers.count == 1;
    return ptx->kind != TARGETS_LISTED || tier_list_has(ptx->list, tier);
}

/* A build for this machine's GPUs alone leaves out tiers that the project may name. */
static bool check_named_tiers(const struct resolver *resolver, const struct settings *settings,
                              ck_tiers tiers)
{
    struct ck_arena *arena = resolver->arena;
    if (resolver->project->only_used_tiers)
        return true;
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

static bool check_area(struct resolver *resolver, const struct area_spec *spec,
                       const struct area_targets *targets)
{
    const struct project *project = resolver->project;
    if (!check_named_tiers(resolver, &spec->own, targets->tiers))
        return false;
    bool ships = targets->sms.count > 0;
    CK_EACH (const cukiln_tier, tier, targets->tiers) {
        ships |= ships_ptx(spec, targets->tiers, *tier);
        tier_list_add(resolver->arena, &resolver->all_tiers, *tier);
    }
    if (!ships && !project->only_used_tiers)
        return ck_error("it would ship nothing: it has a cubin for no SM, and its PTX is withheld");

    const uint32_t toolkit = resolver->toolchain->version;
    const uint32_t cubins_need = ck_cubin_min_driver(toolkit);
    if (spec->kind != AREA_READY && targets->sms.count && project->min_driver &&
        project->min_driver < cubins_need)
        return ck_error(
            "min_driver is %s, but the cubins of CUDA %s need a driver of %s: use a CUDA %u toolkit",
            ck_version_label(project->min_driver).text, ck_version_label(toolkit).text,
            ck_version_label(cubins_need).text, project->min_driver / 1000);
    return true;
}

bool resolve_area(struct resolver *resolver, const struct area_spec *spec, const struct frontend *frontend,
                  struct area_targets *targets)
{
    const bool is_ready = spec->kind == AREA_READY;
    if (!resolve_tiers(resolver, spec, frontend, targets))
        return false;
    const bool has_sms =
        is_ready ? take_ready_sms(resolver, spec, targets) : resolve_sms(resolver, spec, targets);
    if (!has_sms || !check_area(resolver, spec, targets))
        return false;
    if (resolver->project->only_used_tiers && !is_ready)
        drop_unused_tiers(resolver->arena, targets);
    return true;
}

bool resolve_project(struct resolver *resolver)
{
    const struct settings *settings = &resolver->project->settings;
    CK_EACH (const cukiln_tier, sm, resolver->wanted)
        if (!tier_list_has(resolver->served, *sm))
            return ck_error(
                "no area serves SM %u, which can run none of the tiers (%s): add %u to the tiers, or drop "
                "it from the SMs",
                sm->number, tier_list_text(resolver->arena, resolver->all_tiers), sm->number);
    CK_EACH (const cukiln_tier, tier, settings->matrix.tiers.list)
        tier_list_add(resolver->arena, &resolver->all_tiers, *tier);
    return check_named_tiers(resolver, settings, resolver->all_tiers);
}
