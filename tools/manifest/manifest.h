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

/* A new object with "format", "name" and "digest". */
json_t *manifest_start(const struct ck_table *table);

/* Takes any JSON. Fails unless what each area lists hashes to that area's digest. */
bool manifest_read(struct ck_arena *arena, json_t *json, struct ck_table *table);

/* What the manifest that an area was read from records for one of its cubins. */
ck_usages manifest_usages(struct ck_arena *arena, const struct ck_area *area,
                          const struct ck_artifact *cubin);

/* Whether cukiln 1.0 compiled one of the area's `a` or `f` tiers with nvcc. It did so without the tier's
 * feature macros, so the code that they guard is missing. */
bool manifest_area_lost_feature_macros(const struct ck_table *table, const struct ck_area *area);

/* Of all its keys but "checksum", however the file is spaced. It shows an edit, not a forgery. */
struct ck_digest manifest_checksum(json_t *manifest);

#endif
