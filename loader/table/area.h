/* What the index says of one artifact. */
#ifndef CK_ARTIFACT_H
#define CK_ARTIFACT_H

#include "base/sha256.h"
#include "table/target.h"

struct ck_artifact {
    cukiln_tier tier;
    uint32_t sm; /* 0 for the tier's PTX */
    uint32_t min_driver;
    uint32_t size;
    bool shipped; /* only PTX can be withheld */
    struct ck_digest sha256;
};

/* An area's artifacts, ordered by tier and then SM. So each tier starts with its PTX. */
struct ck_catalog {
    const char *area;
    const struct ck_artifact *artifacts;
    uint32_t count;
};

int ck_artifact_compare(const struct ck_artifact *a, const struct ck_artifact *b);

/* "compute_80.ptx" or "compute_80.sm_86.cubin", as in the name of an extracted file. */
struct ck_label ck_artifact_label(const struct ck_artifact *artifact);

/* NULL if the area has none. */
const struct ck_artifact *ck_catalog_find(const struct ck_catalog *catalog, cukiln_tier tier, uint32_t sm);

/* The bit that stands for one of the area's tiers in a kernel's set of tiers. */
uint64_t ck_catalog_tier_bit(const struct ck_catalog *catalog, cukiln_tier tier);

struct ck_tier_list {
    char text[400];
};

/* "75, 80, 90a" */
struct ck_tier_list ck_catalog_tiers(const struct ck_catalog *catalog, uint64_t tiers);

#endif
