/* What runs each verb: it turns the arguments into a plain struct, and hands that to the folder that does
 * the work. */
#ifndef RUN_H
#define RUN_H

#include "cli/exit.h"
#include "cli/options.h"

enum exit_status run_build(struct ck_arena *arena, const struct arguments *arguments);
enum exit_status run_check(struct ck_arena *arena, const struct arguments *arguments);
enum exit_status run_list(struct ck_arena *arena, const struct arguments *arguments);
enum exit_status run_audit(struct ck_arena *arena, const struct arguments *arguments);
enum exit_status run_extract(struct ck_arena *arena, const struct arguments *arguments);
enum exit_status run_explain(struct ck_arena *arena, const struct arguments *arguments);
enum exit_status run_diff(struct ck_arena *arena, const struct arguments *arguments);
enum exit_status run_doctor(struct ck_arena *arena, const struct arguments *arguments);

#endif
