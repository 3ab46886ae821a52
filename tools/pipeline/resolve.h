/* Works out each area's tiers and SMs, from its settings or its files, and refuses what cannot be built. */
#ifndef RESOLVE_H
#define RESOLVE_H

#include "frontend/frontend.h"

/* What is kept from one area to the next. */
struct resolver {
    /* These are given. */
    struct ck_arena *arena;
    const struct project *project;
    const struct toolchain *toolchain;

    ck_tiers native;
    ck_tiers all_tiers; /* of every area */
    ck_tiers wanted;    /* SMs that the project lists, for an area that lists none */
    ck_tiers served;
};

struct area_targets {
    ck_tiers tiers;
    ck_tiers sms;      /* that get a cubin */
    ck_tiers unserved; /* asked for, and below its tiers */
    ck_tiers own;      /* each source's, in their order, if they are PTX or cubins; so not sorted */
};

bool resolve_area(struct resolver *resolver, const struct area_spec *spec, const struct frontend *frontend,
                  struct area_targets *targets);

/* The checks that need every area. */
bool resolve_project(struct resolver *resolver);

/* Whether the settings let this tier's PTX ship. */
bool ships_ptx(const struct area_spec *spec, ck_tiers tiers, cukiln_tier tier);

#endif
