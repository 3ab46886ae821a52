/* This release's number, as text. */
#ifndef CK_VERSION_H
#define CK_VERSION_H

#include <cukiln/cukiln.h>

#define CUKILN_QUOTE(text) #text
#define CUKILN_DOTTED(a, b, c) CUKILN_QUOTE(a) "." CUKILN_QUOTE(b) "." CUKILN_QUOTE(c)
#define CUKILN_VERSION CUKILN_DOTTED(CUKILN_VERSION_MAJOR, CUKILN_VERSION_MINOR, CUKILN_VERSION_PATCH)

/* Leaves "NAME VERSION" in the .comment section of whatever links this object, for a bill of materials. That
 * section is never loaded, and strip keeps it. */
#define CK_PART_MARK "cukiln-part: "
#ifdef __ELF__
#define CK_MARK_PART(name_and_version) __asm__(".ident \"" CK_PART_MARK name_and_version "\"")
#else
#define CK_MARK_PART(name_and_version) _Static_assert(1, name_and_version)
#endif

#endif
