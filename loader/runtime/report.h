/* Diagnostics: the log, in log.c, and the same facts on demand, in report.c. */
#ifndef CK_REPORT_H
#define CK_REPORT_H

#include "runtime/state.h"

void ck_log(const cukiln_runtime *runtime, const char *format, ...) CUKILN_PRINTF(2, 3);
/* To the log, or to standard error if there is none. It is for someone who has set a variable or an option to
 * diagnose a program, and must not be misled. */
void ck_warn(const cukiln_runtime *runtime, const char *format, ...) CUKILN_PRINTF(2, 3);

void ck_log_opening(const cukiln_runtime *runtime);
void ck_write_opening(const cukiln_runtime *runtime, struct ck_text *out);

/* A log or a report is often made because of a failure, whose message must outlast it. */
struct ck_kept_message {
    char text[4096];
};

void ck_keep_message(struct ck_kept_message *kept);

#endif
