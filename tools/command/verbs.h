/* Each verb's entry point. */
#ifndef VERBS_H
#define VERBS_H

#include "command/options.h"

#define CUKILN_QUOTE(text) #text
#define CUKILN_DOTTED(a, b, c) CUKILN_QUOTE(a) "." CUKILN_QUOTE(b) "." CUKILN_QUOTE(c)
#define CUKILN_VERSION CUKILN_DOTTED(CUKILN_VERSION_MAJOR, CUKILN_VERSION_MINOR, CUKILN_VERSION_PATCH)

enum exit_status run_build(struct ck_arena *arena, const struct arguments *arguments);
enum exit_status run_check(struct ck_arena *arena, const struct arguments *arguments);
enum exit_status run_list(struct ck_arena *arena, const struct arguments *arguments);
enum exit_status run_audit(struct ck_arena *arena, const struct arguments *arguments);
enum exit_status run_extract(struct ck_arena *arena, const struct arguments *arguments);
enum exit_status run_explain(struct ck_arena *arena, const struct arguments *arguments);
enum exit_status run_diff(struct ck_arena *arena, const struct arguments *arguments);
enum exit_status run_doctor(struct ck_arena *arena, const struct arguments *arguments);

void print_overview(struct ck_arena *arena);
void print_help(struct ck_arena *arena, enum verb_id verb);
void print_man_page(void);
void print_bash_completion(void);

#endif
