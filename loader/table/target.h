/* Tiers and SMs: their spellings, their order, and what runs where. */
#ifndef CK_TARGET_H
#define CK_TARGET_H

#include "base/list.h"
#include "base/text.h"

enum {
    CK_TARGET_MIN = 20,
    CK_TARGET_MAX = 499 /* so that a value of __CUDA_ARCH__, such as 800, is not taken for a target */
};

/* From the lowest up, with no repeats. */
typedef CK_LIST(cukiln_tier) ck_tiers;

/* Reads 86, 8.6, sm_86 or compute_90a, in either case. An SM is a target with no suffix. */
cukiln_status ck_target_parse(struct ck_span text, cukiln_tier *target);

bool ck_tier_valid(cukiln_tier tier);
int ck_tier_compare(cukiln_tier a, cukiln_tier b);
bool ck_tier_runs_on(cukiln_tier tier, uint32_t sm);
bool ck_sm_is_tegra(uint32_t sm);

#define CK_NO_TIER_LIMIT ((cukiln_tier){0})

/* The highest tier that the SM can run and that is not above `limit`, or NULL. */
const cukiln_tier *ck_tier_choose(ck_tiers tiers, uint32_t sm, cukiln_tier limit);

/* Whether a device can run machine code made for `built`, given that it can run that code's tier. */
bool ck_cubin_runs_on(uint32_t built, uint32_t sm);

struct ck_label ck_tier_label(cukiln_tier tier);    /* "90a" */
struct ck_label ck_version_label(uint32_t version); /* 12080 is "12.8" */

#endif
