/* Tiers and SMs: their spellings, their order, and what runs where. */
#ifndef CK_TARGET_H
#define CK_TARGET_H

#include <cukiln/cukiln.h>

enum {
    CK_TARGET_MIN = 20,
    CK_TARGET_MAX = 499 /* so that a value of __CUDA_ARCH__, such as 800, is not taken for a target */
};

struct ck_span {
    const char *text;
    size_t length;
};

/* A short text, returned by value. */
struct ck_label {
    char text[40];
};

struct ck_span ck_span(const char *text);
bool ck_span_is(struct ck_span span, const char *text);

/* Takes the next item off a list split by commas, semicolons or spaces. False at its end. */
bool ck_list_next(const char **list, struct ck_span *item);

/* Reads 86, 8.6, sm_86 or compute_90a, in either case. An SM is a target with no suffix. */
cukiln_status ck_target_parse(struct ck_span text, cukiln_tier *target);

bool ck_tier_valid(cukiln_tier tier);
int ck_tier_compare(cukiln_tier a, cukiln_tier b);
bool ck_tier_runs_on(cukiln_tier tier, uint32_t sm);
bool ck_sm_is_tegra(uint32_t sm);

/* Whether a device can run machine code made for `built`, given that it can run that code's tier. */
bool ck_cubin_runs_on(uint32_t built, uint32_t sm);

struct ck_label ck_tier_label(cukiln_tier tier);    /* "90a" */
struct ck_label ck_version_label(uint32_t version); /* 12080 is "12.8" */

#endif
