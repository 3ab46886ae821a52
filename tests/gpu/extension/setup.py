import os

from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

build_ext = BuildExtension
if os.environ.get("WAY") == "class":
    from cukiln.extensions import linked

    build_ext = linked(base=BuildExtension)

extension = CUDAExtension("rows", ["operator.cpp", "kernels.cu"],
                          extra_compile_args={"nvcc": ["-U__CUDA_NO_HALF_CONVERSIONS__"], "cxx": ["-O0", "-g0"]})
setup(name="rows", ext_modules=[extension], cmdclass={"build_ext": build_ext})
