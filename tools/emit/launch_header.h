/* The text of NAME_launch.h: a typed function for each handle, and for each family. */
#ifndef LAUNCH_HEADER_H
#define LAUNCH_HEADER_H

#include "emit/handles.h"

/* Its include guard starts with this, which tells it from any other file of its name. */
#define LAUNCH_HEADER_GUARD "CUKILN_LAUNCHES_"

struct ck_bytes emit_launch_header(struct ck_arena *arena, const struct table_handles *handles);

#endif
