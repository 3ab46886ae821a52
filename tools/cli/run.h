/* What runs each verb: it turns the arguments into a plain struct, and hands that to the folder that does
 * the work. */
#ifndef RUN_H
#define RUN_H

#include "cli/exit.h"
#include "cli/options.h"

enum exit_status run_build(struct ck_arena *arena, const struct arguments *arguments);
enum exit_status run_link(struct ck_arena *arena, const struct arguments *arguments);
enum exit_status run_check(struct ck_arena *arena, const struct arguments *arguments);
enum exit_status run_list(struct ck_arena *arena, const struct arguments *arguments);
enum exit_status run_audit(struct ck_arena *arena, const struct arguments *arguments);
enum exit_status run_extract(struct ck_arena *arena, const struct arguments *arguments);
enum exit_status run_explain(struct ck_arena *arena, const struct arguments *arguments);
enum exit_status run_diff(struct ck_arena *arena, const struct arguments *arguments);
enum exit_status run_doctor(struct ck_arena *arena, const struct arguments *arguments);

/* For the process that a link command starts as its linker, given all its arguments. */
enum exit_status run_as_linker(struct ck_arena *arena, ck_strings arguments);

/* Fails if the options for the cache or for -j are wrong. */
bool check_build_options(const struct arguments *arguments);

#endif
