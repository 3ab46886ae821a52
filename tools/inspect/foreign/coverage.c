#include "inspect/foreign/coverage.h"

#include "inspect/foreign/answers.h"
#include "support/path.h"

#include <fnmatch.h>
#include <string.h>

const char *requirement_finding_kind(const struct requirement *requirement)
{
    return requirement->by_cubin ? "no-cubin" : "unserved";
}

bool file_is_exempt(ck_strings exemptions, const char *name)
{
    for (size_t i = 0; i < exemptions.count; i++)
        if (fnmatch(exemptions.items[i], name, 0) == 0 ||
            fnmatch(exemptions.items[i], ck_path_name(name), 0) == 0)
            return true;
    return false;
}

/* An exemption is a pattern, or several that are joined by plus signs. */
static bool names_target(const char *exemption, const char *target)
{
    struct ck_label copy = ck_label("%s", exemption);
    char *rest = copy.text;
    for (const char *pattern; (pattern = strsep(&rest, "+"));)
        if (fnmatch(pattern, target, 0) == 0)
            return true;
    return false;
}

bool foreign_exemption_applies(foreign_files files, const char *exemption)
{
    struct ck_arena scratch = {0};
    const ck_strings targets = foreign_targets(&scratch, files);
    bool applies = false;
    for (size_t i = 0; i < targets.count; i++)
        applies |= names_target(exemption, targets.items[i]);
    CK_EACH (const struct foreign_file, file, files)
        applies |= file_is_exempt(CK_STRINGS(exemption), file->name);
    ck_arena_free(&scratch);
    return applies;
}

static bool names_every_target(ck_strings exemptions, const struct foreign_module *module)
{
    CK_EACH (const struct foreign_entry, entry, module->entries) {
        bool is_named = false;
        for (size_t i = 0; i < exemptions.count; i++)
            is_named |= names_target(exemptions.items[i], foreign_target(entry).text);
        if (!is_named)
            return false;
    }
    return module->entries.count > 0;
}

/* Whether it is for one SM, or has only `a` and `f` targets. */
static bool is_specialized(const struct foreign_module *module)
{
    bool has_one_sm = true;
    bool all_are_specific = true;
    CK_EACH (const struct foreign_entry, entry, module->entries) {
        has_one_sm &= entry->header.target.number == module->entries.items[0].header.target.number;
        all_are_specific &= entry->header.target.suffix != 0;
    }
    return has_one_sm || all_are_specific;
}

/* The patterns for a library's specialized modules would, between them, match its general ones too. So a
 * general module needs one exemption that names all its targets. */
static bool targets_are_exempt(ck_strings exemptions, const struct foreign_module *module)
{
    if (is_specialized(module))
        return names_every_target(exemptions, module);
    for (size_t i = 0; i < exemptions.count; i++)
        if (names_every_target(CK_STRINGS(exemptions.items[i]), module))
            return true;
    return false;
}

static bool is_for_one_sm(foreign_answers answers)
{
    uint32_t sm = 0;
    CK_EACH (const struct foreign_answer, answer, answers) {
        CK_EACH (const struct foreign_entry, entry, answer->module->entries) {
            if (sm && entry->header.target.number != sm)
                return false;
            sm = entry->header.target.number;
        }
    }
    return true;
}

/* A file that is made for several GPUs, and has nothing at all for this one, is exempt only by its name. */
static bool may_exempt_by_target(foreign_answers answers)
{
    CK_EACH (const struct foreign_answer, answer, answers)
        if (!answer->lacks_target)
            return true;
    return is_for_one_sm(answers);
}

/* A pattern for this one name. The option's list is split at commas and spaces, and a shell may see it too.
 */
static const char *name_pattern(struct ck_arena *arena, const char *name)
{
    char *pattern = ck_format(arena, "%s", name);
    for (char *at = pattern; *(at += strcspn(at, ",; '*[\\"));)
        *at = '?';
    return pattern;
}

/* Adds the narrowest exemptions that let this module give the GPU nothing. */
static void add_exemptions(struct ck_arena *arena, const struct foreign_file *file,
                           const struct foreign_module *module, bool by_target, ck_strings *exemptions)
{
    const ck_strings targets = foreign_module_targets(arena, module);
    const char *joined = ck_strings_join(arena, targets, "+");
    if (!by_target || targets.count == 0 || strlen(joined) >= sizeof(struct ck_label))
        ck_strings_add(arena, exemptions, name_pattern(arena, file->name));
    else if (is_specialized(module))
        ck_strings_extend(arena, exemptions, targets);
    else
        ck_strings_add(arena, exemptions, joined);
}

static void check_file(const struct foreign_file *file, const struct requirement *requirement,
                       struct answer_groups *failing, struct coverage *coverage)
{
    struct ck_arena scratch = {0};
    const foreign_answers answers = foreign_ask(&scratch, file, &requirement->gpu);
    const bool is_exempt = file_is_exempt(requirement->exemptions, file->name);
    const bool by_target = may_exempt_by_target(answers);
    CK_EACH (const struct foreign_answer, answer, answers) {
        if (answer->load == LOADS_CUBIN || (answer->load == LOADS_JIT && !requirement->by_cubin)) {
            coverage->is_served = true;
        } else if (!answer->lacks_target) {
            answer_groups_add(failing, file, answer);
        } else if (!is_exempt &&
                   !(by_target && targets_are_exempt(requirement->exemptions, answer->module))) {
            answer_groups_add(failing, file, answer);
            add_exemptions(failing->arena, file, answer->module, by_target, &coverage->exemptions);
        }
    }
    ck_arena_free(&scratch);
}

static void report_groups(struct answer_groups *groups, const struct requirement *requirement,
                          struct findings *findings)
{
    static const char *const outcomes[LOADS_COUNT] = {
        [LOADS_JIT] = "gets no cubin", [LOADS_NOTHING] = "gets nothing", [LOADS_UNKNOWN] = "may get nothing"};
    struct ck_arena *arena = findings->arena;
    answer_groups_sort(groups);
    CK_EACH (const struct answer_group, group, groups->list) {
        const char *file = group->files == 1 ? group->last_file->name : NULL;
        finding(findings, requirement_finding_kind(requirement), "%s%s%s %s from %s, built for %s: %s",
                file ? file : "", file ? ": " : "", requirement->gpu.device, outcomes[group->load],
                answer_group_text(arena, group),
                group->targets.count ? ck_strings_join(arena, group->targets, " ") : "no target",
                group->reason);
        finding_details(findings, json_pack("{s:s*, s:i, s:o, s:I}", "file", file, "sm",
                                            (int)requirement->gpu.sm, "targets", json_strings(group->targets),
                                            "modules", (json_int_t)group->modules));
    }
    *groups = (struct answer_groups){.arena = groups->arena};
}

void foreign_check_coverage(foreign_files files, const struct requirement *requirement, struct report *report,
                            struct coverage *coverage)
{
    const bool by_file = files.count <= FEW_FILES || !report->is_brief || report->as_json;
    struct answer_groups failing = {.arena = report->arena};
    CK_EACH (const struct foreign_file, file, files) {
        check_file(file, requirement, &failing, coverage);
        if (by_file)
            report_groups(&failing, requirement, &report->findings);
    }
    report_groups(&failing, requirement, &report->findings);
}
