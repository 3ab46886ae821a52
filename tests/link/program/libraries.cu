// Templates, a lambda, Thrust, CUB and a constant: kernels that only host code names.
#include "program.h"

#include <cub/device/device_reduce.cuh>
#include <thrust/device_vector.h>
#include <thrust/sequence.h>
#include <thrust/transform.h>

__constant__ int offset;

template <class Function> __global__ void apply(int *values, Function function)
{
    values[threadIdx.x] = function(values[threadIdx.x]) + offset;
}

void run_libraries()
{
    const int three = 3;
    thrust::device_vector<int> values(257);
    int *raw = thrust::raw_pointer_cast(values.data());
    thrust::sequence(values.begin(), values.end());
    thrust::transform(values.begin(), values.end(), values.begin(), thrust::negate<int>());
    cudaMemcpyToSymbol(offset, &three, sizeof three);
    apply<<<1, 256>>>(raw, [=] __device__(int value) { return value * three; });
    size_t size = 0;
    cub::DeviceReduce::Sum(nullptr, size, raw, raw + 256, 256);
    thrust::device_vector<char> scratch(size);
    cub::DeviceReduce::Sum(thrust::raw_pointer_cast(scratch.data()), size, raw, raw + 256, 256);
    printf("libraries: %d\n", fetch(raw + 256));
}
