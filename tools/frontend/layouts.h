/* Learns where the device's compiler puts the members of the structs that kernels take, so that the typed
 * functions can hold a host header to that. Only debug information tells it, and asking for that changes the
 * code. So this is a second compile, whose code is thrown away. */
#ifndef LAYOUTS_H
#define LAYOUTS_H

#include "frontend/frontend.h"
#include "nvrtc/nvrtc.h"

/* A compile's cache key must hold this answer. */
bool layouts_are_wanted(const struct unit *unit);

/* Each adds to the `declarations` of a compile that has succeeded. The first needs cicc's input to be still
 * in the workspace, and `ptx` is empty for a source that is to be linked. */
bool layouts_ask_cicc(struct workspace *work, const struct unit *unit, struct ck_bytes ptx,
                      const char **declarations);
bool layouts_ask_nvrtc(struct ck_arena *arena, const struct ck_nvrtc *nvrtc, struct ck_nvrtc_job job,
                       struct ck_bytes ptx, const char **declarations);

#endif
