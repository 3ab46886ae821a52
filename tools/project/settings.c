#include "project/settings.h"

#include "project/flags.h"

#include <string.h>

void settings_merge(struct ck_arena *arena, struct settings *settings, const struct settings *more)
{
    matrix_override(&settings->matrix, &more->matrix);
    if (more->cubins != CUBINS_UNSET)
        settings->cubins = more->cubins;
    ck_strings_extend(arena, &settings->include, more->include);
    ck_strings_extend(arena, &settings->system_include, more->system_include);
    ck_strings_extend(arena, &settings->warnings, more->warnings);
    ck_strings_extend(arena, &settings->preinclude, more->preinclude);
    ck_strings_extend(arena, &settings->define, more->define);
    ck_strings_extend(arena, &settings->flags, more->flags);
    ck_strings_extend(arena, &settings->host_header, more->host_header);
    CK_EACH (const struct tier_define, entry, more->tier_define)
        CK_PUSH(arena, settings->tier_define) = *entry;
}

ck_strings settings_search_path(struct ck_arena *arena, const struct settings *settings)
{
    ck_strings folders = {0};
    ck_strings_extend(arena, &folders, settings->include);
    ck_strings_extend(arena, &folders, settings->system_include);
    return folders;
}

bool settings_add_define(struct ck_arena *arena, ck_strings *list, const char *define)
{
    if (!ck_is_identifier(ck_copy(arena, define, strcspn(define, "=("))) || strpbrk(define, "\r\n"))
        return ck_error("\"%s\" is not a define: write NAME or NAME=VALUE, on one line", define);
    ck_strings_add(arena, list, define);
    return true;
}

#define FORWARDING "-Xcompiler -Xptxas -Xcicc -Xcudafe --compiler-options --ptxas-options"
#define FORWARDING_TO_LINKERS                                                                  \
    "-Xnvlink -Xfatbin -Xlinker -Xarchive --nvlink-options --fatbin-options --linker-options " \
    "--archive-options"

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
         "cukiln gives the flags for linking itself: list the files in one area, or give an area of one file "
         "\"link\": true (LINK in CMake, or --link)"},
        {"-ccbin --compiler-bindir", "give --host-compiler instead"},
        {"-optf --options-file", "the cache could not see that file change; list its flags instead"},
        {"-o -odir -c -E -x -ptx -cubin -fatbin -cuda -ltoir -optix-ir -M -MM -MD -MMD -MF -keep -dryrun "
         "-run -save-temps --save-temps -fdevice-syntax-only --fdevice-syntax-only "
         "--output-file --output-directory --compile --preprocess --ptx --cubin --fatbin --keep --dryrun",
         "cukiln chooses what the compiler reads and writes"},
    };
    for (size_t i = 0; i < CK_COUNT(refused); i++)
        if (ck_flag_is(flag, refused[i][0]))
            return ck_error("the flag %s is not allowed: %s", flag, refused[i][1]);
    const char *special = strpbrk(flag, "$`\"'\\;&|<>(){}[]*?~#@\r\n");
    if (special)
        return ck_error(
            "the flag %s holds %c, which nvcc would hand to a shell; only -D, -I and -include take any text",
            flag, *special);
    if (!*flag || strpbrk(flag, " \t"))
        return ck_error("the flag \"%s\" is not one word: give each word as a flag of its own", flag);
    return !ck_flag_is(flag, FORWARDING) || !strchr(flag, '=') || check_forwarded(flag);
}

/* Whether what follows a comma could be a macro of its own, as B=2 could, and the end of f(a,b) could not. */
static bool could_be_macro(struct ck_arena *arena, const char *text)
{
    return ck_is_identifier(ck_copy(arena, text, strcspn(text, "=,")));
}

/* nvcc splits a value at each comma outside double quotes, unless it is written \, and cukiln never does.
 * Returns the value without those backslashes. */
static const char *read_commas(struct ck_arena *arena, struct settings *settings, const char *flag,
                               const char *given)
{
    struct ck_text value = ck_text(arena);
    struct ck_text split = ck_text(arena);
    bool quoted = false;
    int depth = 0;
    for (const char *at = given; *at; at++) {
        if (*at == '"')
            quoted = !quoted;
        else if (*at == '(' || *at == ')')
            depth += *at == '(' ? 1 : -1;
        const bool splits = *at == ',' && !quoted &&
                            (strcmp(flag, "-D") != 0 || (depth == 0 && could_be_macro(arena, at + 1)));
        if (!quoted && ck_starts_with(at, "\\,"))
            at++;
        ck_append(&value, at, 1);
        if (splits)
            ck_print(&split, " %s ", flag);
        else
            ck_append(&split, at, 1);
    }
    if (split.size > value.size)
        ck_strings_add(arena, &settings->warnings,
                       ck_format(arena,
                                 "%s %s is one value here, and nvcc would split it at the comma: for nvcc's "
                                 "meaning write %s %s",
                                 flag, given, flag, split.data));
    return value.data;
}

