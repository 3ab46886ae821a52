/* What a build has made, for the files that are written from it. */
#ifndef BUILT_H
#define BUILT_H

#include "cache/inputs.h"
#include "code/cubin.h"
#include "project/project.h"
#include "report/json.h"

struct built_area {
    const struct area_spec *spec;
    struct ck_area index;
    ck_usages *usages; /* one an artifact */
    ck_inputs inputs;  /* of all its tiers */
    struct ck_packed packed;
};

struct built_table {
    const struct project *project;
    CK_LIST(const struct built_area *) areas;
    json_t *toolchain;         /* the versions */
    ck_strings tool_files;     /* the compilers themselves */
    ck_strings system_folders; /* whose headers a manifest leaves out */
};

#endif
