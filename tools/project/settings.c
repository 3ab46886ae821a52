#include "project/settings.h"

#include "project/flag_syntax.h"
#include "project/flags.h"
#include "support/file.h"
#include "support/path.h"

#include <stdlib.h>
#include <string.h>

enum {
    DEEPEST_OPTIONS_FILE = 16,
    LARGEST_OPTIONS_FILE = 16 << 20
};

void settings_merge(struct ck_arena *arena, struct settings *settings, const struct settings *more)
{
    matrix_override(&settings->matrix, &more->matrix);
    if (more->cubins != CUBINS_UNSET)
        settings->cubins = more->cubins;
    ck_strings_extend(arena, &settings->include, more->include);
    ck_strings_extend(arena, &settings->system_include, more->system_include);
    ck_strings_extend(arena, &settings->options_files, more->options_files);
    ck_strings_extend(arena, &settings->preinclude, more->preinclude);
    ck_strings_extend(arena, &settings->define, more->define);
    ck_strings_extend(arena, &settings->flags, more->flags);
    ck_strings_extend(arena, &settings->host_header, more->host_header);
    CK_EXTEND(arena, settings->tier_define, more->tier_define);
}

ck_strings settings_search_path(struct ck_arena *arena, const struct settings *settings)
{
    return ck_strings_concat(arena, settings->include, settings->system_include);
}

bool settings_add_define(struct ck_arena *arena, ck_strings *list, const char *define)
{
    if (!ck_is_identifier(ck_copy(arena, define, strcspn(define, "=("))) || strpbrk(define, "\r\n"))
        return ck_error("\"%s\" is not a define: write NAME or NAME=VALUE, on one line", define);
    ck_strings_add(arena, list, define);
    return true;
}

#define FORWARDING "-Xcompiler -Xptxas -Xcicc -Xcudafe --compiler-options --ptxas-options"
#define FORWARDING_TO_DEVICE_LINKERS "-Xnvlink -Xfatbin --nvlink-options --fatbin-options"
#define FORWARDING_TO_HOST_LINKERS "-Xlinker -Xarchive --linker-options --archive-options"
#define FORWARDING_TO_LINKERS FORWARDING_TO_DEVICE_LINKERS " " FORWARDING_TO_HOST_LINKERS
#define HOST_COMPILER_FLAGS "-ccbin --compiler-bindir"
#define RDC_FLAGS "-rdc --relocatable-device-code"
#define SPECIALS "$`\"'\\;&|<>(){}[]*?~#@\r\n"

/* Where one list of flags is being read. */
struct flag_reader {
    struct ck_arena *arena;
    struct settings *settings;
    const char *folder;         /* where the paths of options files start */
    const char **host_compiler; /* receives the value of -ccbin, which is refused if this is NULL */
    size_t depth;               /* of options files */
};

static bool add_flags(struct flag_reader *reader, ck_strings flags);

static bool check_flag(const char *flag)
{
    static const char *const refused[][2] = {
        {"-arch -code -gencode --gpu-architecture --gpu-code --generate-code",
         "give the targets as tiers and SMs, or as archs"},
        {"-rdc -dc -dlink -dlto -lto -ewp --relocatable-device-code --device-c --device-link "
         "--dlink-time-opt --lto --extensible-whole-program",
         "cukiln gives the flags for linking itself: list the files in one area, or give an area of one file "
         "\"link\": true (LINK in CMake, or --link)"},
        {HOST_COMPILER_FLAGS, "give --host-compiler instead"},
        {"-o -odir -c -E -x -ptx -cubin -fatbin -cuda -ltoir -optix-ir -M -MM -MD -MMD -MF -keep -dryrun "
         "-run -save-temps --save-temps -fdevice-syntax-only --fdevice-syntax-only "
         "--output-file --output-directory --compile --preprocess --ptx --cubin --fatbin --keep --dryrun",
         "cukiln chooses what the compiler reads and writes"},
    };
    for (size_t i = 0; i < CK_COUNT(refused); i++)
        if (ck_flag_is(flag, refused[i][0]))
            return ck_error("the flag %s is not allowed: %s", flag, refused[i][1]);
    const char *special = strpbrk(flag, SPECIALS);
    if (special)
        return ck_error("the flag %s holds %c, which nvcc would hand to a shell", flag, *special);
    if (!*flag || strpbrk(flag, " \t"))
        return ck_error("the flag \"%s\" is not one word: give each word as a flag of its own", flag);
    return true;
}

