/* nvcc --dryrun prints lines that start with "#$ ": first NAME=VALUE for each variable that it sets, then
 * each command as a shell would read it. Any other line is a warning. */
#include "frontend/dryrun.h"

#include "frontend/environment.h"
#include "project/flags.h"
#include "support/path.h"

#include <string.h>

#define LINE_MARK "#$ "
#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789"

enum {
    REDIRECTION_WORDS = 3 /* > FILE 2>FILE, which --threads adds */
};

/* These would have nvcc or cicc write files that no one would get. */
static ck_strings without_side_outputs(struct ck_arena *arena, ck_strings flags, ck_strings *warnings)
{
    ck_strings rest = {0};
    const char *value;
    for (size_t at = 0; at < flags.count; at++) {
        const char *flag = flags.items[at];
        if (flags_take_value(flags, &at,
                             "--keep-dir -keep-dir --time -time --fdevice-time-trace -fdevice-time-trace",
                             &value))
            ck_strings_add(
                arena, warnings,
                ck_format(arena, "the flag %s is left out: cukiln chooses what the compiler writes", flag));
        else if (!ck_flag_is(flag, "--jobserver -jobserver")) /* cukiln takes make's job slots itself */
            ck_strings_add(arena, &rest, flag);
    }
    return rest;
}

/* What nvcc is asked to make. */
struct goal {
    ck_strings words;
    const cukiln_tier *tier; /* NULL for nvcc's default */
    const char *code;        /* "sm" or "lto" */
    size_t commands;         /* that this should take */
};

/* --keep gives the intermediate files fixed names. The macros come after the flags, so that a -U among those
 * undoes none of them. */
static ck_strings dryrun_command(const struct toolchain *toolchain, const struct goal *goal, ck_strings flags)
{
    struct ck_arena *arena = toolchain->arena;
    ck_strings words = ck_strings_concat(arena, toolchain->nvcc, CK_STRINGS("--dryrun", "--keep"));
    ck_strings_extend(arena, &words, goal->words);
    if (goal->tier) {
        const struct ck_label label = ck_tier_label(*goal->tier);
        ck_strings_add(
            arena, &words,
            ck_format(arena, "-gencode=arch=compute_%s,code=%s_%s", label.text, goal->code, label.text));
    }
    ck_strings_extend(arena, &words, flags);
    if (toolchain->nvcc_takes_seed && !flags_have(words, "--frandom-seed -frandom-seed"))
        ck_strings_add(arena, &words, "--frandom-seed=" DRYRUN_SEED);
    ck_strings_extend(arena, &words,
                      CK_STRINGS("-I", DRYRUN_INCLUDE, "-isystem", DRYRUN_SYSTEM_INCLUDE, "-D", DRYRUN_DEFINE,
                                 "-include", DRYRUN_PREINCLUDE));
    return words;
}

/* The program may be written as "$CICC_PATH/cicc", or be left to nvcc's PATH. */
static bool find_program(struct ck_arena *arena, ck_strings environment, const char **program)
{
    const char *name = *program;
    if (name[0] == '$') {
        const size_t length = strspn(name + 1, NAME_CHARACTERS);
        const char *value = environment_get(environment, ck_copy(arena, name + 1, length));
        name = ck_format(arena, "%s%s", value ? value : "", name + 1 + length);
    }
    *program = ck_find_program_on(arena, name, environment_get(environment, "PATH"));
    return *program || ck_error("nvcc would run %s, which is not a program here", name);
}

static bool refuse_line(const char *line)
{
    return ck_error("nvcc would run a command that cukiln does not know: %s", line);
}

static bool read_whole_command(struct ck_arena *arena, const char *line, ck_strings environment,
                               ck_strings *command)
{
    if (!ck_split_words(arena, line, command) || command->count == 0)
        return refuse_line(line);
    if (command->count > REDIRECTION_WORDS &&
        strcmp(command->items[command->count - REDIRECTION_WORDS], ">") == 0)
        command->count -= REDIRECTION_WORDS;
    return find_program(arena, environment, &command->items[0]);
}

/* Leaves out the last word that starts with "unit." before the -o, which is the input, and the output. */
static bool read_command(struct ck_arena *arena, const char *line, ck_strings environment,
                         ck_strings *command)
{
    ck_strings words = {0};
    if (!read_whole_command(arena, line, environment, &words))
        return false;
    size_t output = words.count - 1;
    while (output > 0 && strcmp(words.items[output], "-o") != 0)
        output--;
    size_t input = output;
    while (input > 0 && !ck_starts_with(words.items[input], "unit."))
        input--;
    if (input == 0 || output + 1 == words.count)
        return refuse_line(line);
    *command = (ck_strings){0};
    for (size_t i = 0; i < words.count; i++)
        if (i != input && i != output && i != output + 1)
            ck_strings_add(arena, command, words.items[i]);
    return true;
}

static bool ends_with_output(const struct ck_outcome *outcome)
{
    const char *output = strstr(outcome->err.data, ".cubin\"");
    output = output ? output : strstr(outcome->err.data, "--create=");
    return output && ck_ends_with(output, "\n");
}

