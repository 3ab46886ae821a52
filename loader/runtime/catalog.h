/* What a catalog holds. catalog.c opens one, and listing.c answers questions about it. */
#ifndef CK_CATALOG_H
#define CK_CATALOG_H

#include "table/table.h"

#include <cukiln/catalog.h>

struct cukiln_catalog {
    struct ck_table table;   /* with every area's index read */
    cukiln_table descriptor; /* as --embed file would have generated it */
    cukiln_blob bytes;       /* unless there is a path */
    char *path;              /* absolute */
};

#endif
