/* Names: which are allowed, which are near a mistyped one, and which a C++ source name stands for. */
#ifndef CK_NAME_H
#define CK_NAME_H

#include "table/target.h"

bool ck_is_identifier(const char *text);

/* Whether a table or an area may have this name. */
bool ck_name_valid(const char *name);

/* The nearest few of the candidates offered for `wanted`. Start with that field alone set. */
struct ck_suggestions {
    const char *wanted;
    size_t count;
    struct ck_span names[3];
    size_t distances[3];
};

struct ck_advice {
    char text[300];
};

void ck_suggest(struct ck_suggestions *suggestions, struct ck_span candidate);

/* "; did you mean a, b?", or "" if nothing was near. */
struct ck_advice ck_advice(const struct ck_suggestions *suggestions);

/* Whether `name` is the signature "ns::tile<float, 64>(float*)", or that without its parameters, or
 * without its template arguments too. Spaces do not count, and an anonymous namespace may be left out. */
bool ck_signature_matches(const char *signature, const char *name);

/* "ns::tile" */
struct ck_span ck_signature_stem(const char *signature);

#endif
