/* Which artifact loads: a pure function of the area, the GPU and the policy. An area that was made from a
 * fatbin follows driver_rule.h, and knows no tier limit. */
#ifndef CK_SELECT_H
#define CK_SELECT_H

#include "table/area.h"

struct ck_policy {
    cukiln_tier tier_limit; /* none if its number is 0 */
    bool force_jit;
    bool forbid_jit;
    bool compatible_cubins;
    bool takes_kept_ptx; /* JIT is forced, and CUKILN_PTX_DIR names a folder */
};

struct ck_request {
    uint32_t sm;
    uint32_t driver;
    const char *device; /* how a message names it */
    struct ck_policy policy;
};

/* What speaks against an artifact on its own, before it is compared with the others. */
enum ck_verdict {
    CK_USABLE,
    CK_TIER_CANNOT_RUN,
    CK_TIER_ABOVE_LIMIT,
    CK_CUBIN_CANNOT_RUN,
    CK_CUBIN_NOT_EXACT,
    CK_CUBIN_UNDER_FORCED_JIT,
    CK_PTX_WITHHELD,
    CK_PTX_FORBIDDEN,
    CK_NEEDS_NEWER_DRIVER
};

/* Whether the artifact's bytes can be had: it ships, or it is PTX that the policy takes from a folder. */
bool ck_is_at_hand(const struct ck_artifact *artifact, const struct ck_policy *policy);

enum ck_verdict ck_judge(const struct ck_artifact *artifact, const struct ck_request *request);
struct ck_label ck_verdict_reason(const struct ck_artifact *artifact, const struct ck_request *request);
cukiln_status ck_verdict_status(enum ck_verdict verdict);

/* The highest tier that the GPU can run within the limit, or NULL. In a fatbin it is the winner's target. */
const cukiln_tier *ck_select_tier(const struct ck_area *area, const struct ck_request *request);

/* _NO_ARTIFACT, _TIER_LIMIT, _JIT_FORBIDDEN or _DRIVER_TOO_OLD, with a message that gives the way out. */
cukiln_status ck_select(const struct ck_area *area, const struct ck_request *request,
                        const struct ck_artifact **chosen);

/* Why selection ended at `chosen`. */
struct ck_label ck_choice_reason(const struct ck_area *area, const struct ck_request *request,
                                 const struct ck_artifact *chosen);

#endif
