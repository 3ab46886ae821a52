/* What a build has made, for the files that are written from it. */
#ifndef BUILT_H
#define BUILT_H

#include "cache/inputs.h"
#include "code/cubin.h"
#include "emit/host_types.h"
#include "project/project.h"
#include "report/json.h"

/* The headers that an area's "host_header" names. Areas that read them alike share one of these. */
struct host_headers {
    const char *includes; /* the #include lines */
    ck_strings command;   /* the compiler that reads them, with its options */
    ck_inputs inputs;
    bool is_c; /* they compile as C, and not only as C++ */
    host_declarations declared[LANGUAGE_COUNT];
};

struct built_area {
    const struct area_spec *spec;
    struct ck_area index;
    ck_usages *usages;         /* one an artifact */
    json_t *summary;           /* of its code, for the manifest */
    ck_inputs inputs;          /* of all its tiers */
    struct ck_packed packed;   /* the size of its blob, of which only the head is in memory */
    const char *blob_path;     /* has all of it, though not sealed as the head will be */
    struct host_headers *host; /* NULL if it has none */
};

typedef CK_LIST(struct built_area *) built_areas;

struct built_table {
    const struct project *project;
    built_areas areas;
    json_t *toolchain;         /* the versions */
    ck_strings tool_files;     /* the compilers themselves */
    ck_strings system_folders; /* whose headers a manifest leaves out */
};

#endif
