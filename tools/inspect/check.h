/* Tells whether a generated table is up to date and untouched. */
#ifndef CHECK_H
#define CHECK_H

#include "pipeline/build.h"
#include "report/report.h"

struct check_request {
    const struct project *project;
    struct build_options build; /* its output is the folder to check; against_compiler implies a rebuild */
    bool rebuild;
};

bool inspect_check(const struct check_request *request, struct report *report);

#endif
