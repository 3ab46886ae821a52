/* What audit, check, diff and doctor gather before they exit. */
#ifndef FINDINGS_H
#define FINDINGS_H

#include "command/json.h"
#include "command/options.h"

struct findings {
    struct ck_arena *arena;
    json_t *list;
    const char *table; /* where the next ones are, if known */
    const char *area;
};

struct findings findings_start(struct ck_arena *arena);

/* `kind` is a word for scripts, and never changes. */
void finding(struct findings *findings, const char *kind, const char *format, ...) CUKILN_PRINTF(3, 4);

/* A finding "LABEL KEY: OLD -> NEW" for each key of `now` whose value is another in `before`. */
void find_changed_keys(struct findings *findings, const char *kind, const char *label, const json_t *before,
                       json_t *now);

/* Prints the findings and then `summary`, or under --json `report` with "ok" and "findings" added. It takes
 * the reference to `report`, which may be NULL. */
enum exit_status findings_end(const struct findings *findings, const struct arguments *arguments,
                              json_t *report, const char *summary);

#endif
