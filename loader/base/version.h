/* This release's number, as text. */
#ifndef CK_VERSION_H
#define CK_VERSION_H

#include <cukiln/cukiln.h>

#define CUKILN_QUOTE(text) #text
#define CUKILN_DOTTED(a, b, c) CUKILN_QUOTE(a) "." CUKILN_QUOTE(b) "." CUKILN_QUOTE(c)
#define CUKILN_VERSION CUKILN_DOTTED(CUKILN_VERSION_MAJOR, CUKILN_VERSION_MINOR, CUKILN_VERSION_PATCH)

#endif
