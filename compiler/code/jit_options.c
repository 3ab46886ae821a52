#include "code/jit_options.h"

#include <string.h>

#define FORWARDING "-Xptxas --ptxas-options"
#define DEBUG_FLAGS "-G --device-debug"
#define OPTIMISED_DEBUG_FLAGS "-dopt --dopt"

/* A compiler's flag, and what ptxas is told for it. A final * stands for the flag's value. */
static const char *const counterparts[][2] = {
    {DEBUG_FLAGS, "-g --dont-merge-basicblocks --return-at-end"},
    {OPTIMISED_DEBUG_FLAGS, ""},
    {"-lineinfo --generate-line-info", "--generate-line-info"},
    {"-w --disable-warnings", "-w"},
    {"-Werror --Werror --warning-as-error", "--warning-as-error"},
    {"-fmad --fmad", "--fmad *"},
    {"-maxrregcount --maxrregcount", "-maxrregcount=*"},
    {"-Ofc --Ofast-compile", "--Ofast-compile=*"},
    {"-split-compile --split-compile", "--split-compile=*"},
    {"-device-stack-protector --device-stack-protector", "--device-stack-protector=*"},
};

/* The value of the last flag that has one of these names; "" if it has none, and NULL if there is no such
 * flag. If `all` is not NULL, it receives the items of every such flag's value. */
static const char *find_flag(struct ck_arena *arena, ck_strings flags, const char *names, ck_strings *all)
{
    const char *value = NULL;
    for (size_t i = 0; i < flags.count; i++) {
        const char *flag = flags.items[i];
        const size_t length = strcspn(flag, "= "); /* NVRTC also takes a name and its value in one word */
        if (!ck_flag_is(ck_copy(arena, flag, length), names))
            continue;
        value = flag[length] ? flag + length + 1 : i + 1 < flags.count ? flags.items[i + 1] : "";
        struct ck_span item;
        for (const char *rest = value; all && ck_list_next(&rest, &item);)
            ck_strings_add(arena, all, ck_copy(arena, item.text, item.length));
    }
    return value;
}

static ck_strings names_not_for_ptxas(struct ck_arena *arena, ck_strings flags)
{
    ck_strings names = {0};
    for (size_t i = 0; i < flags.count; i++) {
        const char *name = ck_copy(arena, flags.items[i], strcspn(flags.items[i], "= "));
        bool reaches_ptxas = ck_flag_is(name, FORWARDING);
        for (size_t j = 0; j < CK_COUNT(counterparts); j++)
            reaches_ptxas |= ck_flag_is(name, counterparts[j][0]);
        if (name[0] == '-' && !reaches_ptxas)
            ck_strings_add(arena, &names, name);
    }
    return names;
}

ck_strings ck_ptxas_flags(struct ck_arena *arena, ck_strings flags, enum ck_flag_rule rule,
                          ck_strings *unused)
{
    ck_strings words = {0};
    ck_strings forwarded = {0};
    ck_strings overriding = {0}; /* ptxas obeys the last of two values */
    find_flag(arena, flags, FORWARDING, &forwarded);
    const bool optimised = find_flag(arena, flags, OPTIMISED_DEBUG_FLAGS, NULL) != NULL;
    for (size_t i = 0; i < CK_COUNT(counterparts); i++) {
        const char *names = counterparts[i][0];
        const char *value = find_flag(arena, flags, names, NULL);
        if (!value)
            continue;
        const char *pattern =
            optimised && strcmp(names, DEBUG_FLAGS) == 0 ? "--generate-line-info" : counterparts[i][1];
        const char *text = ck_format(arena, "%.*s%s", (int)strcspn(pattern, "*"), pattern,
                                     strchr(pattern, '*') ? value : "");
        const bool overrides = rule == CK_AS_NVCC && find_flag(arena, forwarded, names, NULL);
        for (struct ck_span word; ck_list_next(&text, &word);)
            ck_strings_add(arena, overrides ? &overriding : &words, ck_copy(arena, word.text, word.length));
    }
    ck_strings_extend(arena, &words, forwarded);
    ck_strings_extend(arena, &words, overriding);
    *unused = names_not_for_ptxas(arena, flags);
    return words;
}

/* The driver picks the target, and the others change only what ptxas says or how long it takes. */
static bool leaves_code_alone(const char *flag)
{
    return ck_flag_is(flag, "-arch --gpu-name -m64 -m --machine -v --verbose -v2 --verbose2 -w -Werror "
                            "-split-compile --split-compile -jobserver --jobserver -suppress-debug-info "
                            "--suppress-debug-info") ||
           strstr(flag, "warning") || strstr(flag, "-warn-") || strstr(flag, "advisory");
}

/* These name a file of the build's, or ask for code that only NVIDIA's tools can load. */
static bool needs_the_toolkit(const char *flag)
{
    return ck_flag_is(flag, "-optf --options-file -apply-controls --apply-controls -sanitize --sanitize "
                            "-astoolspatch --compile-as-tools-patch -ias --input-as-string -c --compile-only "
                            "-ewp --extensible-whole-program");
}

/* These are older than CUDA 12.0, whose driver is the oldest that the loader takes. */
static bool every_driver_knows(const char *flag)
{
    return ck_flag_is(flag, "-O -O0 -O1 -O2 -O3 --opt-level -maxrregcount --maxrregcount -fmad --fmad "
                            "-dlcm --def-load-cache -dscm --def-store-cache -flcm --force-load-cache "
                            "-fscm --force-store-cache -g --device-debug -lineinfo --generate-line-info "
                            "-no-bb-merge --dont-merge-basicblocks -ret-end --return-at-end "
                            "-allow-expensive-optimizations --allow-expensive-optimizations "
                            "-disable-optimizer-consts --disable-optimizer-constants");
}

/* JIT gets the options as one text, which it splits at spaces. */
static bool is_one_word(const char *word)
{
    for (const char *at = word; *at; at++)
        if (*at <= ' ' || *at > '~' || *at == '"')
            return false;
    return true;
}

struct ck_jit_options ck_jit_options(struct ck_arena *arena, ck_strings ptxas_flags)
{
    struct ck_jit_options options = {0};
    ck_strings kept = {0};
    for (size_t i = 0; i < ptxas_flags.count; i++) {
        const char *flag = ptxas_flags.items[i];
        const char *with_values = flag;
        bool can_apply = !needs_the_toolkit(flag) && is_one_word(flag);
        for (; i + 1 < ptxas_flags.count && *ptxas_flags.items[i + 1] != '-'; i++) {
            with_values = ck_format(arena, "%s %s", with_values, ptxas_flags.items[i + 1]);
            can_apply &= is_one_word(ptxas_flags.items[i + 1]);
        }
        if (!can_apply) {
            ck_strings_add(arena, &options.lost, with_values);
        } else if (!leaves_code_alone(flag)) {
            ck_strings_add(arena, &kept, with_values);
            options.are_recent |= !every_driver_knows(flag);
        }
    }
    options.text = kept.count > 0 ? ck_strings_join(arena, kept, " ") : NULL;
    return options;
}
