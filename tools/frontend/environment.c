#include "frontend/environment.h"

#include "report/console.h"
#include "table/target.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FOR_TOOLS "PATH LD_LIBRARY_PATH HOME"
#define FOR_LAUNCHERS "USER LOGNAME XDG_* SCCACHE_* CCACHE_* SLURM_* SRUN_* AWS_*"
#define WOULD_CHANGE_OUTPUT                                                                              \
    "NVCC_PREPEND_FLAGS NVCC_APPEND_FLAGS PTXAS_FLAGS OCG_FLAGS CUDAFE_FLAGS NVVM_FLAGS INCLUDES CPATH " \
    "CPLUS_INCLUDE_PATH SOURCE_DATE_EPOCH"

static bool matches(struct ck_arena *arena, const char *patterns, const char *name)
{
    for (struct ck_span pattern; ck_list_next(&patterns, &pattern);)
        if (fnmatch(ck_copy(arena, pattern.text, pattern.length), name, 0) == 0)
            return true;
    return false;
}

ck_strings tool_environment(struct ck_arena *arena, const char *asked_for, bool for_launcher,
                            ck_strings *kept)
{
    const char *allowed = for_launcher ? FOR_TOOLS " " FOR_LAUNCHERS : FOR_TOOLS;
    ck_strings environment = {0};
    for (char **entry = environ; *entry; entry++) {
        const char *name = ck_copy(arena, *entry, strcspn(*entry, "="));
        if (matches(arena, "PWD TMPDIR LC_ALL", name))
            continue;
        if (matches(arena, asked_for, name)) {
            ck_strings_add(arena, kept, *entry);
        } else if (matches(arena, allowed, name)) {
            ck_strings_add(arena, &environment, *entry);
        } else if (matches(arena, WOULD_CHANGE_OUTPUT, name) && strlen(*entry) > strlen(name) + 1) {
            remark(REMARK_NOTE,
                   "%s is set, and is not passed to the compilers, whose output it would change unrecorded",
                   name);
        }
    }
    ck_strings_sort(kept);
    ck_strings_extend(arena, &environment, *kept);

    ck_strings_add(arena, &environment,
                   "PWD=/proc/self/cwd"); /* what line information gets for the checkout */
    ck_strings_add(arena, &environment, "LC_ALL=C");
    if (!environment_get(*kept, "SOURCE_DATE_EPOCH"))
        ck_strings_add(arena, &environment, "SOURCE_DATE_EPOCH=0");
    return environment;
}

/* The count if there is none. */
static size_t find_entry(ck_strings environment, const char *name)
{
    const size_t length = strcspn(name, "=");
    size_t i = 0;
    while (i < environment.count &&
           (strncmp(environment.items[i], name, length) != 0 || environment.items[i][length] != '='))
        i++;
    return i;
}

const char *environment_get(ck_strings environment, const char *name)
{
    const size_t i = find_entry(environment, name);
    return i < environment.count ? environment.items[i] + strlen(name) + 1 : NULL;
}

void environment_set(struct ck_arena *arena, ck_strings *environment, const char *entry)
{
    const size_t i = find_entry(*environment, entry);
    if (i < environment->count)
        environment->items[i] = entry;
    else
        ck_strings_add(arena, environment, entry);
}