static bool add_defines(struct flag_reader *reader, const char *value)
{
    ck_strings macros = {0};
    bool added = flag_split_macros(reader->arena, value, &macros);
    for (size_t i = 0; added && i < macros.count; i++)
        added = settings_add_define(reader->arena, &reader->settings->define, macros.items[i]);
    return added || ck_error("%s; a define of cukiln's own takes any text, and is not split at commas",
                             cukiln_error_message());
}

static bool add_options_files(struct flag_reader *reader, const char *value)
{
    struct ck_arena *arena = reader->arena;
    ck_strings names = {0};
    if (!flag_split_paths(arena, value, &names))
        return false;
    if (reader->depth == DEEPEST_OPTIONS_FILE)
        return ck_error("the options files include each other in a loop");
    struct flag_reader inner = *reader;
    inner.depth++;
    for (size_t i = 0; i < names.count; i++) {
        const char *path = ck_path_join(arena, reader->folder, names.items[i]);
        struct ck_bytes text;
        ck_strings flags = {0};
        ck_strings_add(arena, &reader->settings->options_files, path);
        if (!ck_read_text(arena, path, LARGEST_OPTIONS_FILE, &text) ||
            !flag_split_file(arena, text.data, &flags) || !add_flags(&inner, flags))
            return false;
    }
    return true;
}

/* A -U stays among the flags, and also takes its place among the macros. */
static bool add_undefines(struct flag_reader *reader, const char *value)
{
    ck_strings names = {0};
    if (!flag_split_macros(reader->arena, value, &names))
        return false;
    for (size_t i = 0; i < names.count; i++)
        if (!ck_is_identifier(names.items[i]))
            return ck_error("-U takes the name of a macro, not \"%s\"", names.items[i]);
    ck_strings_add_each(reader->arena, &reader->settings->define, "-U", names);
    return true;
}

/* What -Xptxas=A,B and its kin pass on must not do behind cukiln's back what it refuses or records. */
static bool check_forwarded(ck_strings words)
{
    for (size_t i = 0; i < words.count; i++)
        if (ck_starts_with_any(
                words.items[i],
                "-arch --gpu-name -o= --output-file -optf --options-file @ -I -isystem -iquote -include"))
            return ck_error("it passes on %s, which must be given to cukiln itself", words.items[i]);
    return true;
}

/* A manifest records the flags, so "-Xcompiler '-Wall -Wextra'" gets the one spelling
 * -Xcompiler=-Wall,-Wextra. */
static bool add_forwarded(struct flag_reader *reader, const char *flag, const char *value)
{
    struct ck_arena *arena = reader->arena;
    ck_strings words = {0};
    /* The host's linker has no part in a table, so its options may hold anything, as $ORIGIN. */
    if (!flag_split_forwarded(arena, value, &words) && !ck_flag_is(flag, FORWARDING_TO_HOST_LINKERS))
        return false;
    if (words.count > 0 && !strpbrk(ck_strings_join(arena, words, ""), ", \t" SPECIALS))
        value = ck_strings_join(arena, words, ",");
    ck_strings_add(arena, &reader->settings->flags,
                   ck_format(arena, "%.*s=%s", (int)strcspn(flag, "="), flag, value));
    return !ck_flag_is(flag, FORWARDING) || check_forwarded(words);
}

/* Whether the flag at `at` has one of these names. If so, it gives the value. */
static bool peek_value(ck_strings flags, size_t at, const char *names, const char **value)
{
    return flags_take_value(flags, &at, names, value);
}

