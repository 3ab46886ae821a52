/* A table as JSON, and back. Manifests and `list --json` share these keys. */
#ifndef MANIFEST_H
#define MANIFEST_H

#include "code/cubin.h"
#include "pack/area.h"
#include "report/json.h"

enum {
    LARGEST_MANIFEST = 1 << 30
};

#define MANIFEST_SUFFIX ".manifest.json"

/* "kind", "tier", "sm", "size", "sha256" and "min_driver". */
json_t *artifact_to_json(const struct ck_artifact *artifact);

/* Adds "kernels", "artifacts", "withheld", and any "expressions", "variables" and "jit_options". `usages` is
 * NULL, or has an entry for each artifact. */
void area_to_json(const struct ck_area *area, const ck_usages *usages, json_t *json);

/* A table's index also lists an instance under the expression that instantiated it. Only the name shows that.
 */
bool is_named_by_expression(const struct ck_kernel *kernel);

/* A new object with "format", "name" and "digest". */
json_t *manifest_start(const struct ck_table *table);

/* What `list` shows of a table: the manifest that it was read from, or else one with no recipes. To give
 * that one its kernels' hashes, every artifact must be unpacked. */
json_t *manifest_of_table(const struct ck_table *table, bool with_kernel_hashes);

/* An area's part of a build's manifest. The recipe has its settings and its inputs, and the summary is that
 * of code_summary.h. */
json_t *manifest_of_built_area(const struct ck_area *sealed, json_t *recipe, const struct ck_area *index,
                               const ck_usages *usages, json_t *summary);

/* A build's manifest, yet to be sealed. It takes the reference to `areas`. `files` has the hash of each
 * generated file.
 */
json_t *manifest_of_build(const struct ck_table *table, json_t *toolchain, json_t *recipe, json_t *areas,
                          json_t *files);

/* Gives a manifest the checksum of all its other keys. That shows an edit, though not a forgery. */
void manifest_seal(json_t *manifest);
bool manifest_is_sealed(json_t *manifest);

/* For a table that is linked into a product, and so has no files of its own. */
void manifest_forget_files(json_t *manifest);

/* Takes any JSON. Fails unless what each area lists hashes to that area's digest. */
bool manifest_read(struct ck_arena *arena, json_t *json, struct ck_table *table);

/* These take any JSON, or NULL, and give NULL or "" for what is not there. */
const char *manifest_table_name(const json_t *manifest);
const char *manifest_release(const json_t *manifest); /* of the cukiln that built the table */
json_t *manifest_toolchain(const json_t *manifest);
const char *manifest_compression(const json_t *manifest);
json_t *manifest_files(const json_t *manifest);

/* Whether a text starts as a build's manifest does, even if the rest is broken. */
bool starts_as_manifest(const char *text);

/* What the manifest that an area was read from records for one of its cubins. */
ck_usages manifest_usages(struct ck_arena *arena, const struct ck_area *area,
                          const struct ck_artifact *cubin);

/* Whether cukiln 1.0 compiled one of the area's `a` or `f` tiers with nvcc. It did so without the tier's
 * feature macros, so the code that they guard is missing. */
bool manifest_area_lost_feature_macros(const struct ck_table *table, const struct ck_area *area);

#endif
