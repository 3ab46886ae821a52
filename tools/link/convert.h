/* One link, from the linker's command line to the product and its manifest. */
#ifndef LINK_CONVERT_H
#define LINK_CONVERT_H

#include "link/request.h"

struct conversion_request {
    struct link_request options;
    ck_strings command; /* the linker and its arguments */
    const char *lock;   /* a folder that is locked for as long as the link is wanted; may be NULL */
};

/* `status` is the linker's. Fails only for a reason of cukiln's own, and then leaves no output. */
bool link_convert(struct ck_arena *arena, const struct conversion_request *request, int *status);

#endif
