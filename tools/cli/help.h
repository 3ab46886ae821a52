/* The verbs and options as help, as a man page and as bash completion. */
#ifndef HELP_H
#define HELP_H

#include "cli/options.h"

void print_overview(struct ck_arena *arena);
void print_help(struct ck_arena *arena, enum verb_id verb);
void print_man_page(void);
void print_bash_completion(void);

#endif
