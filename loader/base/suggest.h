/* Finds the names that are near a mistyped one. */
#ifndef CK_SUGGEST_H
#define CK_SUGGEST_H

#include "base/text.h"

/* The nearest few of the candidates offered for `wanted`. Start with that field alone set. */
struct ck_suggestions {
    const char *wanted;
    size_t count;
    struct ck_span names[3];
    size_t distances[3];
};

void ck_suggest(struct ck_suggestions *suggestions, struct ck_span candidate);

/* "; did you mean a, b?", or "" if nothing was near. */
struct ck_label ck_advice(const struct ck_suggestions *suggestions);

#endif