/* Names the flag in the message of a failure. Of nested options files, only the innermost is named. */
static bool blame(const char *flag, const char *value)
{
    if (ck_starts_with(cukiln_error_message(), "the flag "))
        return false;
    const bool joined = ck_ends_with(flag, value);
    return ck_error("the flag %s%s%s: %s", flag, joined ? "" : " ", joined ? "" : value,
                    cukiln_error_message());
}

/* Takes the flag at `*at`, and its value if that is the next word. */
static bool add_flag(struct flag_reader *reader, ck_strings flags, size_t *at)
{
    struct settings *settings = reader->settings;
    const struct {
        const char *names;
        ck_strings *paths; /* that take the value, unless `add` does */
        bool (*add)(struct flag_reader *reader, const char *value);
    } moved[] = {{"-D --define-macro", .add = add_defines},
                 {"-I --include-path", .paths = &settings->include},
                 {"-isystem --system-include", .paths = &settings->system_include},
                 {"-include --pre-include", .paths = &settings->preinclude},
                 {"-optf --options-file", .add = add_options_files}};
    const char *flag = flags.items[*at];
    const char *value;
    for (size_t i = 0; i < CK_COUNT(moved); i++) {
        if (!flags_take_value(flags, at, moved[i].names, &value))
            continue;
        if (!*value)
            return ck_error("the flag %s needs a value", flag);
        return (moved[i].add ? moved[i].add(reader, value)
                             : flag_split_paths(reader->arena, value, moved[i].paths)) ||
               blame(flag, value);
    }
    if (reader->host_compiler && flags_take_value(flags, at, HOST_COMPILER_FLAGS, reader->host_compiler))
        return true;
    if (peek_value(flags, *at, RDC_FLAGS, &value) && strcmp(value, "false") == 0)
        return flags_take_value(flags, at, RDC_FLAGS, &value);
    if (peek_value(flags, *at, UNDEFINE_FLAGS, &value) && !add_undefines(reader, value))
        return blame(flag, value);
    /* A linker's option of one plain word keeps the spelling that manifests have recorded. */
    const bool needs_reading =
        peek_value(flags, *at, FORWARDING_TO_LINKERS, &value) && strpbrk(value, " \t" SPECIALS);
    if (flags_take_value(flags, at, needs_reading ? FORWARDING_TO_LINKERS : FORWARDING, &value))
        return add_forwarded(reader, flag, value) || blame(flag, value);
    ck_strings_add(reader->arena, &settings->flags, flag);
    return check_flag(flag);
}

static bool add_flags(struct flag_reader *reader, ck_strings flags)
{
    for (size_t at = 0; at < flags.count; at++)
        if (!add_flag(reader, flags, &at))
            return false;
    return true;
}

bool settings_add_flags(struct ck_arena *arena, struct settings *settings, ck_strings flags)
{
    return settings_add_flags_in(arena, settings, flags, ".");
}

bool settings_add_flags_in(struct ck_arena *arena, struct settings *settings, ck_strings flags,
                           const char *folder)
{
    return add_flags(&(struct flag_reader){arena, settings, .folder = folder}, flags);
}

static bool read_variable(struct ck_arena *arena, const char *name, struct settings *settings,
                          const char **host_compiler)
{
    *settings = (struct settings){.cubins = CUBINS_UNSET};
    *host_compiler = NULL;
    const char *text = getenv(name);
    ck_strings flags = {0};
    struct flag_reader reader = {arena, settings, ".", .host_compiler = host_compiler};
    return !text || (flag_split_variable(arena, text, &flags) && add_flags(&reader, flags)) ||
           ck_error("%s: %s", name, cukiln_error_message());
}

bool settings_of_variable(struct ck_arena *arena, const char *name, struct settings *settings)
{
    const char *host_compiler;
    return read_variable(arena, name, settings, &host_compiler);
}

const char *host_compiler_in_variable(struct ck_arena *arena, const char *name)
{
    struct settings settings;
    const char *host_compiler;
    read_variable(arena, name, &settings, &host_compiler);
    return host_compiler;
}
