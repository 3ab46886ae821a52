/* One link, from the linker's command line to the product and its manifest. */
#ifndef LINK_CONVERT_H
#define LINK_CONVERT_H

#include "link/request.h"

struct conversion_request {
    struct link_request options;
    ck_strings command; /* the linker and its arguments */
    /* A folder that all links of one `cukiln link` share, and that is locked for as long as they are wanted.
     * It is NULL where the command is the linker itself. */
    const char *shared_folder;
};

struct conversion_result {
    int status; /* the linker's */
    bool has_manifest;
};

/* Fails only for a reason of cukiln's own, and then leaves no output. */
bool link_convert(struct ck_arena *arena, const struct conversion_request *request,
                  struct conversion_result *result);

#endif
