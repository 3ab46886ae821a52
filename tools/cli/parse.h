/* Reads a verb's command line. */
#ifndef PARSE_H
#define PARSE_H

#include "cli/options.h"

/* `argv` starts at the verb. */
bool parse_arguments(struct ck_arena *arena, enum verb_id verb, int argc, char **argv,
                     struct arguments *arguments);

#endif