/* Drops each backslash that stands before one of `escaped`, or before any character if that is NULL. */
static const char *without_escapes(struct ck_arena *arena, const char *text, const char *escaped)
{
    struct ck_text plain = ck_text(arena);
    for (const char *at = text; *at; at++) {
        at += at[0] == '\\' && at[1] && (!escaped || strchr(escaped, at[1]));
        ck_append(&plain, at, 1);
    }
    return ck_text_bytes(&plain).data;
}

/* nvcc takes each backslash for an escape, and its shell then does so for some. A macro whose first quote is
 * escaped can have no other meaning. In any other, a backslash may be C's own, and stays. */
static const char *read_macro(struct ck_arena *arena, struct settings *settings, const char *given)
{
    const char *to_nvcc = without_escapes(arena, without_escapes(arena, given, NULL), "\\$`");
    const char *quote = strpbrk(given, "\"'");
    if (quote && quote > given && quote[-1] == '\\')
        return to_nvcc;
    const char *value = read_commas(arena, settings, "-D", given);
    if (strchr(value, '\\'))
        ck_strings_add(arena, &settings->warnings,
                       ck_format(arena,
                                 "-D %s keeps its backslashes here, and nvcc would read it as %s: give the "
                                 "one that you mean as a define of cukiln's own",
                                 given, to_nvcc));
    return value;
}

/* A -U stays among the flags, and also takes its place among the macros. */
static bool add_undefines(struct ck_arena *arena, struct settings *settings, const char *names)
{
    for (struct ck_span span; ck_list_next(&names, &span);) {
        const char *name = ck_copy(arena, span.text, span.length);
        if (!ck_is_identifier(name))
            return ck_error("-U takes the name of a macro, not \"%s\"", name);
        ck_strings_add(arena, &settings->define, ck_format(arena, "-U%s", name));
    }
    return true;
}

/* nvcc takes "-Xcompiler '-Wall -Wextra'" as it does -Xcompiler=-Wall,-Wextra. */
static const char *join_forwarded(struct ck_arena *arena, const char *flag, const char *words)
{
    ck_strings list = {0};
    for (char *rest = ck_format(arena, "%s", words), *word; (word = strsep(&rest, " \t"));)
        if (*word)
            ck_strings_add(arena, &list, word);
    return ck_format(arena, "%.*s=%s", (int)strcspn(flag, "="), flag, ck_strings_join(arena, list, ","));
}

/* Takes the flag at `*at`, and its value if that is the next word. */
static bool add_flag(struct ck_arena *arena, struct settings *settings, ck_strings flags, size_t *at)
{
    const struct {
        const char *names;
        ck_strings *list;
    } moved[] = {{"-D --define-macro", &settings->define},
                 {"-I --include-path", &settings->include},
                 {"-isystem --system-include", &settings->system_include},
                 {"-include --pre-include", &settings->preinclude}};
    const char *flag = flags.items[*at];
    const char *value;
    for (size_t i = 0; i < CK_COUNT(moved); i++) {
        if (!flags_take_value(flags, at, moved[i].names, &value))
            continue;
        if (!*value)
            return ck_error("the flag %s needs a value", flag);
        if (moved[i].list == &settings->define)
            return settings_add_define(arena, moved[i].list, read_macro(arena, settings, value));
        const char *name = ck_copy(arena, moved[i].names, strcspn(moved[i].names, " "));
        ck_strings_add(arena, moved[i].list, read_commas(arena, settings, name, value));
        return true;
    }
    size_t last_word = *at;
    if (flags_take_value(flags, &last_word, "-rdc --relocatable-device-code", &value) &&
        strcmp(value, "false") == 0) {
        *at = last_word;
        return true;
    }
    last_word = *at;
    if (flags_take_value(flags, &last_word, UNDEFINE_FLAGS, &value) && !add_undefines(arena, settings, value))
        return false;
    /* These are joined only where they must be, since a manifest records a flag's words as they are here. */
    last_word = *at;
    const bool several_words =
        flags_take_value(flags, &last_word, FORWARDING_TO_LINKERS, &value) && strpbrk(value, " \t");
    if (flags_take_value(flags, at, several_words ? FORWARDING_TO_LINKERS : FORWARDING, &value))
        flag = join_forwarded(arena, flag, value);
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
