/* What to call a kernel of which only the symbol is known. A symbol may be any text. */
#ifndef SYMBOLS_H
#define SYMBOLS_H

#include "support/arena.h"

/* "ns::tile<float, 64>(float*)", or the symbol itself if it is not mangled or is too long to demangle. */
const char *symbol_title(struct ck_arena *arena, const char *symbol);

/* "ns::tile": the name that all of a template's instances share. */
const char *symbol_family(struct ck_arena *arena, const char *symbol);

#endif
