/* The calls of NVIDIA's runtime that a product's link wraps. tests/link holds them to each toolkit's headers.
 */
#ifndef CK_CUDART_CALLS_H
#define CK_CUDART_CALLS_H

/* X(name). These are what nvcc's generated code registers a module with. */
/* clang-format off */
#define CK_REGISTRATION_CALLS(X) \
    X(__cudaRegisterFatBinary) \
    X(__cudaRegisterFatBinaryEnd) \
    X(__cudaRegisterFunction) \
    X(__cudaRegisterVar) \
    X(__cudaRegisterManagedVar) \
    X(__cudaUnregisterFatBinary) \
    X(__cudaInitModule)
/* clang-format on */

/* X(name, parameters, use). These take the address of a kernel or a variable. `parameters` is a count of
 * integers and pointers, or LAUNCH. `use` finds the address among them; they are named a, b, c and so on.
 *
 * CUDA 12's cudaLaunchCooperativeKernelMultiDevice is left out, since it does not see a module that has just
 * been registered. A product that calls it is thus registered at start-up. */
/* clang-format off */
#define CK_ADDRESS_CALLS(X) \
    X(__cudaGetKernel, 2, use(b)) \
    X(cudaGetKernel, 2, use(b)) \
    X(cudaGetFuncBySymbol, 2, use(b)) \
    X(cudaLaunchKernel, LAUNCH, use(a)) \
    X(cudaLaunchKernel_ptsz, LAUNCH, use(a)) \
    X(cudaLaunchCooperativeKernel, LAUNCH, use(a)) \
    X(cudaLaunchCooperativeKernel_ptsz, LAUNCH, use(a)) \
    X(cudaLaunchKernelExC, 3, use(b)) \
    X(cudaLaunchKernelExC_ptsz, 3, use(b)) \
    X(cudaFuncGetAttributes, 2, use(b)) \
    X(cudaFuncGetName, 2, use(b)) \
    X(cudaFuncGetParamCount, 2, use(a)) \
    X(cudaFuncGetParamInfo, 4, use(a)) \
    X(cudaFuncSetAttribute, 3, use(a)) \
    X(cudaFuncSetCacheConfig, 2, use(a)) \
    X(cudaFuncSetSharedMemConfig, 2, use(a)) \
    X(cudaOccupancyAvailableDynamicSMemPerBlock, 4, use(b)) \
    X(cudaOccupancyMaxActiveBlocksPerMultiprocessor, 4, use(b)) \
    X(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, 5, use(b)) \
    X(cudaOccupancyMaxActiveClusters, 3, use(b)) \
    X(cudaOccupancyMaxPotentialClusterSize, 3, use(b)) \
    X(cudaGetSymbolAddress, 2, use(b)) \
    X(cudaGetSymbolSize, 2, use(b)) \
    X(cudaMemcpyFromSymbol, 5, use(b)) \
    X(cudaMemcpyFromSymbol_ptds, 5, use(b)) \
    X(cudaMemcpyFromSymbolAsync, 6, use(b)) \
    X(cudaMemcpyFromSymbolAsync_ptsz, 6, use(b)) \
    X(cudaMemcpyToSymbol, 5, use(a)) \
    X(cudaMemcpyToSymbol_ptds, 5, use(a)) \
    X(cudaMemcpyToSymbolAsync, 6, use(a)) \
    X(cudaMemcpyToSymbolAsync_ptsz, 6, use(a)) \
    X(cudaGraphAddMemcpyNodeFromSymbol, 9, use(f)) \
    X(cudaGraphAddMemcpyNodeToSymbol, 9, use(e)) \
    X(cudaGraphMemcpyNodeSetParamsFromSymbol, 6, use(c)) \
    X(cudaGraphMemcpyNodeSetParamsToSymbol, 6, use(b)) \
    X(cudaGraphExecMemcpyNodeSetParamsFromSymbol, 7, use(d)) \
    X(cudaGraphExecMemcpyNodeSetParamsToSymbol, 7, use(c)) \
    X(cudaGraphAddKernelNode, 5, use_kernel_node(e)) \
    X(cudaGraphKernelNodeSetParams, 2, use_kernel_node(b)) \
    X(cudaGraphExecKernelNodeSetParams, 3, use_kernel_node(c)) \
    X(cudaGraphAddNode, 6, use_node(is_cuda_12() ? e : f)) \
    X(cudaGraphAddNode_v2, 6, use_node(f)) \
    X(cudaGraphNodeSetParams, 2, use_node(b)) \
    X(cudaGraphExecNodeSetParams, 3, use_node(c))
/* clang-format on */

#endif
