// Each call of the runtime that takes a kernel's or a variable's address, as the first use of a module. It
// has no global symbol, so one object can be linked many times.
#include "program.h"

static __global__ void kernel(int *out)
{
    *out = 41;
}
static __device__ int variable = 42;

struct State {
    int *out;
    int host = 7;
    size_t size = 0;
    void *arguments[1] = {&out};
    cudaGraph_t graph;
    cudaGraphExec_t exec = nullptr;
    cudaGraphNode_t node;
    cudaKernelNodeParams kernel_node = {(void *)kernel, dim3(1), dim3(1), 0, arguments, nullptr};
    cudaGraphNodeParams any_node = {cudaGraphNodeTypeKernel};
    cudaLaunchConfig_t config = {dim3(2), dim3(1)};
};

extern const void *other_kernel; // of a module that is in use already

static void add_other_kernel(State &s)
{
    cudaKernelNodeParams other = s.kernel_node;
    other.func = (void *)other_kernel;
    cudaGraphAddKernelNode(&s.node, s.graph, nullptr, 0, &other);
}

static void add_copy(State &s, bool to_host)
{
    if (to_host)
        cudaGraphAddMemcpyNode1D(&s.node, s.graph, nullptr, 0, &s.host, s.out, 4, cudaMemcpyDeviceToHost);
    else
        cudaGraphAddMemcpyNode1D(&s.node, s.graph, nullptr, 0, s.out, &s.host, 4, cudaMemcpyHostToDevice);
}

static void instantiate(State &s)
{
    cudaGraphInstantiate(&s.exec, s.graph, 0);
}

#define CALL(prepare, name, ...)     \
    if (call-- == 0) {               \
        prepare;                     \
        *result = name(__VA_ARGS__); \
        return #name;                \
    }

static const char *make_call(int call, State &s, cudaError_t *result)
{
    const void *f = (const void *)kernel;
    const void *v = &variable;
    const cudaMemcpyKind up = cudaMemcpyHostToDevice, down = cudaMemcpyDeviceToHost;
    cudaKernel_t handle;
    cudaFunction_t function;
    cudaFuncAttributes attributes;
    const char *name;
    void *address;
    size_t offset;
    CALL((kernel<<<1, 1>>>(s.out)), cudaGetLastError)
    CALL(, cudaGetKernel, &handle, f)
    CALL(, cudaGetFuncBySymbol, &function, f)
    CALL(, cudaLaunchKernel, f, dim3(1), dim3(1), s.arguments, 0, 0)
    CALL(, cudaLaunchCooperativeKernel, f, dim3(1), dim3(1), s.arguments, 0, 0)
    CALL(, cudaLaunchKernelExC, &s.config, f, s.arguments)
    CALL(, cudaFuncGetAttributes, &attributes, f)
    CALL(, cudaFuncGetName, &name, f)
    CALL(, cudaFuncGetParamInfo, f, 0, &offset, &s.size)
    CALL(, cudaFuncSetAttribute, f, cudaFuncAttributeMaxDynamicSharedMemorySize, 65536)
    CALL(, cudaFuncSetCacheConfig, f, cudaFuncCachePreferL1)
    CALL(, cudaFuncSetSharedMemConfig, f, cudaSharedMemBankSizeDefault)
    CALL(, cudaOccupancyAvailableDynamicSMemPerBlock, &s.size, f, 2, 128)
    CALL(, cudaOccupancyMaxActiveBlocksPerMultiprocessor, &s.host, f, 128, 0)
    CALL(, cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, &s.host, f, 128, 0, 0)
    cudaLaunchAttribute cluster = {cudaLaunchAttributeClusterDimension};
    cluster.val.clusterDim = {2, 1, 1};
    CALL((s.config.attrs = &cluster, s.config.numAttrs = 1), cudaOccupancyMaxActiveClusters, &s.host, f,
         &s.config)
    CALL(, cudaOccupancyMaxPotentialClusterSize, &s.host, f, &s.config)
    CALL(, cudaGetSymbolAddress, &address, v)
    CALL(, cudaGetSymbolSize, &s.size, v)
    CALL(, cudaMemcpyFromSymbol, &s.host, v, 4, 0, down)
    CALL(, cudaMemcpyFromSymbolAsync, &s.host, v, 4, 0, down, 0)
    CALL(, cudaMemcpyToSymbol, v, &s.host, 4, 0, up)
    CALL(, cudaMemcpyToSymbolAsync, v, &s.host, 4, 0, up, 0)
    CALL(, cudaGraphAddMemcpyNodeFromSymbol, &s.node, s.graph, nullptr, 0, &s.host, v, 4, 0, down)
    CALL(, cudaGraphAddMemcpyNodeToSymbol, &s.node, s.graph, nullptr, 0, v, &s.host, 4, 0, up)
    CALL(add_copy(s, true), cudaGraphMemcpyNodeSetParamsFromSymbol, s.node, &s.host, v, 4, 0, down)
    CALL(add_copy(s, false), cudaGraphMemcpyNodeSetParamsToSymbol, s.node, v, &s.host, 4, 0, up)
    CALL((add_copy(s, true), instantiate(s)), cudaGraphExecMemcpyNodeSetParamsFromSymbol, s.exec, s.node,
         &s.host, v, 4, 0, down)
    CALL((add_copy(s, false), instantiate(s)), cudaGraphExecMemcpyNodeSetParamsToSymbol, s.exec, s.node, v,
         &s.host, 4, 0, up)
    CALL(, cudaGraphAddKernelNode, &s.node, s.graph, nullptr, 0, &s.kernel_node)
    CALL(add_other_kernel(s), cudaGraphKernelNodeSetParams, s.node, &s.kernel_node)
    CALL((add_other_kernel(s), instantiate(s)), cudaGraphExecKernelNodeSetParams, s.exec, s.node,
         &s.kernel_node)
    CALL(add_other_kernel(s), cudaGraphNodeSetParams, s.node, &s.any_node)
    CALL((add_other_kernel(s), instantiate(s)), cudaGraphExecNodeSetParams, s.exec, s.node, &s.any_node)
#if CUDART_VERSION >= 13000
    CALL(, cudaGraphAddNode, &s.node, s.graph, nullptr, nullptr, 0, &s.any_node)
#else
    CALL(, cudaGraphAddNode, &s.node, s.graph, nullptr, 0, &s.any_node)
    CALL(, cudaGraphAddNode_v2, &s.node, s.graph, nullptr, nullptr, 0, &s.any_node)
#endif
    return nullptr;
}

static bool first_use(int call)
{
    State s;
    cudaMalloc(&s.out, sizeof *s.out);
    cudaMemset(s.out, 0, sizeof *s.out);
    cudaGraphCreate(&s.graph, 0);
    s.any_node.kernel = {(void *)kernel, dim3(1), dim3(1), 0, s.arguments, nullptr};
    cudaError_t result;
    const char *name = make_call(call, s, &result);
    if (!name)
        return false;
    if (!s.exec)
        instantiate(s);
    cudaGraphLaunch(s.exec, 0);
    const cudaError_t end = cudaDeviceSynchronize();
    int now = 0;
    cudaMemcpyFromSymbol(&now, variable, sizeof now);
    printf("%s: %s, then %s; out %d, host %d, size %zu, variable %d\n", name, cudaGetErrorName(result),
           cudaGetErrorName(end), fetch(s.out), s.host, s.size, now);
    return true;
}

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
static const int added = add_fresh_module(first_use, true);
#else
static const int added = add_fresh_module(first_use, false);
#endif
