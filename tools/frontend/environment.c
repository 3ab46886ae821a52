#include "frontend/environment.h"

#include "project/nvcc_environment.h"
#include "table/target.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FOR_TOOLS "PATH LD_LIBRARY_PATH HOME SOURCE_DATE_EPOCH"
#define NEVER_PASSED "_ PWD TMPDIR LC_ALL " PREPEND_VARIABLE " " APPEND_VARIABLE
#define FOR_LAUNCHERS "USER LOGNAME XDG_* SCCACHE_* CCACHE_* SLURM_* SRUN_* AWS_*"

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
    *kept = nvcc_environment(arena);
    for (char **entry = environ; *entry; entry++) {
        const char *name = ck_copy(arena, *entry, strcspn(*entry, "="));
        if (matches(arena, NEVER_PASSED, name) || environment_get(*kept, name))
            continue;
        if (matches(arena, asked_for, name))
            ck_strings_add(arena, kept, *entry);
        else if (matches(arena, allowed, name))
            ck_strings_add(arena, &environment, *entry);
    }
    ck_strings_sort(kept);
    ck_strings_extend(arena, &environment, *kept);

    /* Line information names the user's files below this folder, in place of the checkout's own path. */
    ck_strings_add(arena, &environment, "PWD=/proc/self/cwd");
    ck_strings_add(arena, &environment, "LC_ALL=C");
    const char *epoch = environment_get(environment, "SOURCE_DATE_EPOCH");
    if (!epoch || !*epoch)
        environment_set(arena, &environment, "SOURCE_DATE_EPOCH=0");
    return environment;
}

static bool has_word(const char *text, const char *word)
{
    for (const char *at = text; *word && (at = strstr(at, word)); at++)
        if ((at == text || !strchr(CK_NAME_CHARACTERS, at[-1])) &&
            strspn(at, CK_NAME_CHARACTERS) == strlen(word))
            return true;
    return false;
}

ck_strings variables_named_in(struct ck_arena *arena, const char *script, ck_strings environment)
{
    ck_strings named = {0};
    for (char **entry = environ; *entry; entry++) {
        const char *name = ck_copy(arena, *entry, strcspn(*entry, "="));
        if (has_word(script, name) && !matches(arena, NEVER_PASSED, name) &&
            !environment_get(environment, name))
            ck_strings_add(arena, &named, *entry);
    }
    ck_strings_sort(&named);
    return named;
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
