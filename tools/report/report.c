#include "report/report.h"

#include "report/console.h"

struct report report_start(struct ck_arena *arena, bool as_json)
{
    return (struct report){arena, as_json, json_owned(arena, json_object()), {.arena = arena}};
}

void report_line(const struct report *report, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!report->as_json)
        vprint_line(format, arguments);
    va_end(arguments);
}

void report_key(const struct report *report, const char *key, json_t *value)
{
    json_object_set_new(report->json, key, value);
}

void report_findings(const struct report *report)
{
    CK_EACH (const struct finding, item, report->findings.list)
        report_line(report, "%s: %s", item->kind, finding_text(report->arena, item));
    report_key(report, "ok", json_boolean(report->findings.list.count == 0));
    report_key(report, "findings", findings_to_json(&report->findings));
}

void report_findings_aside(const struct report *report)
{
    CK_EACH (const struct finding, item, report->findings.list)
        remark(REMARK_ERROR, "%s: %s", item->kind, finding_text(report->arena, item));
}
