#include "pipeline/advise.h"

#include "support/file.h"
#include "support/path.h"
#include "syntax/source.h"
#include "table/select.h"

#include <stdlib.h>
#include <string.h>

#define ARCH_MACRO "__CUDA_ARCH__"

enum {
    LARGE_FOR_ARRAYS = 32 << 20,
    LARGE_FOR_LINKERS = 1536 << 20
};

/* A comparison of __CUDA_ARCH__ with a number, such as ">=" and 890. */
struct arch_test {
    char relation[3];
    unsigned long value;
};

/* `text` follows the macro's name. */
static bool read_arch_test(const char *text, struct arch_test *test)
{
    text += strspn(text, CK_BLANKS ")");
    const size_t length = strspn(text, "<>=!");
    if (length == 0 || length > 2 || (length == 2 && text[1] != '='))
        return false;
    const char *number = text + length + strspn(text + length, CK_BLANKS "(");
    *test = (struct arch_test){{text[0], (char)(length == 2 ? text[1] : '\0')}, strtoul(number, NULL, 10)};
    return test->value > 0;
}

static bool holds(const struct arch_test *test, uint32_t target)
{
    const unsigned long arch = target * 10UL;
    if (test->relation[0] == '!')
        return arch != test->value;
    return strchr(test->relation, arch < test->value ? '<' : arch > test->value ? '>' : '=') != NULL;
}

static cukiln_tier tier_of(const struct area_plan *area, cukiln_tier sm)
{
    return *ck_tier_choose(area->targets.tiers, sm.number, CK_NO_TIER_LIMIT);
}

/* The first SM for which the test comes out differently in the tier that it runs, or NULL. */
static const cukiln_tier *misled_sm(const struct area_plan *area, const struct arch_test *test)
{
    const bool exact_test = test->relation[0] == '=' || test->relation[0] == '!';
    CK_EACH (const cukiln_tier, sm, area->targets.sms)
        if (holds(test, sm->number) != holds(test, tier_of(area, *sm).number) &&
            (!exact_test || sm->number * 10UL == test->value))
            return sm;
    return NULL;
}

/* One warning, however many areas it holds for. Its text is `before`, the first area's name and `after`. */
struct warning {
    const char *before;
    const char *after;
    ck_strings areas;
};

struct advisor {
    const struct plan *plan;
    struct ck_arena *arena;
    CK_LIST(struct warning) warnings;

    const struct area_plan *area; /* the one being looked at, and what was found in it */
    ck_strings tests_seen;
};

static void warn(struct advisor *advisor, const char *before, const char *after)
{
    struct warning *same = NULL;
    CK_EACH (struct warning, warning, advisor->warnings)
        if (strcmp(warning->before, before) == 0 && strcmp(warning->after, after) == 0)
            same = warning;
    if (!same) {
        same = &CK_PUSH(advisor->arena, advisor->warnings);
        *same = (struct warning){.before = before, .after = after};
    }
    ck_strings_add(advisor->arena, &same->areas, advisor->area->spec->name);
}

static void print_warnings(const struct advisor *advisor)
{
    CK_EACH (const struct warning, warning, advisor->warnings) {
        const ck_strings others = {.items = warning->areas.items + 1, .count = warning->areas.count - 1};
        const char *likewise = "";
        if (others.count > 0)
            likewise = ck_format(advisor->arena, " (likewise for \"%s\")",
                                 ck_strings_join(advisor->arena, others, "\", \""));
        messages_say(advisor->plan->messages, REMARK_WARNING, "%sarea \"%s\"%s%s", warning->before,
                     warning->areas.items[0], warning->after, likewise);
    }
}

static size_t line_number(const char *text, const char *at)
{
    size_t number = 1;
    for (; text < at; text++)
        number += *text == '\n';
    return number;
}

static void advise_on_arch_test(struct advisor *advisor, const char *path,
                                const struct ck_source_lexer *lexer)
{
    struct arch_test test;
    if (!read_arch_test(lexer->token.text + lexer->token.length, &test))
        return;
    const cukiln_tier *sm = misled_sm(advisor->area, &test);
    const char *words = ck_format(advisor->arena, ARCH_MACRO " %s %lu", test.relation, test.value);
    if (!sm || ck_strings_have(advisor->tests_seen, words))
        return;
    ck_strings_add(advisor->arena, &advisor->tests_seen, words);
    const cukiln_tier tier = tier_of(advisor->area, *sm);
    warn(advisor,
         ck_format(advisor->arena,
                   "%s:%zu: SM %u will %s the code under %s, since it runs tier %s, where " ARCH_MACRO
                   " is %u0: add %u to the tiers of ",
                   path, line_number(lexer->text, lexer->token.text), sm->number,
                   holds(&test, sm->number) ? "not see" : "see", words, ck_tier_label(tier).text, tier.number,
                   sm->number),
         "");
}

