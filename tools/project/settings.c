#include "project/project.h"

#include "table/name.h"

#include <string.h>

void settings_merge(struct ck_arena *arena, struct settings *settings, const struct settings *more)
{
    matrix_override(&settings->matrix, &more->matrix);
    if (more->cubins != CUBINS_UNSET)
        settings->cubins = more->cubins;
    ck_strings_extend(arena, &settings->include, more->include);
    ck_strings_extend(arena, &settings->preinclude, more->preinclude);
    ck_strings_extend(arena, &settings->define, more->define);
    ck_strings_extend(arena, &settings->flags, more->flags);
    CK_EACH (const struct tier_define, entry, more->tier_define)
        CK_PUSH(arena, settings->tier_define) = *entry;
}

bool settings_add_define(struct ck_arena *arena, ck_strings *list, const char *define)
{
    if (!ck_is_identifier(ck_copy(arena, define, strcspn(define, "=("))) || strpbrk(define, "\r\n"))
        return ck_error("\"%s\" is not a define: write NAME or NAME=VALUE, on one line", define);
    ck_strings_add(arena, list, define);
    return true;
}

/* Whether the flag is one of the names, alone or before an '='. */
static bool is_one_of(const char *flag, const char *names)
{
    for (struct ck_span name; ck_list_next(&names, &name);)
        if (strncmp(flag, name.text, name.length) == 0 &&
            (flag[name.length] == '\0' || flag[name.length] == '='))
            return true;
    return false;
}

#define FORWARDING "-Xcompiler -Xptxas -Xcicc -Xcudafe --compiler-options --ptxas-options"

/* What -Xptxas=A,B and its kin pass on must not do behind cukiln's back what it refuses or records. */
static bool check_forwarded(const char *flag)
{
    const char *list = flag + strcspn(flag, "=") + 1;
    for (struct ck_span item; ck_list_next(&list, &item);) {
        const char *names =
            "-arch --gpu-name -o= --output-file -optf --options-file -I -isystem -iquote -include";
        for (struct ck_span name; ck_list_next(&names, &name);)
            if (strncmp(item.text, name.text, name.length) == 0)
                return ck_error("the flag %s passes on %.*s, which must be given to cukiln itself", flag,
                                (int)item.length, item.text);
    }
    return true;
}

static bool check_flag(const char *flag)
{
    static const char *const refused[][2] = {
        {"-arch -code -gencode --gpu-architecture --gpu-code --generate-code",
         "give the targets as tiers and SMs, or as archs"},
        {"-rdc -dc -dlink -dlto -lto -ewp --relocatable-device-code --device-c --device-link "
         "--dlink-time-opt "
         "--lto --extensible-whole-program",
         "an area is one whole module, which nothing links; #include the code that it calls"},
        {"-ccbin --compiler-bindir", "give --host-compiler instead"},
        {"-optf --options-file", "the cache could not see that file change; list its flags instead"},
        {"-o -odir -c -E -x -ptx -cubin -fatbin -cuda -ltoir -optix-ir -M -MM -MD -MMD -MF -keep -dryrun "
         "-run "
         "--output-file --output-directory --compile --preprocess --ptx --cubin --fatbin --keep --dryrun",
         "cukiln chooses what the compiler reads and writes"},
    };
    for (size_t i = 0; i < CK_COUNT(refused); i++)
        if (is_one_of(flag, refused[i][0]))
            return ck_error("the flag %s is not allowed: %s", flag, refused[i][1]);
    const char *special = strpbrk(flag, "$`\"'\\;&|<>(){}[]*?~#@\r\n");
    if (special)
        return ck_error(
            "the flag %s holds %c, which nvcc would hand to a shell; only -D, -I and -include take any text",
            flag, *special);
    if (!*flag || strpbrk(flag, " \t"))
        return ck_error("the flag \"%s\" is not one word: give each word as a flag of its own", flag);
    return !is_one_of(flag, FORWARDING) || !strchr(flag, '=') || check_forwarded(flag);
}

/* The value of a flag with one of these names: "-Ix", "-I=x" or "-I" "x". It moves `*at` past the flag. */
static const char *take_value(ck_strings flags, size_t *at, const char *names)
{
    const char *flag = flags.items[*at];
    const bool joined = names[2] == ' ' && flag[0] == '-' && flag[1] == names[1] && flag[2] != '\0';
    if (joined)
        return flag + 2 + (flag[2] == '=');
    if (!is_one_of(flag, names))
        return NULL;
    const char *equals = strchr(flag, '=');
    if (equals)
        return equals + 1;
    return *at + 1 < flags.count ? flags.items[++*at] : "";
}

bool settings_add_flags(struct ck_arena *arena, struct settings *settings, ck_strings flags)
{
    for (size_t at = 0; at < flags.count; at++) {
        const char *flag = flags.items[at];
        const char *value = take_value(flags, &at, "-D --define-macro");
        ck_strings *list = &settings->define;
        if (!value && (value = take_value(flags, &at, "-I --include-path -isystem --system-include")))
            list = &settings->include;
        if (!value && (value = take_value(flags, &at, "-include --pre-include")))
            list = &settings->preinclude;
        if (value && !*value)
            return ck_error("the flag %s needs a value", flag);

        if (value && list == &settings->define) {
            if (!settings_add_define(arena, list, value))
                return false;
        } else if (value) {
            ck_strings_add(arena, list, value);
        } else if (strcmp(flag, "-rdc=false") != 0 && strcmp(flag, "--relocatable-device-code=false") != 0) {
            if (is_one_of(flag, FORWARDING) && !strchr(flag, '=') && at + 1 < flags.count)
                flag = ck_format(arena, "%s=%s", flag, flags.items[++at]);
            if (!check_flag(flag))
                return false;
            ck_strings_add(arena, &settings->flags, flag);
        }
    }
    return true;
}
