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
static bool take_value(ck_strings flags, size_t *at, const char *names, const char **value)
{
    const char *flag = flags.items[*at];
    const char *equals = strchr(flag, '=');
    if (names[2] == ' ' && strncmp(flag, names, 2) == 0 && flag[2] != '\0')
        *value = flag + 2 + (flag[2] == '=');
    else if (is_one_of(flag, names))
        *value = equals ? equals + 1 : *at + 1 < flags.count ? flags.items[++*at] : "";
    else
        return false;
    return true;
}

/* Takes the flag at `*at`, and its value if that is the next word. */
static bool add_flag(struct ck_arena *arena, struct settings *settings, ck_strings flags, size_t *at)
{
    const struct {
        const char *names;
        ck_strings *list;
    } moved[] = {{"-D --define-macro", &settings->define},
                 {"-I --include-path -isystem --system-include", &settings->include},
                 {"-include --pre-include", &settings->preinclude}};
    const char *flag = flags.items[*at];
    for (size_t i = 0; i < CK_COUNT(moved); i++) {
        const char *value;
        if (!take_value(flags, at, moved[i].names, &value))
            continue;
        if (!*value)
            return ck_error("the flag %s needs a value", flag);
        if (moved[i].list == &settings->define)
            return settings_add_define(arena, moved[i].list, value);
        ck_strings_add(arena, moved[i].list, value);
        return true;
    }
    if (strcmp(flag, "-rdc=false") == 0 || strcmp(flag, "--relocatable-device-code=false") == 0)
        return true;
    if (is_one_of(flag, FORWARDING) && !strchr(flag, '=') && *at + 1 < flags.count)
        flag = ck_format(arena, "%s=%s", flag, flags.items[++*at]);
    ck_strings_add(arena, &settings->flags, flag);
    return check_flag(flag);
}

bool settings_add_flags(struct ck_arena *arena, struct settings *settings, ck_strings flags)
{
    for (size_t at = 0; at < flags.count; at++)
        if (!add_flag(arena, settings, flags, &at))
            return false;
    return true;
}
