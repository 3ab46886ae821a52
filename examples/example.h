/* What the examples share. They use the sample kernels, and exit with 77 where there is no GPU. */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include "demo_launch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* For any call that returns 0 on success, cukiln's or another library's. */
#define MUST(call) must((int)(call), #call)

static inline void must(int result, const char *call)
{
    if (result != 0) {
        fprintf(stderr, "%s gave %d. %s\n", call, result, cukiln_error_message());
        exit(1);
    }
}

static inline void require_gpu(void)
{
    const char *required = getenv("CUKILN_REQUIRE_GPU");
    if (cukiln_driver_start(NULL) != CUKILN_OK) {
        printf("No kernel ran: %s\n", cukiln_error_message());
        exit(required && strcmp(required, "1") == 0 ? 1 : 77);
    }
}

static inline cukiln_runtime *open_demo(void)
{
    cukiln_runtime *runtime;
    require_gpu();
    MUST(cukiln_open(&demo_table, NULL, &runtime));
    return runtime;
}

#endif
