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

static bool check_file(const struct foreign_file *file, const struct requirement *requirement,
                       struct findings *findings)
{
    struct ck_arena scratch = {0};
    const foreign_answers answers = foreign_ask(&scratch, file, &requirement->gpu);
    const bool is_exempt = file_is_exempt(requirement->exemptions, file->name);
    const bool by_target = may_exempt_by_target(answers);
    bool serves = false;
    foreign_answers failing = {0};
    CK_EACH (const struct foreign_answer, answer, answers) {
        if (answer->load == LOADS_CUBIN || (answer->load == LOADS_JIT && !requirement->by_cubin))
            serves = true;
        else if (!answer->lacks_target ||
                 !(is_exempt || (by_target && targets_are_exempt(requirement->exemptions, answer->module))))
            CK_PUSH(&scratch, failing) = *answer;
    }
    static const char *const outcomes[LOADS_COUNT] = {
        [LOADS_JIT] = "gets no cubin", [LOADS_NOTHING] = "gets nothing", [LOADS_UNKNOWN] = "may get nothing"};
    const answer_groups groups = group_answers(&scratch, file, failing);
    CK_EACH (const struct answer_group, group, groups)
        finding(findings, requirement_finding_kind(requirement), "%s: %s %s from %s: %s", file->name,
                requirement->gpu.device, outcomes[group->load], group->modules, group->reason);
    ck_arena_free(&scratch);
    return serves;
}

bool foreign_check_coverage(foreign_files files, const struct requirement *requirement,
                            struct findings *findings)
{
    bool serves = false;
    CK_EACH (const struct foreign_file, file, files)
        serves |= check_file(file, requirement, findings);
    return serves;
}
