/* An area's one module: unpacked, verified, loaded once, and never replaced. */
#ifndef CK_MODULE_H
#define CK_MODULE_H

#include "runtime/state.h"

/* An artifact that has been unpacked and verified. */
struct ck_image {
    const struct ck_artifact *artifact;
    uint8_t *bytes;
    double milliseconds;
};

cukiln_status ck_image_unpack(const struct ck_module *module, struct ck_image *image);

/* Loads `image->artifact` unless it is loaded already, and frees the image's bytes, which may still be
 * packed (NULL). If `exact`, any other identity being fixed is a conflict. The context must be current. */
cukiln_status ck_module_load(cukiln_runtime *runtime, struct ck_module *module, struct ck_image *image,
                             bool exact);

/* Binds the context, and makes sure that the area is loaded, as whatever is fixed or selected. */
cukiln_status ck_module_use(cukiln_runtime *runtime, struct ck_module *module);

#endif
