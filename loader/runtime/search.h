/* Finds the one kernel, or variable, of a loaded area that a source name fits best. */
#ifndef CK_SEARCH_H
#define CK_SEARCH_H

#include "runtime/state.h"
#include "table/signature.h"

struct ck_candidate {
    const char *symbol;
    const char *title; /* how a message names it */
    uint64_t tiers;
};

/* Only the best fits in the whole area count. So if they are all in other tiers, the name finds nothing, and
 * never a poorer fit in the loaded tier. */
struct ck_search {
    uint64_t loaded_tier; /* its bit */
    enum ck_match best;
    uint64_t tiers;            /* of the best fits */
    struct ck_candidate found; /* a best fit in the loaded tier; its symbol is NULL if there is none */
    bool ambiguous;            /* there are several */
    struct ck_text choices;    /* their titles, one a line */
    char buffer[3072];
};

void ck_search_start(struct ck_search *search, const struct ck_module *module);

/* True if the candidate is now the one that is `found`. */
bool ck_search_offer(struct ck_search *search, struct ck_candidate candidate, enum ck_match match);

#endif
