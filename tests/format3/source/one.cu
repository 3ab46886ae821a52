struct Pair { char tag; double value; };
namespace ns { __constant__ float gain = 2; }
extern "C" __global__ void mixed(char a, Pair b, short c, float4 d, double *out) { *out = a + b.value + c + d.w * ns::gain; }
namespace ns { template <class T> __global__ void fill(T *p) { *p = 1; } }
#if __CUDA_ARCH__ >= 900
extern "C" __global__ void __launch_bounds__(128) __cluster_dims__(2, 1, 1) late() {}
#endif
#if __CUDA_ARCH__ >= 900
extern "C" __global__ void __block_size__((32, 1, 1), (2, 1, 1)) counts_clusters() {}
#endif
