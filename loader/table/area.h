/* An area as the loader and the tools all see it, whether a build made it or a reader did. */
#ifndef CK_AREA_H
#define CK_AREA_H

#include "base/sha256.h"
#include "codec/cursor.h"
#include "table/target.h"

enum {
    CK_MAX_NAME = 63, /* of a table or an area */
    CK_MAX_TIERS = 64,
    CK_MAX_ARTIFACTS = 4096,
    CK_MAX_KERNELS = 1000000,
    CK_MAX_ARTIFACT_SIZE = 1 << 30
};

struct ck_artifact {
    cukiln_tier tier;
    cukiln_kind kind;
    uint32_t sm; /* of a cubin */
    uint32_t min_driver;
    uint32_t size;
    bool shipped;              /* only PTX can be withheld */
    bool needs_device_runtime; /* PTX that is withheld since it cannot load without that library */
    struct ck_digest sha256;
    /* In an area that was made from a fatbin, the header of its entry there, with its flags and options. */
    struct ck_slice fatbin_header;
};

struct ck_parameter {
    uint16_t offset;
    uint16_t size;
    const char *type; /* as C++ spells it; NULL where it is not known */
    bool is_pointer;  /* false where it is not known */
};

typedef CK_LIST(struct ck_parameter) ck_layout;

/* What a kernel's attributes demand of a launch. Each is zero where it has no such attribute. */
struct ck_bounds {
    uint32_t max_threads;
    cukiln_dim3 block;
    cukiln_dim3 cluster;
    uint32_t grid_counts_clusters; /* 1 under .blocksareclusters, which __block_size__ gives */
};

struct ck_kernel {
    const char *name;
    const char *symbol;
    const char *signature; /* "ns::tile<float, 64>(float*)", or "" for a kernel with C linkage */
    uint64_t tiers;        /* bit N is set if the area's tier N has it */
    ck_layout layout;
    struct ck_bounds bounds;

    /* Only a build knows these. */
    struct ck_declared *declared; /* one for each parameter, or NULL */
    bool is_expression;           /* it repeats another kernel, under the expression that instantiated that */
};

typedef CK_LIST(struct ck_kernel) ck_kernels;

/* A __device__, __constant__ or __managed__ variable. */
struct ck_global {
    const char *name; /* in the source: "ns::gain" */
    const char *symbol;
    uint64_t tiers;
    uint64_t size;
    bool is_constant;
};

typedef CK_LIST(struct ck_global) ck_globals;

struct ck_area {
    const char *name;
    ck_tiers tiers;
    CK_LIST(struct ck_artifact) artifacts; /* by tier; within one, any PTX and then the cubins by SM */
    ck_kernels kernels; /* by name; several share one where its symbol or bounds differ between tiers */
    ck_globals globals; /* likewise */
    const char
        *jit_options; /* the ptxas flags that the cubins got, divided by spaces; NULL if there are none */
    bool is_fatbin;   /* it was made from one, so it loads what the driver would have taken from that */

    /* These are set once the area is part of a table. */
    uint32_t format;
    const char *table;
    uint32_t position;
    struct ck_digest digest;

    /* What it was read from: a blob, or an entry in a manifest. The other is NULL. */
    struct ck_blob *blob;
    struct json_t *json;
};

/* Whether a table or an area may have this name. */
bool ck_name_valid(const char *name);

/* Whether its tier, kind and SM could name an artifact. */
bool ck_artifact_valid(const struct ck_artifact *artifact);
int ck_artifact_compare(const struct ck_artifact *a, const struct ck_artifact *b);

/* "compute_80.ptx" or "compute_80.sm_86.cubin", as in the name of an extracted file. */
struct ck_label ck_artifact_label(const struct ck_artifact *artifact);

/* These give NULL if the area has none. The first looks for the tier, kind and SM of `like`. */
const struct ck_artifact *ck_area_find_artifact(const struct ck_area *area, const struct ck_artifact *like);
const struct ck_artifact *ck_area_find_ptx(const struct ck_area *area, cukiln_tier tier);

/* The bit for this tier in a kernel's `tiers`, or 0 if the area lacks the tier. */
uint64_t ck_area_tier_bit(const struct ck_area *area, cukiln_tier tier);

/* "75, 80, 90a": those of the tiers whose bits are set. */
struct ck_label ck_tiers_text(ck_tiers tiers, uint64_t bits);

/* The first kernel of exactly this name that is in any of these tiers, or NULL. */
const struct ck_kernel *ck_area_find_kernel(const struct ck_area *area, const char *name, uint64_t tiers);

/* The name that a person would know it by: its own, or a mangled one's signature. */
const char *ck_kernel_title(const struct ck_kernel *kernel);

#endif
