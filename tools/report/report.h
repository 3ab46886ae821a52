/* A verb's result. A verb gives it both as lines and as JSON keys, and only one of the two is shown. */
#ifndef REPORT_H
#define REPORT_H

#include "report/findings.h"

struct report {
    struct ck_arena *arena;
    bool as_json;
    json_t *json; /* printed when the verb has ended */
    struct findings findings;
    bool is_brief; /* its lines must fit one screen, which --verbose turns off */
};

struct report report_start(struct ck_arena *arena, bool as_json);

/* Prints the line at once, unless JSON is wanted. */
void report_line(const struct report *report, const char *format, ...) CUKILN_PRINTF(2, 3);

/* Takes the reference to `value`. */
void report_key(const struct report *report, const char *key, json_t *value);

/* Prints each finding as an error, for a verb whose standard output is meant for a program or a file. */
void report_findings_aside(const struct report *report);

/* A line for each, which starts with `label`, or with the finding's kind if that is NULL. A brief report with
 * many findings has lines only for the first of each sort. */
void report_lines(const struct report *report, const struct findings *findings, const char *label);

/* Those lines for the report's own findings, and the keys "ok" and "findings". */
void report_findings(const struct report *report);

#endif
