"""What cukiln.h gives C++ for a launch: dimensions that convert, and arguments whose kinds are checked."""

from support import BUILD, CFLAGS, FAKE, LOADER, SOURCE, Case, main

KERNEL = ".version 8.0\n.target sm_80\n.address_size 64\n.visible .entry _Z1kfPfm(.param .f32 a, .param .u64 p, .param .u64 n) { ret; }\n"

PROGRAM = """
#include "kernels.h"
#include <cassert>
extern "C" {
#include "fake/fake.h"
}

struct dim3 { unsigned x, y, z; };
enum Mode { fast };
static constexpr bool is(cukiln_dim3 size, uint32_t x, uint32_t y, uint32_t z) { return size.x == x && size.y == y && size.z == z; }
static_assert(is(4, 4, 1, 1) && is({4, 2}, 4, 2, 1) && is({4, 0, 1}, 4, 0, 1) && is(dim3{4, 3, 2}, 4, 3, 2), "");
static_assert(is({(size_t{1} << 32) + 1, -1}, UINT32_MAX, UINT32_MAX, 1), "nothing wraps");

int main(int count, char **)
{
    cukiln_runtime *gpu;
    cukiln_kernel k;
    assert(!cukiln_open(&kernels_table, nullptr, &gpu) && !cukiln_kernel_named(gpu, "k", "k", &k));
    cukiln_launch_config config = {};
    float *p = nullptr;
    const size_t n = 1;
    assert(CUKILN_LAUNCH(gpu, k, &config, 2.0f, p, n) == CUKILN_ERROR_INVALID_ARGUMENT);
    config.grid.x = 8;
    config.block = {count + 31, n + 1};
    assert(!CUKILN_LAUNCH(gpu, k, &config, 2.0f, p, n));
    assert(is(fake_last_launch().grid, 8, 1, 1) && is(fake_last_launch().block, 32, 2, 1) && fake_last_launch().attributes == 0);
    assert(!CUKILN_LAUNCH(gpu, k, &config, 2.0f, nullptr, n) && !CUKILN_LAUNCH(gpu, k, &config, 2.0f, NULL, n));
    assert(!CUKILN_LAUNCH(gpu, k, &config, 2.0f, uint64_t{256}, n));
    const cukiln_status wrong[] = {
        CUKILN_LAUNCH(gpu, k, &config, 2, p, n),      CUKILN_LAUNCH(gpu, k, &config, fast, p, n),
        CUKILN_LAUNCH(gpu, k, &config, 2.0f, 1.0, n), CUKILN_LAUNCH(gpu, k, &config, 2.0f, 1L, n),
        CUKILN_LAUNCH(gpu, k, &config, 2.0f, p, p),   CUKILN_LAUNCH(gpu, k, &config, 2.0f, p, 1.0)};
    for (cukiln_status status : wrong)
        assert(status == CUKILN_ERROR_KERNEL_ARGUMENTS);
    cukiln_close(gpu);
}
"""


class LaunchMacros(Case):
    def test_cxx(self):
        self.build(self.write("k.ptx", KERNEL), "--sms", "none")
        self.sh("cc", "-c", "out/kernels.c", LOADER[0])
        self.sh("c++", *CFLAGS, "-std=c++17", "-Wall", "-Wextra", "-Wconversion", "-Wpedantic", "-Wshadow", "-Werror", "-Iout",
                f"-isystem{SOURCE}/tests", self.write("main.cpp", PROGRAM), "kernels.o", *LOADER, BUILD / "fake/libcuda.so.1")
        self.sh("./a.out", env=FAKE)


main()
