#include "cli/exit.h"

#include "report/console.h"

enum exit_status report_failure(enum exit_status status)
{
    remark(REMARK_ERROR, "%s", cukiln_error_message());
    return status;
}

enum exit_status conclude(bool succeeded, const struct report *report)
{
    if (!succeeded)
        return report_failure(EXIT_FINDING);
    if (report->as_json)
        json_print(report->arena, report->json);
    return report->findings.list.count > 0 ? EXIT_FINDING : EXIT_FINE;
}
