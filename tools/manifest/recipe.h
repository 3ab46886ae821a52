/* A project's settings and inputs as a manifest records them. check and diff compare these, key by key. */
#ifndef RECIPE_H
#define RECIPE_H

#include "cache/inputs.h"
#include "project/project.h"
#include "report/findings.h"

/* The settings that a manifest records of the table, and of an area. */
json_t *project_recipe(struct ck_arena *arena, const struct project *project);
json_t *area_recipe(struct ck_arena *arena, const struct area_spec *area);

/* Adds "inputs"; "clean_inputs" for those that were saved with CRLF, a byte-order mark or no final newline;
 * and "absent" for the places where a new header would be taken. Headers below `system_folders` are the
 * toolchain's, and are left out. */
void recipe_add_inputs(struct ck_arena *arena, const char *root, const struct area_spec *area,
                       ck_inputs inputs, ck_strings system_folders, json_t *json);

struct recorded_input {
    const char *name;
    const char *sha256;       /* in hexadecimal */
    const char *clean_sha256; /* the same, unless the file was not saved clean */
};

typedef CK_LIST(struct recorded_input) recorded_inputs;

/* The inputs in an area's JSON. */
recorded_inputs recipe_inputs(struct ck_arena *arena, const json_t *json);

/* Adds a finding for each setting that differs between two areas' JSON. */
void recipe_find_changed_settings(struct findings *findings, const char *kind, const json_t *before,
                                  const json_t *now);

/* The same, between an area of a manifest and the project's own. `release` wrote the manifest. */
void recipe_find_stale_settings(struct findings *findings, const char *release, const json_t *json,
                                const struct area_spec *area);

/* The same for the table's own settings. */
void recipe_find_stale_table_settings(struct findings *findings, const char *release, const json_t *json,
                                      const struct project *project);

/* Adds a "cause" for each input that differs between two areas' JSON. */
void recipe_find_changed_inputs(struct findings *findings, const json_t *before, const json_t *now);

/* The paths under "absent" in an area's JSON. That of a folder ends with a slash. */
ck_strings recipe_absent_paths(struct ck_arena *arena, const struct area_spec *area, const json_t *json);

/* The path that a name among "inputs" stands for. */
const char *local_path(struct ck_arena *arena, const struct area_spec *area, const char *portable);

#endif
