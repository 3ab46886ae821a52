/* An area's index as JSON, and back. Manifests and `list --json` share these keys. */
#ifndef MANIFEST_H
#define MANIFEST_H

#include "command/json.h"
#include "pack/area.h"
#include "pack/cubin.h"

enum {
    MANIFEST_FORMAT = 1,
    LARGEST_MANIFEST = 1 << 30
};

#define MANIFEST_SUFFIX ".manifest.json"

/* "kind", "tier", "sm", "size", "sha256" and "min_driver". */
json_t *artifact_to_json(const struct ck_artifact *artifact);

/* Adds "kernels", "artifacts" and "withheld". `usages` is NULL, or has an entry for each artifact. */
void area_to_json(const struct ck_area_index *area, const ck_usages *usages, json_t *json);

/* Takes any JSON. Fails unless what it lists hashes to the area's digest. */
bool area_from_json(struct ck_arena *arena, const json_t *json, struct ck_area_index *area,
                    ck_usages **usages);

bool digest_from_json(const json_t *object, const char *key, struct ck_digest *digest);

/* Whether cukiln 1.0 compiled one of the area's `a` or `f` tiers with nvcc. It did so without the tier's
 * feature macros, so the code that they guard is missing. `area` is one of the manifest's "areas". */
bool manifest_area_lost_feature_macros(const json_t *manifest, const json_t *area);

/* Of all its keys but "checksum", however the file is spaced. It shows an edit, not a forgery. */
struct ck_digest manifest_checksum(json_t *manifest);

#endif
