/* Where the bytes of device code go: by file or area, by target, and by kernel. */
#ifndef SIZES_H
#define SIZES_H

#include "inspect/contents.h"
#include "report/report.h"

/* Foreign code must have been read with its kernels. The text has only the largest kernels, unless
 * `every_kernel` is set. Fails if a table's artifact cannot be unpacked. */
bool report_sizes(const struct contents *contents, bool every_kernel, struct report *report);

#endif
