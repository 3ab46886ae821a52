// -rdc code, which stays a fatbin beside the table.
#include "program.h"

static __global__ void set(int *value)
{
    *value = 77;
}

void run_relocatable()
{
    int *value;
    cudaMalloc(&value, sizeof *value);
    set<<<1, 1>>>(value);
    printf("relocatable: %d\n", fetch(value));
}