/* The reason would be lost behind the variables that nvcc has listed by then. */
static const char *without_marked_lines(struct ck_arena *arena, const char *message)
{
    ck_strings lines = {0};
    for (char *rest = ck_format(arena, "%s", message), *line; (line = strsep(&rest, "\n"));)
        if (*line && !ck_starts_with(line, LINE_MARK))
            ck_strings_add(arena, &lines, line);
    return ck_strings_join(arena, lines, "\n");
}

/* Fills in all but the commands, and gives the lines of those. */
static bool ask(struct toolchain *toolchain, const struct goal *goal, ck_strings flags, struct dryrun *dryrun,
                ck_strings *lines)
{
    struct ck_arena *arena = toolchain->arena;
    struct ck_outcome outcome;
    *dryrun = (struct dryrun){0};
    flags = without_side_outputs(arena, flags, &dryrun->warnings);
    const ck_strings command = dryrun_command(toolchain, goal, flags);
    if (!flags_check_no_tile(command))
        return false;
    if (!toolchain_ask_plainly(toolchain, command, flags.count ? NULL : ends_with_output, &outcome))
        return flags.count ? ck_error("nvcc refuses the flags %s: %s", ck_strings_join(arena, flags, " "),
                                      without_marked_lines(arena, cukiln_error_message()))
                           : false;

    ck_strings_extend(arena, &dryrun->environment, toolchain->environment);
    for (char *rest = ck_format(arena, "%s", outcome.err.data), *line; (line = strsep(&rest, "\n"));) {
        const char *text = ck_starts_with(line, LINE_MARK) ? line + strlen(LINE_MARK) : NULL;
        if (text && text[strspn(text, NAME_CHARACTERS)] == '=')
            environment_set(arena, &dryrun->environment, text);
        else if (text)
            ck_strings_add(arena, lines, text);
        else if (ck_starts_with(line, "nvcc warning"))
            ck_strings_add(arena, &dryrun->warnings, ck_format(arena, "nvcc%s", strchrnul(line, ':')));
    }
    if (lines->count != goal->commands)
        return ck_error("with the flags \"%s\", nvcc would not just %s", ck_strings_join(arena, flags, " "),
                        goal->commands == 1 ? "link" : "preprocess, compile and assemble one source");
    const char *folder = environment_get(dryrun->environment, "NVVMIR_LIBRARY_DIR");
    dryrun->libdevice = ck_format(arena, "%s/libdevice.10.bc", folder ? folder : "");
    return true;
}

static bool read_compile(struct ck_arena *arena, ck_strings lines, struct dryrun *dryrun)
{
    return read_command(arena, lines.items[0], dryrun->environment, &dryrun->preprocessor) &&
           read_command(arena, lines.items[1], dryrun->environment, &dryrun->cicc);
}

bool dryrun_ask(struct toolchain *toolchain, const cukiln_tier *tier, ck_strings flags, struct dryrun *dryrun)
{
    const struct goal goal = {CK_STRINGS("-cubin", "unit.cu"), tier, "sm", 3};
    ck_strings lines = {0};
    return ask(toolchain, &goal, flags, dryrun, &lines) && read_compile(toolchain->arena, lines, dryrun) &&
           read_command(toolchain->arena, lines.items[2], dryrun->environment, &dryrun->ptxas);
}

bool dryrun_ask_object(struct toolchain *toolchain, cukiln_tier tier, ck_strings flags, struct dryrun *dryrun)
{
    const struct goal goal = {CK_STRINGS("-rdc=true", "-fatbin", "unit.cu"), &tier, "lto", 3};
    ck_strings lines = {0};
    return ask(toolchain, &goal, flags, dryrun, &lines) && read_compile(toolchain->arena, lines, dryrun) &&
           read_whole_command(toolchain->arena, lines.items[2], dryrun->environment, &dryrun->fatbinary);
}

bool dryrun_ask_link(struct toolchain *toolchain, const cukiln_tier *tier, ck_strings flags,
                     ck_strings *command)
{
    const struct goal goal = {CK_STRINGS("-dlink", "-cubin", "unit.o"), tier, "sm", 1};
    struct dryrun dryrun;
    ck_strings lines = {0};
    return ask(toolchain, &goal, flags, &dryrun, &lines) &&
           read_command(toolchain->arena, lines.items[0], dryrun.environment, command);
}

void dryrun_replace(struct ck_arena *arena, ck_strings *command, const char *stand_in, ck_strings words)
{
    size_t at = 1;
    while (at < command->count && !ck_ends_with(command->items[at], stand_in))
        at++;
    if (at == command->count)
        return;
    const bool two_words = strcmp(command->items[at], stand_in) == 0;
    ck_strings replaced =
        ck_strings_concat(arena, (ck_strings){command->items, two_words ? at - 1 : at, 0}, words);
    ck_strings_extend(arena, &replaced, (ck_strings){command->items + at + 1, command->count - at - 1, 0});
    *command = replaced;
}

void dryrun_set_value(ck_strings command, const char *option, const char *value)
{
    for (size_t i = 1; i < command.count; i++)
        if (strcmp(command.items[i - 1], option) == 0)
            command.items[i] = value;
}
