/* Tells the files that may hold device code in a form that cukiln cannot see into. */
#ifndef FOREIGN_UNOPENED_H
#define FOREIGN_UNOPENED_H

#include "support/arena.h"

/* What the file is, and the way out. NULL for any other file. */
const char *why_unopened(struct ck_bytes file);

#endif
