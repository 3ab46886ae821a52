#ifdef SECOND
#include "sample.h"
#define TABLE sample_table
#define KERNEL SAMPLE_ONE_MIXED
#else
#include "demo.h"
#define TABLE demo_table
#define KERNEL DEMO_VECTOR_SAXPY
#endif

int plugin_run(void)
{
    cukiln_runtime *runtime;
    struct CUfunc_st *function;
    const int failed = *cukiln_error_message() /* would be the other plug-in's */ ||
                       cukiln_open(&TABLE, NULL, &runtime) || cukiln_function(runtime, KERNEL, &function);
    if (!failed)
        cukiln_close(runtime);
    cukiln_fail(CUKILN_ERROR_DRIVER, "left for the other plug-in to find");
    return failed;
}
