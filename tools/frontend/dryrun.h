/* Asks nvcc which commands it would run. cukiln runs those itself, so macros, search folders, tools and the
 * meaning of every flag are nvcc's own, whatever wrapper or layout it has, and no text passes through a
 * shell. */
#ifndef DRYRUN_H
#define DRYRUN_H

#include "frontend/toolchain.h"

/* nvcc is given these in place of the user's folders, macros and files, which it would split and unquote. */
#define DRYRUN_INCLUDE "CUKILN_INCLUDE_LIST"
#define DRYRUN_SYSTEM_INCLUDE "CUKILN_SYSTEM_LIST"
#define DRYRUN_DEFINE "CUKILN_DEFINE_LIST"
#define DRYRUN_PREINCLUDE "CUKILN_PREINCLUDE_LIST"
#define DRYRUN_SEED "CUKILN_SEED"

/* What cicc writes for a source that is to be linked, and the object that fatbinary makes of that. */
#define DRYRUN_IR "unit.ltoir"
#define DRYRUN_OBJECT "unit.fatbin"

/* What keeps its meaning inside the double quotes that nvcc puts around a path. */
#define SHELL_SPECIALS "$`\"\\\n"

/* Each command starts with its program's absolute path, and lacks its last words: INPUT -o OUTPUT. */
struct dryrun {
    ck_strings preprocessor;
    ck_strings cicc;
    ck_strings ptxas;
    ck_strings fatbinary; /* for an object, in place of ptxas; this one is whole */
    ck_strings environment;
    const char *libdevice;
    ck_strings warnings; /* nvcc's own, about the flags */
};

/* `tier` may be NULL, for nvcc's default. */
bool dryrun_ask(struct toolchain *toolchain, const cukiln_tier *tier, ck_strings flags,
                struct dryrun *dryrun);

/* The same for a source that is to be linked with link-time optimisation. */
bool dryrun_ask_object(struct toolchain *toolchain, cukiln_tier tier, ck_strings flags,
                       struct dryrun *dryrun);

/* The nvlink command of nvcc -dlink -cubin, without its input and its output. */
bool dryrun_ask_link(struct toolchain *toolchain, const cukiln_tier *tier, ck_strings flags,
                     ck_strings *command);

/* Replaces the option that has this stand-in by other words. */
void dryrun_replace(struct ck_arena *arena, ck_strings *command, const char *stand_in, ck_strings words);

/* Gives an option another value, if the command has it. */
void dryrun_set_value(ck_strings command, const char *option, const char *value);

#endif
