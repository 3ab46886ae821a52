"""What a build says about a table that is valid, but may not be what was meant."""

from support import KERNEL, ONE, PTX, Case, main, needs_toolkit


@needs_toolkit
class Advice(Case):
    def test_kernels_with_no_handle_are_named_by_what_can_be_done_about_them(self):
        self.write("k.cu", """
            template <int N> __global__ void fill(float *x) { x[0] = N; }
            template <class F> __global__ void each(F f) { f(threadIdx.x); }
            namespace cub { template <class T> __global__ void EmptyKernel() {} template <int> __global__ void Reduce() {} }
            __global__ void plain(float *x) {}
            void host(float *x) {
                fill<1><<<1, 1>>>(x); fill<2><<<1, 1>>>(x); plain<<<1, 1>>>(x);
                cub::EmptyKernel<void><<<1, 1>>>(); cub::Reduce<1><<<1, 1>>>();
                each<<<1, 32>>>([=] __device__(int i) { x[i] *= 2; });
            }""")
        self.build("k.cu", *ONE, "--instantiate", "two=fill<2>", "--", "--extended-lambda")
        nameable, unreachable = self.err.splitlines()
        self.assertIn('names no kernel for fill<1>(float*): use "instantiate"', nameable)
        self.assertRegex(unreachable, r"nothing can launch (?=.*cub::Reduce<1>)(?=.*each<)")
        for absent in "instantiate", "EmptyKernel", "fill", "plain":
            self.assertNotIn(absent, unreachable)

    def test_an_sm_that_the_driver_would_serve_from_a_cubin(self):
        for target, sms in ("100f", "103"), ("80", "86 89"):
            self.write("p.ptx", (PTX % (target, "k")).replace("8.0", "8.8"))
            self.sh(self.toolkit() / "bin/ptxas", f"-arch=sm_{target}", "p.ptx", "-o", "k.cubin")
            self.build("k.cubin", "--cubin-target", f"k.cubin={target}", says=f"has nothing for SM {sms},")
        self.build("k.cubin", "--sms", "80")
        self.assertEqual(self.err, "")
        self.write("p.ptx", (PTX % ("120f", "k")).replace("8.0", "8.8"))
        self.build("p.ptx", "--sms", "120", "--ptx", "none", says="has nothing for SM 121,")

    def test_tile_kernels_are_not_dropped_in_silence(self):
        self.refused(self.write("k.cu", KERNEL % 1), *ONE, "--", "--enable-tile", says="cannot hold Tile kernels")


main()
