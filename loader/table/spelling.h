/* The many ways in which C++ spells one integer, or one built-in type. */
#ifndef CK_SPELLING_H
#define CK_SPELLING_H

#include "table/tokens.h"

struct ck_integer {
    bool negative;
    unsigned long long magnitude;
    bool has_cast;
    struct ck_span type; /* that of its cast, or else what its literal gives it: "unsigned int" for 64u */
};

/* Reads 64, 64u, 0x40, -1, true, 'a' or nullptr, with or without one cast before it. False for other text. */
bool ck_integer_read(struct ck_span text, struct ck_integer *integer);

/* Whether two types have the same specifiers, in whatever order: "const unsigned" and "unsigned int const"
 * do, and so do "uint8_t" and "unsigned char". Only the words before any '*' or '&' count. */
bool ck_specifiers_equal(struct ck_span a, struct ck_span b);

/* Takes any such specifiers off the start of `*text`. */
void ck_specifiers_skip(struct ck_span *text);

/* Whether a namespace is named as those are that libraries declare inline, to hold a version: v2, __4,
 * __cxx11, abi_3 or THRUST_300001_SM_900_NS. A symbol does not say which namespaces are inline. */
bool ck_is_version_namespace(struct ck_span name);

/* Whether the words are the same, or the typed one is CUDA's typedef of the other, as half is of __half. A
 * signature holds no typedefs, so a half there is the source's own type. */
bool ck_word_names(struct ck_span typed, struct ck_span in_signature);

#endif
