#include "report/report.h"

#include "report/console.h"

#include <string.h>

enum {
    SCREEN_LINES = 32, /* of findings, which leaves room for a summary */
    MOST_OF_A_SORT = 16
};

struct report report_start(struct ck_arena *arena, bool as_json)
{
    return (struct report){arena, as_json, json_owned(arena, json_object()), {.arena = arena}, false};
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

/* Findings about a kernel are a sort of their own, so that those about artifacts cannot crowd them out. */
static const char *subject_of(const struct finding *item)
{
    return json_object_get(item->details, "kernel") ? " kernels" : "";
}

static bool are_of_one_sort(const struct finding *a, const struct finding *b)
{
    return strcmp(a->kind, b->kind) == 0 && strcmp(subject_of(a), subject_of(b)) == 0;
}

struct sort {
    const struct finding *first;
    size_t count;
};

typedef CK_LIST(struct sort) sorts;

static sorts count_sorts(struct ck_arena *arena, const struct findings *findings)
{
    sorts all = {0};
    CK_EACH (const struct finding, item, findings->list) {
        size_t i = 0;
        while (i < all.count && !are_of_one_sort(all.items[i].first, item))
            i++;
        if (i == all.count)
            CK_PUSH(arena, all) = (struct sort){item, 0};
        all.items[i].count++;
    }
    return all;
}

static size_t count_lines(sorts all, size_t most_of_a_sort)
{
    size_t lines = 0;
    CK_EACH (const struct sort, sort, all)
        lines += sort->count <= most_of_a_sort + 1 ? sort->count : most_of_a_sort + 1;
    return lines;
}

static void print_finding(struct ck_arena *arena, const struct finding *item, const char *label)
{
    print_line("%s: %s", label ? label : item->kind, finding_text(arena, item));
}

static void print_briefly(struct ck_arena *arena, const struct findings *findings, const char *label)
{
    const sorts all = count_sorts(arena, findings);
    size_t most = MOST_OF_A_SORT;
    while (most > 1 && count_lines(all, most) > SCREEN_LINES)
        most--;
    CK_EACH (const struct sort, sort, all) {
        const size_t shown = sort->count <= most + 1 ? sort->count : most;
        size_t printed = 0;
        for (const struct finding *item = sort->first; printed < shown; item++) {
            if (are_of_one_sort(item, sort->first)) {
                print_finding(arena, item, label);
                printed++;
            }
        }
        if (shown < sort->count)
            print_line("%s: %zu more%s, which --verbose shows", label ? label : sort->first->kind,
                       sort->count - shown, subject_of(sort->first));
    }
}

void report_lines(const struct report *report, const struct findings *findings, const char *label)
{
    if (report->as_json)
        return;
    if (report->is_brief && findings->list.count > SCREEN_LINES)
        print_briefly(report->arena, findings, label);
    else
        CK_EACH (const struct finding, item, findings->list)
            print_finding(report->arena, item, label);
}

void report_findings(const struct report *report)
{
    report_lines(report, &report->findings, NULL);
    report_key(report, "ok", json_boolean(report->findings.list.count == 0));
    report_key(report, "findings", findings_to_json(&report->findings));
}

void report_findings_aside(const struct report *report)
{
    CK_EACH (const struct finding, item, report->findings.list)
        remark(REMARK_ERROR, "%s: %s", item->kind, finding_text(report->arena, item));
}
