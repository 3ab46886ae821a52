#include "pipeline/advise.h"

#include "table/select.h"

#include <string.h>

enum {
    LARGE_FOR_ARRAYS = 32 << 20,
    LARGE_FOR_LINKERS = 1536 << 20
};

struct advisor {
    const struct plan *plan;
    struct ck_arena *arena;
    json_t *warnings; /* under each one's text, the areas that it holds for */
    const struct area_plan *area;
};

/* `text` follows the area's name. */
static void warn(struct advisor *advisor, const char *text)
{
    if (!json_object_get(advisor->warnings, text))
        json_object_set_new(advisor->warnings, text, json_array());
    json_array_append_new(json_object_get(advisor->warnings, text), json_string(advisor->area->spec->name));
}

static void print_warnings(const struct advisor *advisor)
{
    const char *text;
    json_t *areas;
    json_object_foreach (advisor->warnings, text, areas) {
        struct ck_text others = ck_text(advisor->arena);
        for (size_t i = 1; i < json_array_size(areas); i++)
            ck_print(&others, "%s\"%s\"", i == 1 ? " (likewise for " : ", ",
                     json_string_value(json_array_get(areas, i)));
        messages_say(advisor->plan->messages, REMARK_WARNING, "area \"%s\" %s%s%s",
                     json_string_value(json_array_get(areas, 0)), text, ck_text_bytes(&others).data,
                     others.size ? ")" : "");
    }
}

/* The driver takes any entry of a fatbin that can run: an older cubin of the same major, or any tier's PTX.
 */
static bool fatbin_would_serve(const struct area_plan *area, uint32_t sm)
{
    CK_EACH (const cukiln_tier, real, area->spec->settings.matrix.real_archs)
        if (tier_list_has(area->targets.tiers, *real) && ck_tier_runs_on(*real, sm) &&
            ck_cubin_runs_on(real->number, sm))
            return true;
    CK_EACH (const struct ck_artifact, artifact, area->collect.built.index.artifacts)
        if (artifact->shipped && ck_tier_runs_on(artifact->tier, sm) &&
            (artifact->kind == CUKILN_KIND_PTX || ck_cubin_runs_on(artifact->sm, sm)))
            return true;
    return false;
}

static bool table_serves(const struct area_plan *area, uint32_t sm, struct ck_policy policy)
{
    const struct ck_request request = {sm, UINT32_MAX, "", policy};
    const struct ck_artifact *chosen;
    return ck_select(&area->collect.built.index, &request, &chosen) == CUKILN_OK;
}

/* The toolkit's SMs. A build of ready cubins opens no toolkit, and gets those that can run an older cubin. */
static ck_tiers sms_to_consider(const struct advisor *advisor)
{
    static const uint16_t later_in_their_major[] = {86, 89, 103, 121};
    ck_tiers sms = {0};
    for (size_t i = 0; i < CK_COUNT(later_in_their_major); i++)
        tier_list_add(advisor->arena, &sms, (cukiln_tier){later_in_their_major[i], 0});
    return advisor->plan->toolchain->targets.count > 0 ? advisor->plan->toolchain->targets : sms;
}

/* A list of archs, a ready cubin and an f tier each promise what the driver would do with a fatbin. */
static bool should_serve(const struct area_plan *area, uint32_t sm)
{
    const struct matrix *matrix = &area->spec->settings.matrix;
    const cukiln_tier *tier = ck_tier_choose(area->targets.tiers, sm, CK_NO_TIER_LIMIT);
    const bool is_ready = area->spec->kind == AREA_READY;
    return matrix->sms.kind != TARGETS_NATIVE && fatbin_would_serve(area, sm) &&
           (matrix->from_archs || (is_ready && matrix->sms.kind == TARGETS_DEFAULT) ||
            (tier && tier->suffix == 'f'));
}

static void advise_on_unserved_sms(struct advisor *advisor)
{
    const struct area_plan *area = advisor->area;
    const ck_tiers sms = sms_to_consider(advisor);
    ck_tiers unserved = {0};
    ck_tiers compatible = {0};
    CK_EACH (const cukiln_tier, sm, sms) {
        if (sm->suffix || !should_serve(area, sm->number) ||
            table_serves(area, sm->number, (struct ck_policy){0}))
            continue;
        tier_list_add(advisor->arena, &unserved, *sm);
        if (table_serves(area, sm->number, (struct ck_policy){.compatible_cubins = true}))
            tier_list_add(advisor->arena, &compatible, *sm);
    }
    if (unserved.count == 0)
        return;
    const char *way_out =
        area->spec->kind == AREA_READY           ? "of its files would serve: add a cubin for each, or PTX"
        : area->spec->settings.matrix.from_archs ? "of these archs would serve: add each to the archs"
                                                 : "of these targets would serve: add each to the SMs";
    struct ck_text text = ck_text(advisor->arena);
    ck_print(&text, "has nothing for SM %s, which a fatbin %s", tier_list_text(advisor->arena, unserved),
             way_out);
    if (compatible.count > 0)
        ck_print(&text, "; the loader's option compatible_cubins would serve %s",
                 tier_list_text(advisor->arena, compatible));
    warn(advisor, text.data);
}

