"""With no targets given, a table that CMake builds has the machine code of CMake's own CUDA target, or of plain nvcc
where the project does not enable CUDA. cuobjdump takes the reference out of CMake's library."""

import os
import struct
import unittest

from cuobjdump import find_cuobjdump
from support import BUILD, Case, main, needs_toolkit

KERNEL = """#include <cassert>
extern "C" __global__ void k(float *p, int *n) {
    assert(n[1] > 0);
    p[0] = p[1] * p[2] + p[3] / p[4];
#ifdef __CUDA_ARCH__
    n[0] = __CUDA_ARCH__ + __cplusplus + WIDTH;
#endif
#ifdef __CUDA_ARCH_SPECIFIC__
    n[2] = 1;
#endif
#ifdef __OPTIMIZE__
    n[3] = (char)n[4];
#endif
}
"""

WITH_CUDA = """cmake_minimum_required(VERSION 3.22)
set(CMAKE_CUDA_ARCHITECTURES 80-real 89 90a)
project(app CXX CUDA)
find_package(cukiln REQUIRED)
set(CMAKE_CXX_STANDARD 14)
string(APPEND CMAKE_CUDA_FLAGS " --fmad=false -gencode arch=compute_120,code=sm_120 -Xcompiler -Wall --threads 2")
add_compile_options(-Wextra -funsigned-char $<$<COMPILE_LANGUAGE:CUDA>:--prec-div=false>)
add_library(settings INTERFACE)
target_compile_definitions(settings INTERFACE WIDTH=$<IF:$<COMPILE_LANGUAGE:CUDA>,32,8>)
set_source_files_properties(k.cu PROPERTIES COMPILE_OPTIONS "--ftz;true;--fmad=true")
add_library(plain STATIC k.cu)
cukiln_add_table(kernels SOURCES k.cu)
target_link_libraries(plain PRIVATE settings)
target_link_libraries(kernels PRIVATE settings)
"""

WITHOUT_CUDA = """cmake_minimum_required(VERSION 3.22)
project(app C)
find_package(cukiln REQUIRED)
cukiln_add_table(kernels SOURCES k.cu DEFINE WIDTH=32)
"""


def instructions(path):
    cubin = path.read_bytes()
    offset, count, names = struct.unpack_from("<Q12xHH", cubin, 0x28)
    sections = [struct.unpack_from("<I20xQQ", cubin, offset + 64 * i) for i in range(count)]
    (code,) = (cubin[start : start + size] for name, start, size in sections
               if cubin.startswith(b".text.k\0", sections[names][1] + name))
    return code


def by_sm(folder):
    return {path.name.split("sm_")[-1].removesuffix(".cubin").rstrip("a"): instructions(path) for path in folder.glob("*.cubin")}


@needs_toolkit
@unittest.skipUnless(os.environ.get("CUKILN_ORACLE_ALL"), "ci/oracle runs it")
class Defaults(Case):
    def ours(self, project):
        self.sh("cmake", "--install", BUILD, "--prefix", "prefix")
        self.write("k.cu", KERNEL)
        self.write("CMakeLists.txt", project)
        self.sh("cmake", "-B", "b", "-G", "Ninja", "-DCMAKE_BUILD_TYPE=Release", f"-DCMAKE_PREFIX_PATH={self.dir}/prefix")
        self.sh("cmake", "--build", "b")
        self.cukiln("extract", "b/libkernels.a", "-o", "ours")
        (self.dir / "theirs").mkdir()
        return by_sm(self.dir / "ours")

    @unittest.skipUnless(find_cuobjdump(), "it needs cuobjdump")
    def test_against_cmakes_own_cuda_target(self):
        ours = self.ours(WITH_CUDA)
        self.sh(find_cuobjdump(), "-xelf", "all", "../b/libplain.a", cwd="theirs")
        self.assertEqual(sorted(ours), ["120", "80", "89", "90"])
        self.assertTrue(ours == by_sm(self.dir / "theirs"), "the machine code differs")

    def test_against_plain_nvcc(self):
        ours = self.ours(WITHOUT_CUDA)
        self.assertLessEqual({"75", "89", "120"}, set(ours))
        nvcc = self.toolkit() / "bin/nvcc"
        for sm in ours:
            self.sh(nvcc, "-cubin", f"-arch=sm_{sm}", "-DWIDTH=32", "-DNDEBUG", "k.cu", "-o", f"theirs/sm_{sm}.cubin")
        self.assertTrue(ours == by_sm(self.dir / "theirs"), "the machine code differs")


main()
