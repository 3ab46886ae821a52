#include "cli/help.h"

#include "base/version.h"
#include "cli/verbs.h"
#include "report/grid.h"

#include <stdio.h>
#include <string.h>

#define EXIT_STATUSES "0 fine, 1 a failure or a finding, 2 wrong usage."

void print_overview(struct ck_arena *arena)
{
    struct grid grid = {.arena = arena};
    for (size_t i = 0; i < VERB_COUNT; i++)
        GRID_ROW(&grid, verbs[i].name, verbs[i].summary);
    puts("cukiln compiles CUDA kernels into hashed C tables, and proves what a binary holds.\n\n"
         "usage: cukiln VERB [OPTION...]\n       cukiln --version\n");
    grid_print(&grid, "  ");
    puts("\n'cukiln VERB --help' gives a verb's options and an example.\nExit status: " EXIT_STATUSES);
}

void print_help(struct ck_arena *arena, enum verb_id verb)
{
    struct grid grid = {.arena = arena};
    for (const struct option_spec *spec = option_specs; spec < option_specs + OPTION_COUNT; spec++)
        if (spec->verbs & 1U << verb)
            GRID_ROW(&grid,
                     ck_format(arena, "%s--%s %s",
                               spec->letter ? ck_format(arena, "-%c, ", spec->letter) : "    ", spec->name,
                               spec->value ? spec->value : ""),
                     spec->help);
    printf("usage: cukiln %s %s\n\n%s\n\n", verbs[verb].name, verbs[verb].operands, verbs[verb].description);
    grid_print(&grid, "  ");
    printf("\nexample:\n  %s\n", verbs[verb].example);
}

static void print_roff(const char *before, const char *text, const char *after)
{
    printf("%s\\&", before);
    for (; *text; text++)
        fputs(*text == '-'    ? "\\-"
              : *text == '\n' ? "\n\\&"
              : *text == '\'' ? "\\(aq"
                              : (char[]){*text, '\0'},
              stdout);
    fputs(after, stdout);
}

static void print_man_verb(enum verb_id verb)
{
    printf(".SS cukiln %s ", verbs[verb].name);
    print_roff("", verbs[verb].operands, "\n");
    print_roff("", verbs[verb].description, "\n");
    for (const struct option_spec *spec = option_specs; spec < option_specs + OPTION_COUNT; spec++) {
        if (!(spec->verbs & 1U << verb))
            continue;
        printf(".TP\n\\fB");
        if (spec->letter)
            printf("\\-%c, ", spec->letter);
        print_roff("\\-\\-", spec->name, "\\fR");
        print_roff(" \\fI", spec->value ? spec->value : "", "\\fR\n");
        print_roff("", spec->help, "\n");
    }
    print_roff(".PP\nExample:\n.B ", verbs[verb].example, "\n");
}

void print_man_page(void)
{
    static const char *const variables[][2] = {
        {"CUDACXX, CUDA_HOME, CUDA_PATH", "The toolkit: the first that is set, else nvcc on PATH."},
        {"CUDAHOSTCXX, NVCC_CCBIN", "The host compiler."},
        {"CUKILN_CACHE_DIR, CUKILN_CACHE_SIZE", "The cache, and its bound, such as 500M (default: 5G)."},
        {"CUKILN_FORCE_PTX_JIT, CUKILN_TIER, CUDA_FORCE_PTX_JIT, CUDA_DISABLE_PTX_JIT",
         "The loader's variables, which explain honours too."},
        {"NO_COLOR", "No colour and no progress line."},
    };
    puts(".TH CUKILN 1 \"\" \"cukiln " CUKILN_VERSION "\"\n.SH NAME\n"
         "cukiln \\- compile CUDA kernels into hashed C tables, and prove what a binary holds\n"
         ".SH SYNOPSIS\n.B cukiln\n.I VERB\n.RI [ OPTION ...]\n.SH VERBS");
    for (enum verb_id verb = 0; verb < VERB_COUNT; verb++)
        print_man_verb(verb);
    puts(".SH ENVIRONMENT");
    for (size_t i = 0; i < CK_COUNT(variables); i++) {
        print_roff(".TP\n.B ", variables[i][0], "\n");
        print_roff("", variables[i][1], "\n");
    }
    puts(".SH EXIT STATUS\n" EXIT_STATUSES);
}

void print_bash_completion(void)
{
    printf("_cukiln() {\n    local words= current=${COMP_WORDS[COMP_CWORD]}\n"
           "    if [[ $COMP_CWORD == 1 ]]; then\n        words='--help --version");
    for (size_t i = 0; i < VERB_COUNT; i++)
        printf(" %s", verbs[i].name);
    puts("'\n    elif [[ $current == -* ]]; then\n        case ${COMP_WORDS[1]} in");
    for (size_t verb = 0; verb < VERB_COUNT; verb++) {
        printf("        %s) words='", verbs[verb].name);
        for (size_t i = 0; i < OPTION_COUNT; i++)
            if (option_specs[i].verbs & 1U << verb)
                printf(" --%s", option_specs[i].name);
        puts("' ;;");
    }
    puts("        esac\n    else\n        case ${COMP_WORDS[COMP_CWORD-1]} in");
    for (size_t i = 0; i < OPTION_COUNT; i++)
        if (option_specs[i].value && strchr(option_specs[i].value, '|'))
            printf("        --%s) words='%s' ;;\n", option_specs[i].name, option_specs[i].value);
    puts("        esac\n    fi\n    mapfile -t COMPREPLY < <(compgen -W \"${words//|/ }\" -- "
         "\"$current\")\n}\n"
         "complete -o default -F _cukiln cukiln");
}