static uint64_t tiers_using_device_runtime(const struct ck_area *area)
{
    uint64_t tiers = 0;
    CK_EACH (const struct ck_artifact, artifact, area->artifacts)
        if (artifact->needs_device_runtime)
            tiers |= ck_area_tier_bit(area, artifact->tier);
    return tiers;
}

/* A GPU newer than all takes the highest plain tier. */
static void advise_on_future_gpus(struct advisor *advisor)
{
    const struct ck_area *area = &advisor->area->collect.built.index;
    const cukiln_tier *future = NULL;
    const struct ck_artifact *ptx = NULL;
    bool lower_ships = false;
    CK_EACH (const cukiln_tier, tier, area->tiers) {
        if (tier->suffix)
            continue;
        lower_ships |= ptx && ptx->shipped;
        future = tier;
        ptx = ck_area_find_ptx(area, *tier);
    }
    if (!future && !advisor->plan->project->only_used_tiers)
        warn(advisor, "has only a and f tiers, so future GPUs get nothing from it");
    if (future && !(ptx && ptx->shipped) && lower_ships)
        warn(advisor,
             ck_format(advisor->arena,
                       "%s of tier %u, which a newer GPU picks; it does not fall back to a lower tier's",
                       ptx ? "withholds the PTX" : "has no PTX", future->number));
}

static void advise_on_device_runtime(struct advisor *advisor)
{
    const struct area_plan *area = advisor->area;
    const struct ck_area *index = &area->collect.built.index;
    const uint64_t tiers = tiers_using_device_runtime(index);
    if (tiers)
        messages_say(
            advisor->plan->messages, REMARK_NOTE,
            "area \"%s\" uses the device runtime, as a nested launch does, so its PTX of tier %s cannot "
            "load alone and is withheld: it has cubins for SM %s",
            area->spec->name, ck_tiers_text(index->tiers, tiers).text,
            tier_list_text(advisor->arena, area->targets.sms));
}

static bool check_min_driver(struct advisor *advisor)
{
    const struct area_plan *area = advisor->area;
    const uint32_t oldest = advisor->plan->project->min_driver;
    for (size_t i = 0; oldest && area->spec->kind == AREA_READY && i < area->collect.jobs.count; i++) {
        const struct artifact_job *job = area->collect.jobs.items[i];
        if (job->artifact.kind == CUKILN_KIND_CUBIN && job->artifact.min_driver > oldest)
            return ck_error("min_driver is %s, but %s needs a driver of %s", ck_version_label(oldest).text,
                            job->step.source, ck_version_label(job->artifact.min_driver).text);
    }
    CK_EACH (const struct ck_artifact, artifact, area->collect.built.index.artifacts) {
        if (!oldest || !artifact->shipped || artifact->min_driver <= oldest)
            continue;
        const char *text =
            ck_format(advisor->arena,
                      "has PTX that needs a driver of %s, but min_driver is %s, so on older drivers only its "
                      "cubins load",
                      ck_version_label(artifact->min_driver).text, ck_version_label(oldest).text);
        if (area->targets.sms.count == 0)
            return ck_error("area \"%s\" %s, and it has none", area->spec->name, text);
        warn(advisor, text);
        break;
    }
    return true;
}

static bool advise_on_areas(const struct plan *plan)
{
    struct advisor advisor = {plan, plan->arena, .warnings = json_owned(plan->arena, json_object())};
    for (size_t i = 0; i < plan->areas.count; i++) {
        advisor.area = plan->areas.items[i];
        if (!advisor.area->collect.built.index.is_fatbin) { /* which loads as the driver would load it */
            advise_on_future_gpus(&advisor);
            advise_on_device_runtime(&advisor);
            advise_on_unserved_sms(&advisor);
        }
        if (!check_min_driver(&advisor))
            return false;
    }
    print_warnings(&advisor);
    return true;
}

bool advise(const struct plan *plan)
{
    const char *name = plan->project->name;
    if (strstr(" assert complex cuda limits math memory mma signal string time ",
               ck_format(plan->arena, " %s ", name)))
        messages_say(plan->messages, REMARK_WARNING,
                     "the generated %s.h will hide the standard header of that name: rename the table", name);
    if (!advise_on_areas(plan))
        return false;
    size_t packed = 0;
    for (size_t i = 0; i < plan->areas.count; i++)
        packed += plan->areas.items[i]->collect.built.packed.size;
    const enum embedding embedding = plan->project->embedding;
    if (packed > LARGE_FOR_LINKERS && embedding != EMBED_FILE)
        messages_say(plan->messages, REMARK_WARNING,
                     "the table takes %s, and programs fail to link near 2 GB: use --embed file",
                     size_text(plan->arena, packed));
    else if (packed > LARGE_FOR_ARRAYS && embedding == EMBED_ARRAY)
        messages_say(plan->messages, REMARK_NOTE,
                     "the table takes %s, which compiles far faster with --embed incbin",
                     size_text(plan->arena, packed));
    return true;
}
