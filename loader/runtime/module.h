/* An area's one module: unpacked, verified, loaded once, and never replaced. */
#ifndef CK_MODULE_H
#define CK_MODULE_H

#include "runtime/state.h"
#include "table/blob.h"

/* An artifact that has been unpacked and verified, as the driver is to get it. */
struct ck_image {
    const struct ck_artifact *artifact;
    struct ck_memory memory;
    double milliseconds;
};

/* Unpacks the module's index too. Its lock must be held. */
cukiln_status ck_image_unpack(const struct ck_module *module, struct ck_image *image);

/* Makes sure that the area has its kernels and variables, and loads nothing. _DAMAGED or _FORMAT. */
cukiln_status ck_module_index(cukiln_runtime *runtime, struct ck_module *module);

/* Loads `image->artifact` unless it is loaded already, and frees the image's memory, which is empty
 * if it is still packed. If `exact`, any other identity being fixed is a conflict. The context must be
 * current. */
cukiln_status ck_module_load(cukiln_runtime *runtime, struct ck_module *module, struct ck_image *image,
                             bool exact);

/* Binds the context, and makes sure that the area is loaded, as whatever is fixed or selected. */
cukiln_status ck_module_use(cukiln_runtime *runtime, struct ck_module *module);

#endif
