#include "code/jit_options.h"

#include <string.h>

/* The driver picks the target, and the others change only what ptxas says or how long it takes. */
static bool leaves_code_alone(const char *flag)
{
    return ck_flag_is(flag, "-arch --gpu-name -m64 -m --machine -v --verbose -w -Werror -split-compile "
                            "--split-compile") ||
           strstr(flag, "warning") || strstr(flag, "-warn-") || strstr(flag, "advisory");
}

/* These name a file of the build's, or ask for code that only NVIDIA's tools can load. */
static bool needs_the_toolkit(const char *flag)
{
    return ck_flag_is(flag,
                      "-optf --options-file -sanitize --sanitize -astoolspatch --compile-as-tools-patch "
                      "-ias --input-as-string -c --compile-only -ewp --extensible-whole-program");
}

/* JIT gets the options as one text, which it splits at spaces. */
static bool is_one_word(const char *word)
{
    for (const char *at = word; *at; at++)
        if (*at <= ' ' || *at > '~' || *at == '"')
            return false;
    return true;
}

const char *ck_jit_options(struct ck_arena *arena, ck_strings ptxas_flags, ck_strings *lost)
{
    ck_strings kept = {0};
    for (size_t i = 0; i < ptxas_flags.count; i++) {
        const char *flag = ptxas_flags.items[i];
        const char *with_values = flag;
        bool can_apply = !needs_the_toolkit(flag) && is_one_word(flag);
        for (; i + 1 < ptxas_flags.count && *ptxas_flags.items[i + 1] != '-'; i++) {
            with_values = ck_format(arena, "%s %s", with_values, ptxas_flags.items[i + 1]);
            can_apply &= is_one_word(ptxas_flags.items[i + 1]);
        }
        if (!can_apply)
            ck_strings_add(arena, lost, with_values);
        else if (!leaves_code_alone(flag))
            ck_strings_add(arena, &kept, with_values);
    }
    return kept.count > 0 ? ck_strings_join(arena, kept, " ") : NULL;
}

ck_strings ck_nvrtc_ptxas_flags(struct ck_arena *arena, ck_strings flags)
{
    ck_strings words = {0};
    for (size_t i = 0; i < flags.count; i++) {
        const char *flag = flags.items[i];
        const size_t length = strcspn(flag, "= ");
        const char *name = ck_copy(arena, flag, length);
        const char *next = i + 1 < flags.count ? flags.items[i + 1] : "";
        const char *value = flag[length] ? flag + length + 1 : next;
        if (ck_flag_is(name, "-maxrregcount --maxrregcount"))
            ck_strings_add(arena, &words, ck_format(arena, "-maxrregcount=%s", value));
        if (ck_flag_is(name, "-lineinfo --generate-line-info"))
            ck_strings_add(arena, &words, "--generate-line-info");
        if (ck_flag_is(name, "-Xptxas --ptxas-options"))
            for (struct ck_span word; ck_list_next(&value, &word);)
                ck_strings_add(arena, &words, ck_copy(arena, word.text, word.length));
    }
    return words;
}
