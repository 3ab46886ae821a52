// The host reads a managed variable before any call of the runtime has named its module.
#include "program.h"

__managed__ int counter = 5;

static __global__ void count()
{
    atomicAdd(&counter, 1);
}

void run_managed()
{
    const int before = counter;
    count<<<1, 32>>>();
    cudaDeviceSynchronize();
    printf("managed: %d, then %d\n", before, counter);
}
