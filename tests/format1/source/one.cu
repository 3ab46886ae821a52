struct Pair { char tag; double value; };
extern "C" __global__ void mixed(char a, Pair b, short c, float4 d, double *out) { *out = a + b.value + c + d.w; }
namespace ns { template <class T> __global__ void fill(T *p) { *p = 1; } }
template __global__ void ns::fill<int>(int *);
#if __CUDA_ARCH__ >= 900
extern "C" __global__ void late() {}
#endif
