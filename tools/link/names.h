/* The names of a product's table and of its areas. */
#ifndef LINK_NAMES_H
#define LINK_NAMES_H

#include "link/inputs.h"

/* "libfoo" for lib/libfoo.so.1 */
const char *names_for_table(struct ck_arena *arena, const char *output);

/* Gives each fatbin its source's stem as its area. Where stems are alike, the nearest parts of the objects'
 * paths that tell them apart come first, as in gpu_util; and if that is not enough, a number follows. */
void names_give_areas(struct ck_arena *arena, host_objects objects);

#endif