/* How many conditionals deep the text is inside an #if 0 after this directive, given the same before it. */
static size_t disabled_depth_after(const char *directive, size_t depth)
{
    directive += strspn(directive, CK_BLANKS);
    if (ck_starts_with(directive, "if")) {
        const char *condition = directive + 2 + strspn(directive + 2, CK_BLANKS);
        const bool is_zero =
            *condition == '0' && strchr("\r\n/", condition[1 + strspn(condition + 1, CK_BLANKS)]);
        return depth > 0 || is_zero ? depth + 1 : 0;
    }
    const bool ends = ck_starts_with(directive, "endif") || (depth == 1 && ck_starts_with(directive, "el"));
    return depth > 0 && ends ? depth - 1 : depth;
}

static void advise_on_file(struct advisor *advisor, const char *path)
{
    struct ck_arena scratch = {0};
    struct ck_bytes text;
    const char *source = ck_read_file(&scratch, path, SIZE_MAX, &text) ? text.data : "";
    size_t disabled_depth = 0;
    for (struct ck_source_lexer lexer = ck_source_lexer(source); lexer.token.length;
         ck_source_advance(&lexer))
        if (ck_span_is(lexer.token, "#"))
            disabled_depth = disabled_depth_after(lexer.token.text + 1, disabled_depth);
        else if (disabled_depth == 0 && ck_span_is(lexer.token, ARCH_MACRO))
            advise_on_arch_test(advisor, path, &lexer);
    ck_arena_free(&scratch);
}

static bool is_source(const struct area_spec *area, const char *path)
{
    CK_EACH (const struct source, source, area->sources)
        if (strcmp(source->path, path) == 0)
            return true;
    return false;
}

/* Where the user has chosen to share a tier, this points out the plainest signs that the choice loses code.
 * Only a compile for each SM could tell for sure, and that is the cost that sharing is meant to save. */
static void advise_on_shared_tiers(struct advisor *advisor)
{
    const struct area_plan *area = advisor->area;
    bool shares = false;
    CK_EACH (const cukiln_tier, sm, area->targets.sms)
        shares |= area_is_cuda(area->spec) && tier_of(area, *sm).number != sm->number;
    advisor->tests_seen.count = 0;
    CK_EACH (const struct ck_input, input, area->collect.built.inputs) {
        const bool is_own = input->path[0] != '/' || is_source(area->spec, input->path);
        if (shares && is_own && !ck_input_is_absent(input))
            advise_on_file(advisor, ck_path_join(advisor->arena, advisor->plan->project->root, input->path));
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
    ck_print(&text, " has nothing for SM %s, which a fatbin %s", tier_list_text(advisor->arena, unserved),
             way_out);
    if (compatible.count > 0)
        ck_print(&text, "; the loader's option compatible_cubins would serve %s",
                 tier_list_text(advisor->arena, compatible));
    warn(advisor, "", text.data);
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
        warn(advisor, "", " has only a and f tiers, so future GPUs get nothing from it");
    if (future && !(ptx && ptx->shipped) && lower_ships)
        warn(advisor, "",
             ck_format(advisor->arena,
                       " %s of tier %u, which a newer GPU picks; it does not fall back to a lower tier's",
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
        const char *before =
            ck_format(advisor->arena, "min_driver is %s, but the PTX of ", ck_version_label(oldest).text);
        const char *after =
            ck_format(advisor->arena, " needs a driver of %s, so on older ones only its cubins load",
                      ck_version_label(artifact->min_driver).text);
        if (area->targets.sms.count == 0)
            return ck_error("%sarea \"%s\"%s, and it has none", before, area->spec->name, after);
        warn(advisor, before, after);
        break;
    }
    return true;
}

static bool advise_on_areas(const struct plan *plan)
{
    struct advisor advisor = {.arena = plan->arena, .plan = plan};
    for (size_t i = 0; i < plan->areas.count; i++) {
        advisor.area = plan->areas.items[i];
        if (!advisor.area->collect.built.index.is_fatbin) { /* which loads as the driver would load it */
            advise_on_shared_tiers(&advisor);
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
