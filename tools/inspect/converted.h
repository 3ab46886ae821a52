/* Takes out of a comparison what only seems to differ: nvcc's empty fatbins, and the fatbins that cukiln link
 * made into areas. A module that is set aside keeps its number, and has no entries. */
#ifndef CONVERTED_H
#define CONVERTED_H

#include "inspect/contents.h"

/* Sets aside each fatbin of one side that is an area of the other, with the same code and headers, and
 * removes that area. Returns how many there were. */
size_t set_aside_converted(struct ck_arena *arena, struct contents *with_fatbins,
                           struct contents *with_areas);

/* Sets aside the empty fatbins too, and removes the files that then have nothing left. */
void set_aside_empty(struct contents *contents);

#endif
