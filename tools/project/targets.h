/* Lists of targets as users write them, before a toolkit or a GPU has said what "all" and "native" are. */
#ifndef TARGETS_H
#define TARGETS_H

#include "support/arena.h"
#include "table/target.h"

enum targets_kind {
    TARGETS_DEFAULT,
    TARGETS_LISTED,
    TARGETS_ALL,
    TARGETS_ALL_MAJOR,
    TARGETS_NEWEST_MAJOR,
    TARGETS_NATIVE
};

struct targets {
    enum targets_kind kind;
    ck_tiers list;
};

struct matrix {
    struct targets tiers;
    struct targets sms;
    struct targets ptx;
    bool from_archs;     /* all three come from one list that was written for a fatbin */
    ck_tiers real_archs; /* that list's entries that ask for a cubin */
};

/* Keeps the list in order, and free of repeats. */
void tier_list_add(struct ck_arena *arena, ck_tiers *list, cukiln_tier tier);
bool tier_list_has(ck_tiers list, cukiln_tier tier);
const char *tier_list_text(struct ck_arena *arena, ck_tiers list);

bool parse_tiers(struct ck_arena *arena, const char *text, struct targets *targets);
bool parse_sms(struct ck_arena *arena, const char *text, struct targets *targets);
bool parse_ptx(struct ck_arena *arena, const char *text, struct targets *targets);

/* SMs by number only. */
bool parse_sm_list(struct ck_arena *arena, const char *text, ck_tiers *sms);

/* A list in the form of CMAKE_CUDA_ARCHITECTURES or of TORCH_CUDA_ARCH_LIST. */
bool parse_archs(struct ck_arena *arena, const char *text, struct matrix *matrix);

/* "12.8" is 12080. */
bool parse_driver_version(const char *text, uint32_t *version);

/* Replaces each list that `over` sets. */
void matrix_override(struct matrix *matrix, const struct matrix *over);

const char *targets_text(struct ck_arena *arena, const struct targets *targets);

#endif
