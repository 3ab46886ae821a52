#include "pipeline/advise.h"

#include "support/file.h"
#include "support/path.h"
#include "table/select.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define ARCH_MACRO "__CUDA_ARCH__"

enum {
    LARGE_FOR_ARRAYS = 32 << 20,
    LARGE_FOR_LINKERS = 1536 << 20
};

struct arch_test {
    char relation[3];
    unsigned long value;
};

static bool read_arch_test(const char *text, struct arch_test *test)
{
    text += strspn(text, " \t)");
    const size_t length = strspn(text, "<>=!");
    if (length == 0 || length > 2 || (length == 2 && text[1] != '='))
        return false;
    *test =
        (struct arch_test){{text[0], (char)(length == 2 ? text[1] : '\0')}, strtoul(text + length, NULL, 10)};
    return test->value > 0;
}

static bool holds(const struct arch_test *test, uint32_t target)
{
    const unsigned long arch = target * 10UL;
    if (test->relation[0] == '!')
        return arch != test->value;
    return strchr(test->relation, arch < test->value ? '<' : arch > test->value ? '>' : '=') != NULL;
}

/* The first SM for which the test comes out differently in the tier that it runs, or NULL. */
static const cukiln_tier *misled_sm(const struct area_plan *area, const struct arch_test *test,
                                    cukiln_tier *runs)
{
    CK_EACH (const cukiln_tier, sm, area->targets.sms) {
        *runs = *ck_tier_choose(area->targets.tiers, sm->number, CK_NO_TIER_LIMIT);
        const bool exact_test = test->relation[0] == '=' || test->relation[0] == '!';
        if (holds(test, sm->number) != holds(test, runs->number) &&
            (!exact_test || sm->number * 10UL == test->value))
            return sm;
    }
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
    ck_strings files_with_launches;

    const struct area_plan *area; /* the one being looked at, and what was found in it */
    ck_strings tests_seen;
    bool launch_seen;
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

static bool is_word_character(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

/* Turns comments and literals into spaces, and keeps every line's number. */
static void blank_non_code(char *text)
{
    for (char *at = text; *at;) {
        const char *end = ck_skip_comment(at);
        if (end == at)
            end = ck_skip_literal(text, at);
        if (end == at)
            at++;
        for (; at < end; at++)
            *at = *at == '\n' ? '\n' : ' ';
    }
}

/* How many conditionals deep the next line is inside an #if 0, given the same for this line. */
static size_t disabled_depth_after(const char *line, size_t depth)
{
    line += strspn(line, " \t");
    if (*line != '#')
        return depth;
    const char *directive = line + 1 + strspn(line + 1, " \t");
    if (depth == 0) {
        if (!ck_starts_with(directive, "if"))
            return 0;
        const char *condition = directive + 2 + strspn(directive + 2, " \t");
        return *condition == '0' && condition[1 + strspn(condition + 1, " \t\r")] == '\0' ? 1 : 0;
    }
    if (ck_starts_with(directive, "if"))
        return depth + 1;
    if (ck_starts_with(directive, "endif") || (depth == 1 && ck_starts_with(directive, "el")))
        return depth - 1;
    return depth;
}

static void advise_on_launch(struct advisor *advisor, const char *path, size_t number, const char *line)
{
    const char *opening = strstr(line, "<<<");
    if (advisor->launch_seen || !opening || !strstr(opening, ">>>") || strstr(line, "operator<<<"))
        return;
    advisor->launch_seen = true;
    if (ck_strings_have(advisor->files_with_launches, path))
        return;
    ck_strings_add(advisor->arena, &advisor->files_with_launches, path);
    messages_say(advisor->plan->messages, REMARK_NOTE,
                 "%s:%zu: host code such as this <<<>>> launch is not kept; call its typed function", path,
                 number);
}

static void advise_on_arch_tests(struct advisor *advisor, const char *path, size_t number, const char *line)
{
    for (const char *at = line; (at = strstr(at, ARCH_MACRO)); at++) {
        struct arch_test test;
        if ((at > line && is_word_character(at[-1])) || !read_arch_test(at + strlen(ARCH_MACRO), &test))
            continue;
        cukiln_tier runs;
        const cukiln_tier *sm = misled_sm(advisor->area, &test, &runs);
        const char *words = ck_format(advisor->arena, ARCH_MACRO " %s %lu", test.relation, test.value);
        if (!sm || ck_strings_have(advisor->tests_seen, words))
            continue;
        ck_strings_add(advisor->arena, &advisor->tests_seen, words);
        const char *text =
            ck_format(advisor->arena,
                      "%s:%zu: SM %u will %s the code under %s, since it runs tier %s, where " ARCH_MACRO
                      " is %u0: add %u to the tiers of ",
                      path, number, sm->number, holds(&test, sm->number) ? "not see" : "see", words,
                      ck_tier_label(runs).text, runs.number, sm->number);
        warn(advisor, text, "");
    }
}

static void advise_on_file(struct advisor *advisor, const char *path)
{
    struct ck_arena scratch = {0};
    struct ck_bytes text;
    char *rest = ck_read_file(&scratch, path, SIZE_MAX, &text) ? (char *)text.data : NULL;
    if (rest)
        blank_non_code(rest);
    size_t disabled_depth = 0;
    for (size_t number = 1; rest; number++) {
        const char *line = strsep(&rest, "\n");
        disabled_depth = disabled_depth_after(line, disabled_depth);
        if (disabled_depth > 0)
            continue;
        advise_on_launch(advisor, path, number, line);
        advise_on_arch_tests(advisor, path, number, line);
    }
    ck_arena_free(&scratch);
}

static bool is_source(const struct area_spec *area, const char *path)
{
    CK_EACH (const struct source, source, area->sources)
        if (strcmp(source->path, path) == 0)
            return true;
    return false;
}

/* Only the project's own files are read, not those of libraries elsewhere. */
static void advise_on_sources(struct advisor *advisor)
{
    const struct area_plan *area = advisor->area;
    CK_EACH (const struct ck_input, input, area->collect.built.inputs) {
        const bool is_own = input->path[0] != '/' || is_source(area->spec, input->path);
        if (is_own && !ck_input_is_absent(input) && area_is_cuda(area->spec))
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

static void advise_on_archs(struct advisor *advisor)
{
    const struct area_plan *area = advisor->area;
    const struct matrix *matrix = &area->spec->settings.matrix;
    if (!matrix->from_archs || area->spec->kind == AREA_READY || matrix->sms.kind == TARGETS_NATIVE)
        return;
    ck_tiers unserved = {0};
    ck_tiers compatible = {0};
    CK_EACH (const cukiln_tier, sm, advisor->plan->toolchain->targets) {
        if (sm->suffix || !fatbin_would_serve(area, sm->number) ||
            table_serves(area, sm->number, (struct ck_policy){0}))
            continue;
        tier_list_add(advisor->arena, &unserved, *sm);
        if (table_serves(area, sm->number, (struct ck_policy){.compatible_cubins = true}))
            tier_list_add(advisor->arena, &compatible, *sm);
    }
    if (unserved.count == 0)
        return;
    struct ck_text text = ck_text(advisor->arena);
    ck_print(&text,
             " has nothing for SM %s, which a fatbin of these archs would serve: add each to the archs",
             tier_list_text(advisor->arena, unserved));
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

static void advise_on_withheld_ptx(struct advisor *advisor)
{
    const struct area_plan *area = advisor->area;
    bool leaks = false;
    for (size_t i = 0; i < area->collect.jobs.count; i++) {
        const struct artifact_job *job = area->collect.jobs.items[i];
        leaks |= !job->only_to_check && job->cubin_facts.holds_ptx &&
                 !ships_ptx(area->spec, area->targets.tiers, job->artifact.tier);
    }
    if (leaks)
        warn(advisor, "", " withholds PTX, but -lineinfo or -G has put that text inside its cubins");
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

static void advise_on_jit(struct advisor *advisor)
{
    const ck_strings lost = advisor->area->collect.lost_options;
    if (lost.count > 0)
        warn(advisor,
             ck_format(advisor->arena, "JIT cannot be given the ptxas flag %s, so the PTX of ",
                       ck_strings_join(advisor->arena, lost, " or ")),
             " may give other code than its cubins have: give such options plainly, or withhold the PTX");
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
        advisor.tests_seen.count = 0;
        /* A launch in such an area may be a kernel's, which is kept. */
        advisor.launch_seen = tiers_using_device_runtime(&advisor.area->collect.built.index) != 0;
        advise_on_sources(&advisor);
        advise_on_future_gpus(&advisor);
        advise_on_withheld_ptx(&advisor);
        advise_on_jit(&advisor);
        advise_on_archs(&advisor);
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
