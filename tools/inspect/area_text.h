/* An area as `list` prints it. */
#ifndef AREA_TEXT_H
#define AREA_TEXT_H

#include "pack/area.h"

/* Its artifacts, kernels and variables, each under a name by which the loader finds it. One that was read
 * from a manifest also has each kernel's registers and spills. */
void print_area(const struct ck_area *area);

#endif
