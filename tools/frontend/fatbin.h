/* What the planner and `cukiln link` ask about a fatbin. The rest of this front end is behind frontend.h. */
#ifndef FRONTEND_FATBIN_H
#define FRONTEND_FATBIN_H

#include "pack/area.h"

/* Whether these bytes are exactly one fatbin that can become an area; if not, the message says why. It reads
 * only the headers. */
bool fatbin_fits_area(struct ck_bytes fatbin);

/* Gives the area an artifact for each of the file's entries, with no size or hash yet. */
bool fatbin_read_artifacts(struct ck_arena *arena, const char *path, struct ck_area *area);

#endif
