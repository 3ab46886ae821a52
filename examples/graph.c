/* Captures a launch into a CUDA graph and replays it. cuda.h gives the prototypes, and nothing links -lcuda.
 */
#include "example.h"

#include <cuda.h>

#define FIND(variable, name)                                               \
    __typeof__(&(name)) variable; /* NOLINT(bugprone-macro-parentheses) */ \
    MUST(CUKILN_DRIVER_SYMBOL(name, &(variable)))

int main(void)
{
    cukiln_runtime *runtime = open_demo();
    FIND(begin_capture, cuStreamBeginCapture);
    FIND(end_capture, cuStreamEndCapture);
    FIND(instantiate, cuGraphInstantiate);
    FIND(replay, cuGraphLaunch);
    FIND(destroy_executable, cuGraphExecDestroy);
    FIND(destroy_graph, cuGraphDestroy);

    float x = 1;
    cukiln_launch_config config = {.grid = {1, 1, 1}, .block = {1, 1, 1}};
    cukiln_buffer buffer;
    MUST(cukiln_stream_create(runtime, &config.stream));
    MUST(cukiln_alloc(runtime, config.stream, sizeof x, &buffer));
    MUST(cukiln_copy_to_device(runtime, config.stream, &buffer, 0, &x, sizeof x));

    CUgraph graph;
    CUgraphExec executable;
    MUST(begin_capture(config.stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    MUST(demo_vector_scale_f32(runtime, &config, 1, 2.0F, cukiln_pointer(&buffer)));
    MUST(end_capture(config.stream, &graph));
    MUST(instantiate(&executable, graph, 0));
    for (int i = 0; i < 10; i++)
        MUST(replay(executable, config.stream));
    MUST(cukiln_copy_to_host(runtime, config.stream, &buffer, 0, &x, sizeof x));
    printf("doubled ten times, 1 is %g\n", x);

    MUST(destroy_executable(executable));
    MUST(destroy_graph(graph));
    MUST(cukiln_free(runtime, config.stream, &buffer));
    MUST(cukiln_stream_destroy(runtime, config.stream));
    cukiln_close(runtime);
    return x != 1024;
}
