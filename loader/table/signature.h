/* The source names that stand for a C++ kernel's signature. */
#ifndef CK_SIGNATURE_H
#define CK_SIGNATURE_H

#include "base/text.h"

/* Whether `name` is the signature "ns::tile<float, 64>(float*)", or that without its parameters, or
 * without its template arguments too. Spaces do not count, and an anonymous namespace may be left out. */
bool ck_signature_matches(const char *signature, const char *name);

/* "ns::tile" */
struct ck_span ck_signature_stem(const char *signature);

#endif
