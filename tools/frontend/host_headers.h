/* Asks the host's compiler what the headers of "host_header" read and declare, as C and as C++. */
#ifndef HOST_HEADERS_H
#define HOST_HEADERS_H

#include "emit/built.h"
#include "frontend/toolchain.h"

/* Before any compile: sets the `host` of each area that has such headers, with its inputs. */
bool host_headers_open(struct toolchain *toolchain, const struct project *project, built_areas areas);

/* Once the areas have their kernels: finds which types of their parameters the headers declare, and how to
 * check their layouts. */
bool host_headers_find_types(struct toolchain *toolchain, const char *root, built_areas areas);

#endif
