extern "C" __global__ void two(int *p) { __shared__ int s[8]; s[*p] = 2; __syncthreads(); *p = s[1]; }
