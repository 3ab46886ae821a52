/* The source names that stand for a C++ kernel's signature, or for a variable's name. */
#ifndef CK_SIGNATURE_H
#define CK_SIGNATURE_H

#include "base/text.h"

/* How well a name fits, from worst to best. The examples are for "ns::tile<float, 64u>(float const*)". */
enum ck_match {
    CK_MATCH_NONE,
    CK_MATCH_SHORTENED, /* it leaves out an inline namespace, an ABI tag or a whole list of template arguments
                         */
    CK_MATCH_RESPELLED, /* it says the same in other words: "ns::tile<float, 64>(const float *)" */
    CK_MATCH_PREFIX,    /* it is the same text, but ends before a list: "ns::tile", "ns::tile<float,64u>" */
    CK_MATCH_WHOLE      /* it is the same text, but for spaces */
};

enum ck_match ck_signature_match(const char *signature, const char *name);

/* The same, and much quicker, but it finds only the two best kinds of fit. */
enum ck_match ck_signature_match_text(const char *signature, const char *name);

bool ck_equal_but_for_spaces(const char *a, const char *b);

/* "ns::tile" */
struct ck_span ck_signature_stem(const char *signature);

#endif
