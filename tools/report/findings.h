/* What audit, check, diff and doctor find wrong. A finding is a result, not a failure of the verb. */
#ifndef FINDINGS_H
#define FINDINGS_H

#include "report/json.h"

/* A file may hold any number of things to report, so each sort of report stops here. */
enum {
    MOST_REPORTED = 1000
};

struct finding {
    const char *kind;  /* a word for scripts, which never changes */
    const char *table; /* these two may be NULL */
    const char *area;
    const char *message;
    json_t *details; /* more keys for its JSON, or NULL */
};

/* Start with `arena` alone set. */
struct findings {
    struct ck_arena *arena;
    CK_LIST(struct finding) list;
    const char *table; /* where the next ones are, if known */
    const char *area;
};

void finding(struct findings *findings, const char *kind, const char *format, ...) CUKILN_PRINTF(3, 4);

/* Gives the last finding the facts of its message as keys, for scripts. Takes the reference to `details`. */
void finding_details(struct findings *findings, json_t *details);

/* A finding "LABEL KEY: OLD -> NEW" for each key of `now` whose value is another in `before`. */
void find_changed_keys(struct findings *findings, const char *kind, const char *label, const json_t *before,
                       json_t *now);

/* "TABLE.AREA: MESSAGE", with as much of the place as is known. */
const char *finding_text(struct ck_arena *arena, const struct finding *item);
json_t *findings_to_json(const struct findings *findings);

#endif
