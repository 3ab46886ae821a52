"""What a build says about a table that is valid, but may not be what was meant."""

import re

from support import KERNEL, ONE, PTX, Case, main, needs_toolkit


@needs_toolkit
class Advice(Case):
    def test_kernels_with_no_handle_are_named_by_what_can_be_done_about_them(self):
        self.write("k.cu", """
            template <int N> __global__ void fill(float *x) { x[0] = N; }
            template <class F> __global__ void each(F f) { f(threadIdx.x); }
            namespace cub { template <class T> __global__ void EmptyKernel() {} template <int...> __global__ void Reduce() {} }
            __global__ void plain(float *x) {}
            void host(float *x) {
                fill<1><<<1, 1>>>(x); fill<2><<<1, 1>>>(x); plain<<<1, 1>>>(x);
                cub::EmptyKernel<void><<<1, 1>>>(); cub::Reduce<1><<<1, 1>>>(); cub::Reduce<LONG><<<1, 1>>>();
                each<<<1, 32>>>([=] __device__(int i) { x[i] *= 2; });
            }""")
        self.build("k.cu", *ONE, "--instantiate", "two=fill<2>", "-DLONG=" + ",".join("1" * 50), "--", "--extended-lambda")
        nameable, unreachable = self.err.splitlines()
        self.assertIn('names no kernel for fill<1>(float*): use "instantiate"', nameable)
        self.assertRegex(unreachable, r"nothing can launch (?=.*cub::Reduce<1>)(?=.*each<)(?=.*Reduce<\.\.\.>)")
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

    def test_archs_warn_of_every_sm_that_a_fatbin_would_serve(self):
        self.write("k.cu", KERNEL % 1)
        cases = {"80-virtual;86-real;89-virtual": "87 88", "80-real": "86 89", "8.0;8.6;9.0+PTX": "89", "100-real;100a-real": "103",
                 "80-virtual;90a-real": None, "80": None, "Ampere+Tegra": None}
        known = self.sh(self.toolkit() / "bin/nvcc", "--list-gpu-code")
        for archs, sms in cases.items():
            self.build("k.cu", "--archs", archs)
            expected = [" ".join(sm for sm in sms.split() if f"sm_{sm}\n" in known)] if sms else []
            self.assertEqual(re.findall(r"warning: .* nothing for SM ([\d ]+),", self.err), expected, archs)
        self.write("cukiln.json", {"archs": ["80-real"], "areas": {"a": "k.cu", "b": "k.cu"}})
        self.build(says=['area "a" has nothing for SM 86 89', "compatible_cubins", 'likewise for "b"'])
        self.assertNotIn("fatbin", self.cukiln("build", "-o", "out", "--sms", "80"))

    def test_tiers_that_serve_no_later_gpu_or_no_older_driver(self):
        self.write("p.ptx", (PTX % (80, "k")).replace("8.0", "8.8"))
        self.refused("p.ptx", "--sms", "none", "--min-driver", "12.0", says=["needs a driver of 12.9", "it has none"])
        self.write("k.cu", KERNEL % 1)
        self.build("k.cu", "--tiers", "90a", "--sms", "90", says="future GPUs get nothing")


main()
