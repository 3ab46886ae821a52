/* Puts questions to the host's compiler about the headers of an area's "host_header". */
#ifndef HOST_PROBE_H
#define HOST_PROBE_H

#include "emit/built.h"
#include "frontend/toolchain.h"

struct host_probe {
    struct toolchain *toolchain;
    const char *root;
    const struct built_area *area;
    enum language language;
    struct ck_outcome outcome; /* of the last run */
};

/* Runs the compiler on the headers alone. */
bool host_probe_run(struct host_probe *probe, ck_strings options);

/* Compiles each of `bodies` as a function's after the headers and `prelude`, and sets those to NULL that the
 * compiler refuses. False if it refuses something else, such as the headers. */
bool host_probe_try(struct host_probe *probe, ck_strings options, const char *prelude, ck_strings bodies);

#endif
