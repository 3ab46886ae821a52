/* Tells the modules of a device link (nvcc -rdc) from the others, in an executable or a shared library. */
#ifndef FOREIGN_LINKS_H
#define FOREIGN_LINKS_H

#include "inspect/foreign/model.h"

/* Marks the linked modules that were found in these bytes, and their inputs. */
void foreign_find_links(struct ck_bytes bytes, struct foreign_file *file);

#endif
