/* An area as the tools hold it: what its index says, whether it comes from a build, a blob or a manifest. */
#ifndef CK_AREA_H
#define CK_AREA_H

#include "base/arena.h"
#include "table/reader.h"

typedef CK_LIST(struct ck_parameter) ck_layout;

struct ck_kernel {
    const char *name;
    const char *symbol;
    const char *signature;
    uint64_t tiers;
    ck_layout layout;
};

typedef CK_LIST(struct ck_kernel) ck_kernels;

struct ck_area_index {
    const char *name;
    CK_LIST(struct ck_artifact) artifacts;
    ck_kernels kernels;
};

struct ck_area_index ck_area_from_blob(struct ck_arena *arena, const struct ck_blob *blob);
struct ck_catalog ck_area_catalog(const struct ck_area_index *area);

/* The canonical bytes, whose SHA-256 is the area's digest. */
struct ck_bytes ck_area_encode(struct ck_arena *arena, const struct ck_area_index *area);

/* The name that a person would know it by: its own, or a mangled one's signature. */
const char *ck_kernel_title(const struct ck_kernel *kernel);

bool ck_layout_equal(ck_layout a, ck_layout b);

/* "(4 at 0, 8 at 8)" */
const char *ck_layout_text(struct ck_arena *arena, ck_layout layout);

void ck_put(char *at, uint64_t value, size_t size);

#endif
