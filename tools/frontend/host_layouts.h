/* Holds the types that the host headers declare to the layouts that they have in the kernels. */
#ifndef HOST_LAYOUTS_H
#define HOST_LAYOUTS_H

#include "code/members.h"
#include "frontend/host_probe.h"

/* Fills in the rest of each declaration from its name and spelling. `members` has the device's for each. */
bool host_layouts_assert(struct host_probe *probe, host_declarations declared, const ck_members *members);

#endif
