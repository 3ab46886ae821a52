/* How the command ends. Everything below cli/ fails by returning false, and prints nothing of it. */
#ifndef EXIT_H
#define EXIT_H

#include "report/report.h"

enum exit_status {
    EXIT_FINE = 0,
    EXIT_FINDING = 1, /* or a failure */
    EXIT_USAGE = 2
};

/* Prints this thread's last failure, and returns `status`. */
enum exit_status report_failure(enum exit_status status);

/* For a verb that has returned `succeeded`: prints its failure or its JSON, and weighs its findings. */
enum exit_status conclude(bool succeeded, const struct report *report);

#endif
