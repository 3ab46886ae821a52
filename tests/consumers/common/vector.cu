#include "factor.h"

extern "C" __global__ void scale(float *x)
{
    x[threadIdx.x] *= FACTOR;
}

template <class T, int N> __global__ void fill(T *x)
{
    *x = N;
}
