/* Runs one kernel of the corpus and prints the time of its result, on the clock that the caller started it
 * by. It is built three ways, which differ only in how they get to the launch: with WITH_CUKILN; with nvcc,
 * for the CUDA runtime; and plainly, to give the driver a bare cubin. */
#include "timing.h"

#if defined(WITH_CUKILN)
#include "corpus.h"
#elif defined(__CUDACC__)
#include "corpus/common.cuh"
#undef IF_BF16 /* the runtime cannot have kernels that only some tiers define */
#define IF_BF16(kernels)
#include "corpus/unary.cu"
#endif

int main(int argc, char **argv)
{
    float x = 3;
#if defined(__CUDACC__)
    float *device;
    MUST(cudaMalloc(&device, sizeof x));
    MUST(cudaMemcpy(device, &x, sizeof x, cudaMemcpyHostToDevice));
    neg_f32<<<1, 1>>>(device, device, 1, Layout{1, {1}, {1}});
    MUST(cudaMemcpy(&x, device, sizeof x, cudaMemcpyDeviceToHost));
#else
    CUfunction function;
#if defined(WITH_CUKILN)
    cukiln_runtime *runtime;
    const cukiln_options options = {
        .size = sizeof options, .preload = (cukiln_area[]){CORPUS_UNARY}, .preload_count = argc > 1};
    MUST(cukiln_open(&corpus_table, &options, &runtime));
    MUST(cukiln_function(runtime, CORPUS_UNARY_NEG_F32, &function));
    (void)argv;
#else
    CUmodule module;
    MUST(argc != 2);
    ready_context();
    void *cubin = read_whole(argv[1]);
    MUST(cuModuleLoadData(&module, cubin));
    MUST(cuModuleGetFunction(&function, module, "neg_f32"));
    free(cubin);
#endif
    CUdeviceptr device;
    void *values[] = {&device, &device, &(unsigned long long){1}, &ONE_ELEMENT};
    MUST(cuMemAlloc(&device, sizeof x));
    MUST(cuMemcpyHtoD(device, &x, sizeof x));
    MUST(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, NULL, values, NULL));
    MUST(cuMemcpyDtoH(&x, device, sizeof x));
#endif
    printf("%.6f\n", seconds());
    return x != -3;
}
