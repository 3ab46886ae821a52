#ifndef CK_KERNELS_H
#define CK_KERNELS_H

#include "code/ptx.h"

/* This ends the name of a C++ kernel whose parameters' types differ between tiers. */
#define CK_ANY_PARAMETERS "(...)"

/* By name and then by tier, as an area keeps them. */
void ck_kernels_sort(ck_kernels *kernels);

/* True once for each name in the area, whatever its tiers, and never for the expression behind a name. */
bool ck_kernel_is_first_of_its_name(const struct ck_area *area, const struct ck_kernel *kernel);

/* The part of the area's index that has this name: several entries where the tiers differ. */
ck_kernels ck_kernels_named(const struct ck_area *area, const char *name);

/* For two versions of a kernel whose parameters have the same sizes: whether nothing that is known of their
 * types differs. */
bool ck_kernel_types_agree(struct ck_arena *arena, const struct ck_kernel *a, const struct ck_kernel *b);

/* "(float, int*, 16 bytes)" */
const char *ck_kernel_types_text(struct ck_arena *arena, const struct ck_kernel *kernel);

/* Lists each variable once for all the tiers in which it has the same symbol, size and memory space. */
void ck_globals_merge(struct ck_arena *arena, const struct ck_ptx *tiers, size_t count, ck_globals *merged);

/* Fills in the kernels and variables of an area that has its artifacts, from the PTX of each of its tiers in
 * order. Fails if there is no kernel, or if one name has different parameters in two tiers. */
bool ck_kernels_merge(struct ck_arena *arena, const struct ck_ptx *tiers, size_t count, struct ck_area *area);

#endif
