/* The verbs that look into a file, one source file each. A verb takes a request and fills a report. It
 * returns false only if it could not do its work: what it finds wrong goes in the report. */
#ifndef INSPECT_H
#define INSPECT_H

#include "report/report.h"
#include "table/select.h"

enum list_style {
    LIST_PLAIN,
    LIST_SHA256SUM,
    LIST_CYCLONEDX,
    LIST_MANIFEST,
    LIST_SIZES
};

struct list_request {
    const char *file;
    enum list_style style;
    bool foreign;
    bool hashes; /* of foreign code; a table's are always shown */
    bool kernels;
};

struct audit_request {
    const char *file;
    ck_strings manifests;
    ck_tiers required_sms;
    ck_tiers required_cubins;
    ck_strings
        allow_unserved; /* each is AREA or TABLE.AREA; or for foreign code, a target or a file pattern */
    uint32_t driver;    /* UINT32_MAX for one that is new enough */
    bool forbid_ptx;
    bool forbid_foreign;
    bool foreign;
};

struct extract_request {
    const char *file;
    const char *folder;
    bool foreign;
};

struct explain_request {
    const char *file;
    ck_tiers sms; /* if empty, the common ones and those that the file has cubins for */
    uint32_t driver;
    struct ck_policy policy; /* before the environment variables */
    bool foreign;
};

struct diff_request {
    const char *before;
    const char *now;
    bool foreign;
};

struct doctor_request {
    const char *file; /* either may be NULL */
    const char *toolkit;
};

bool inspect_list(const struct list_request *request, struct report *report);
bool inspect_audit(const struct audit_request *request, struct report *report);
bool inspect_extract(const struct extract_request *request, struct report *report);
bool inspect_explain(const struct explain_request *request, struct report *report);
bool inspect_diff(const struct diff_request *request, struct report *report);
bool inspect_doctor(const struct doctor_request *request, struct report *report);

#endif
