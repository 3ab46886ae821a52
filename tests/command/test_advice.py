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

    def test_comments_and_literals_draw_no_message(self):
        text = 'k<<<1, 1>>>(0); __CUDA_ARCH__ >= 860'
        self.write("k.cu", f"""/* {text}\n {text} */\n// continued \\\n {text}\n#if 0\n#if 1\n#endif\n{text}\n#endif
            const char *a = "\\" {text}", *b = R"x()" \n {text})x", c = '"', *d = "{text}";
            const int thousand = 1'000; /* it's {text} */
            #define MY__CUDA_ARCH__ 1
            #if MY__CUDA_ARCH__ >= 860
            #endif
            void host() {{ (void)a; (void)b; (void)c; (void)d; (void)thousand; }}
            {KERNEL % 1}""")
        self.build("k.cu", "--tiers", "80", "--sms", "86")
        self.assertEqual(self.err, "")

    def test_a_shared_header_draws_each_message_once(self):
        self.write("h.h", '/* // */ __global__ void g() {}\nvoid host() { puts("//"); g<<<1, 1>>>(); }\n#if __CUDA_ARCH__ >= 860\n#endif\n')
        sources = [self.write(f"{name}.cu", '#include <stdio.h>\n#include "h.h"\n' + KERNEL % 1) for name in "abc"]
        self.build(*sources, "--tiers", "80", "--sms", "86", says=["h.h:3: SM 86", 'area "a" (likewise for "b", "c")'])
        self.assertEqual(len(self.err.splitlines()), 1)

    def test_shared_tiers_and_tiers_that_serve_no_later_gpu(self):
        self.write("k.cu", KERNEL % 1 + "#if __CUDA_ARCH__ >= 890\n#endif\n")
        self.build("k.cu", "--tiers", "80,90", "--sms", "89,90", says=["k.cu:2: SM 89 will not see", "add 89"])
        self.build("k.cu", "--tiers", "90a", "--sms", "90", says="future GPUs get nothing")


main()
