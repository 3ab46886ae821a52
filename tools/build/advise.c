#include "build/build.h"

#include "base/file.h"
#include "base/path.h"
#include "command/console.h"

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
    if (length == 0 || length > 2)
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
    CK_EACH (const cukiln_tier, sm, area->sms) {
        *runs = *best_tier(area->tiers, *sm);
        const bool exact_test = test->relation[0] == '=' || test->relation[0] == '!';
        if (holds(test, sm->number) != holds(test, runs->number) &&
            (!exact_test || sm->number * 10UL == test->value))
            return sm;
    }
    return NULL;
}

struct advisor {
    struct ck_arena arena;
    const struct area_plan *area;
    ck_strings tests_seen;
    bool launch_seen;
};

static void advise_on_line(struct advisor *advisor, const char *path, size_t number, const char *line)
{
    const char *name = advisor->area->spec->name;
    if (!advisor->launch_seen && strstr(line, "<<<") && strstr(line, ">>>")) {
        advisor->launch_seen = true;
        remark(REMARK_NOTE,
               "%s:%zu: host code such as this <<<>>> launch is not kept; launch with CUKILN_LAUNCH", path,
               number);
    }
    for (const char *at = line; (at = strstr(at, ARCH_MACRO));) {
        at += strlen(ARCH_MACRO);
        struct arch_test test;
        cukiln_tier runs;
        const cukiln_tier *sm = read_arch_test(at, &test) ? misled_sm(advisor->area, &test, &runs) : NULL;
        const char *words =
            sm ? ck_format(&advisor->arena, ARCH_MACRO " %s %lu", test.relation, test.value) : NULL;
        if (!words || ck_strings_have(advisor->tests_seen, words))
            continue;
        ck_strings_add(&advisor->arena, &advisor->tests_seen, words);
        remark(REMARK_WARNING,
               "%s:%zu: SM %u will %s the code under %s, since it runs tier %s, where " ARCH_MACRO
               " is %u0: add %u to the tiers of area \"%s\"",
               path, number, sm->number, holds(&test, sm->number) ? "not see" : "see", words,
               ck_tier_label(runs).text, runs.number, sm->number, name);
    }
}

/* Only the project's own files are read, not those of libraries elsewhere. */
static void advise_on_sources(const struct area_plan *area)
{
    struct advisor advisor = {.area = area};
    CK_EACH (const struct ck_input, input, area->inputs) {
        struct ck_bytes text;
        if (area_is_ptx(area->spec) ||
            (input->path[0] == '/' && strcmp(input->path, area->spec->source) != 0))
            continue;
        const char *path = ck_path_join(&advisor.arena, area->build->project->root, input->path);
        if (!ck_read_file(&advisor.arena, path, SIZE_MAX, &text))
            continue;
        char *rest = (char *)text.data;
        for (size_t number = 1; rest; number++) {
            char *line = strsep(&rest, "\n");
            char *comment = strstr(line, "//");
            if (comment)
                *comment = '\0';
            advise_on_line(&advisor, path, number, line);
        }
    }
    ck_arena_free(&advisor.arena);
}

static void advise_on_tiers(const struct area_plan *area)
{
    const struct ck_artifact *future = NULL; /* the PTX that a GPU newer than all would pick */
    bool lower_ships = false;
    bool leaks = false;
    for (size_t i = 0; i < area->jobs.count; i++) {
        const struct artifact_job *job = area->jobs.items[i];
        if (!job->ptx && !job->artifact.tier.suffix) {
            lower_ships |= future && future->shipped;
            future = &job->artifact;
        }
        leaks |= job->ptx && !job->only_to_check && !job->ptx->artifact.shipped && job->cubin_facts.holds_ptx;
    }
    const char *name = area->spec->name;
    if (!future && !area->build->project->only_used_tiers)
        remark(REMARK_WARNING, "area \"%s\" has only a and f tiers, so future GPUs get nothing from it",
               name);
    if (future && !future->shipped && lower_ships)
        remark(REMARK_WARNING,
               "area \"%s\" withholds the PTX of tier %u, which a newer GPU picks; it does not fall back to "
               "a lower tier's",
               name, future->tier.number);
    if (leaks)
        remark(REMARK_WARNING,
               "area \"%s\" withholds PTX, but -lineinfo or -G has put that text inside its cubins", name);
}

/* A first kernel often lacks its extern "C", and the C compiler's complaint would not say so. */
static void advise_on_names(const struct build *build)
{
    const struct ck_kernel *example = NULL;
    for (size_t i = 0; i < build->areas.count; i++) {
        CK_EACH (const struct ck_kernel, kernel, build->areas.items[i]->index.kernels) {
            if (!ck_starts_with(kernel->name, "_Z"))
                return;
            example = kernel;
        }
    }
    if (example)
        remark(REMARK_NOTE,
               "%s.h names no kernel, since all have C++ linkage, such as %s: add extern \"C\" or use "
               "\"instantiate\", unless you look them up by name",
               build->project->name, ck_kernel_title(example));
}

static bool check_min_driver(const struct area_plan *area)
{
    const uint32_t oldest = area->build->project->min_driver;
    CK_EACH (const struct ck_artifact, artifact, area->index.artifacts) {
        if (!oldest || !artifact->shipped || artifact->min_driver <= oldest)
            continue;
        ck_error("min_driver is %s, but the PTX of area \"%s\" needs a driver of %s, so on older ones only "
                 "its cubins load",
                 ck_version_label(oldest).text, area->spec->name,
                 ck_version_label(artifact->min_driver).text);
        if (area->sms.count == 0)
            return ck_error("%s, and it has none", cukiln_error_message());
        remark(REMARK_WARNING, "%s", cukiln_error_message());
        break;
    }
    return true;
}

bool advise(const struct build *build)
{
    const char *name = build->project->name;
    if (strstr(" assert complex cuda limits math memory mma signal string time ",
               ck_format(build->arena, " %s ", name)))
        remark(REMARK_WARNING,
               "the generated %s.h will hide the standard header of that name: rename the table", name);
    advise_on_names(build);
    size_t packed = 0;
    for (size_t i = 0; i < build->areas.count; i++) {
        const struct area_plan *area = build->areas.items[i];
        packed += area->packed.size;
        advise_on_sources(area);
        advise_on_tiers(area);
        if (!check_min_driver(area))
            return false;
    }
    const enum embedding embedding = build->project->embedding;
    if (packed > LARGE_FOR_LINKERS && embedding != EMBED_FILE)
        remark(REMARK_WARNING, "the table takes %s, and programs fail to link near 2 GB: use --embed file",
               size_text(build->arena, packed));
    else if (packed > LARGE_FOR_ARRAYS && embedding == EMBED_ARRAY)
        remark(REMARK_NOTE, "the table takes %s, which compiles far faster with --embed incbin",
               size_text(build->arena, packed));
    return true;
}
