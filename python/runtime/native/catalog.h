/* The type Catalog: an open table, with a runtime for each device that has used it. */
#ifndef CATALOG_H
#define CATALOG_H

#include "module.h"

enum {
    MOST_DEVICES = 128
};

/* The GIL guards every field. */
struct catalog {
    PyObject base;
    cukiln_catalog *table;
    cukiln_options options;
    cukiln_runtime *runtimes[MOST_DEVICES]; /* by ordinal; NULL until the first use */
    size_t users;                           /* calls that are under way. The last of them finishes a close */
    bool closed;
};

extern PyType_Spec catalog_spec;

/* One call's use of a runtime, made without the GIL. */
struct use {
    struct catalog *catalog;
    cukiln_runtime *runtime;
    int device;
    PyThreadState *thread;
    struct CUctx_st *found; /* the thread's context, or NULL. Frameworks take their current device from it */
};

/* False, with an exception, if the table is closed. */
bool catalog_is_open(const struct catalog *catalog);

/* Opens the runtime for a device, which may be CUKILN_DEVICE_CURRENT, and releases the GIL. False, with an
 * exception and with the GIL, after a failure. */
bool use_begin(struct use *use, struct catalog *catalog, int device);

/* Takes the GIL back, and leaves the thread on the device that it had. False, with an exception, unless
 * `status` is CUKILN_OK. */
bool use_end(struct use *use, cukiln_status status);

#endif
