/* --require-sms, --require-cubins and --allow-unserved, for foreign code. */
#ifndef FOREIGN_COVERAGE_H
#define FOREIGN_COVERAGE_H

#include "inspect/foreign/model.h"
#include "report/report.h"
#include "table/select.h"

struct requirement {
    struct ck_request gpu;
    bool by_cubin;
    ck_strings exemptions;
};

/* How one GPU fares. */
struct coverage {
    bool is_served;        /* by anything at all */
    ck_strings exemptions; /* that would let all pass which has nothing for it */
};

/* "no-cubin" or "unserved" */
const char *requirement_finding_kind(const struct requirement *requirement);

/* Adds findings for the modules that fail it, and adds to `coverage`. */
void foreign_check_coverage(foreign_files files, const struct requirement *requirement, struct report *report,
                            struct coverage *coverage);

/* Whether an exemption is a pattern for this file's path or for its last part. */
bool file_is_exempt(ck_strings exemptions, const char *name);

/* Whether this exemption matches a file or a target. */
bool foreign_exemption_applies(foreign_files files, const char *exemption);

#endif
