#include <ATen/ops/empty_like.h>
#include <c10/cuda/CUDAException.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/library.h>

void normalize(bool is_half, const void *in, void *out, int rows, int columns, void *stream);

static at::Tensor normalize_tensor(const at::Tensor &in)
{
    at::Tensor out = at::empty_like(in);
    normalize(in.scalar_type() == at::kHalf, in.data_ptr(), out.data_ptr(), static_cast<int>(in.size(0)),
              static_cast<int>(in.size(1)), c10::cuda::getCurrentCUDAStream().stream());
    C10_CUDA_KERNEL_LAUNCH_CHECK();
    return out;
}

TORCH_LIBRARY(rows, library)
{
    library.def("normalize", normalize_tensor);
}
