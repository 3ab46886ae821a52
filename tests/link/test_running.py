"""What a product of `cukiln link` does when it runs."""

import functools
import os
import re

from fake_runtime import build_fake_runtime
from linking import FLAGS, NVCC, LinkCase, toolkit_version
from support import main

TRACE = {"FAKE_CUDART_TRACE": "1"}

# libcu++ declares its constants like this, so the dynamic linker gives all libraries one copy on the host.
MERGED_CONSTANT = """#ifdef __CUDA_ARCH__
__device__ constexpr int merged = 5;
#else
inline constexpr int merged = 5;
#endif
static __global__ void kernel(const int **out) { *out = &merged; }
void launch() { kernel<<<1, 1>>>(nullptr); }
"""


def outline(lines):
    """Without the hashes and the symbols' manglings."""
    return [re.sub(r"\w*?((kernel|variable)_[a-z]+?a|instance)\w*(: \w+) \w+$", r"\1\3", line) for line in lines]


class Choice(LinkCase):
    def test_each_gpu_runs_what_the_driver_would_have_taken(self):
        self.link_both_ways("alpha.o", "beta.o")
        for sm, alpha, beta in [("75", "error 209", "error 209"), ("86", "kernel_alpha: sm_80", "error 209"),
                                ("90", "kernel_alpha: sm_90", "kernel_beta: sm_90"), ("120", "kernel_alpha: compute_80", "error 209")]:
            lines = self.runs_as_plain("run_alpha", "run_beta", FAKE_CUDA_SMS=sm)
            self.assertEqual([line.removeprefix("launch ") for line in outline(lines)], [alpha, beta])
        self.runs_as_plain("run_alpha", CUDA_FORCE_PTX_JIT="1")

        two = ["run_alpha", "switch_alpha", "run_alpha"]
        self.runs_as_plain(*two, FAKE_CUDA_SMS="80,90")
        self.assertEqual(self.run_app(*two, FAKE_CUDA_SMS="80,90", **TRACE)[0], "register sm_80 sm_90")

    def test_the_variables_work_by_area(self):
        self.link("alpha.o", "beta.o")
        lines = self.run_app("run_alpha", "run_beta", CUKILN_FORCE_PTX_JIT="alpha", CUKILN_LOG="1")
        self.assertEqual(outline(lines), ["launch kernel_alpha: compute_80", "launch kernel_beta: sm_90"])
        self.assertRegex(self.err, r"app\.alpha\.compute_80\.ptx sha256 \w{64} \(forced JIT for sm_90\)")

        lines = self.run_app("run_beta", "run_alpha", CUKILN_FORCE_PTX_JIT="beta")
        self.assertEqual(outline(lines), ["error 209", "launch kernel_alpha: sm_90"])
        self.assertIn('area "beta" of table "app" has no PTX', self.err)

        self.assertEqual(outline(self.run_app("run_alpha", CUKILN_TIER="75")), ["launch kernel_alpha: sm_90"])
        self.assertIn("CUKILN_TIER does not apply", self.err)
        self.run_app("run_alpha", CUKILN_FORCE_PTX_JIT="alhpa")
        self.assertIn("no area", self.err)
        self.run_app("run_alpha")
        self.assertEqual(self.err, "")


class Registration(LinkCase):
    def test_a_module_waits_for_its_first_use(self):
        self.link("alpha.o", "beta.o")
        self.assertEqual(outline(self.run_app("driver", "copy_alpha", "run_alpha", **TRACE)),
                         ["no driver", "register sm_90", "copy variable_alpha: sm_90", "launch kernel_alpha: sm_90", "unregister"])
        lines = outline(self.run_app("+merged_beta", **TRACE))
        self.assertEqual(lines, ["register sm_90", *["launch kernel_beta: sm_90"] * 8, "unregister"])

        self.assertEqual(self.registered_at_start(CUDA_MODULE_LOADING="EAGER"), 2)
        self.assertEqual(self.registered_at_start("CUDA_MODULE_LOADING=EAGER", "run_alpha"), 2)

    def registered_at_start(self, *actions, **env):
        lines = self.run_app("driver", *actions, "-", **TRACE, **env)
        self.assertIn("no driver", lines)
        return sum(line.startswith("register") for line in lines[:lines.index("-")])

    def test_some_modules_cannot_wait(self):
        self.converts("alpha.o", "gamma.o", areas=["alpha", "gamma"])
        self.assertEqual(self.registered_at_start(), 1)
        self.link("alpha.o", "beta.o", options=["--at-start"])
        self.assertEqual(self.registered_at_start(), 2)

        self.compile_c("newer", "__attribute__((weak)) int cudaFuncOfTomorrow(void);\nint f(void) { return cudaFuncOfTomorrow(); }\n")
        self.link("alpha.o", "beta.o", "newer.o", says="newer.o calls cudaFuncOfTomorrow")
        self.assertEqual(self.registered_at_start(), 2)

    def test_no_module_waits_under_the_static_runtime_of_cuda_12(self):
        build_fake_runtime(self.dir / "runtime", 12, f"{self.tools}gcc")
        self.link_both_ways("alpha.o", "beta.o", runtime="-lcudart_static")
        self.runs_as_plain("run_alpha", "run_beta", CUKILN_LOG="1")
        self.assertIn("at start-up, since CUDA 12's static runtime", self.err)
        self.link("alpha.o", "beta.o")
        self.assertEqual(self.registered_at_start(), 0)

    def test_the_first_module_with_an_address_keeps_it(self):
        self.link_both_ways("alpha.o", "beta.o")
        _, instance, alpha = self.runs_as_plain("run_beta", "instance_beta", "run_alpha")
        self.assertEqual(instance.split()[-1], alpha.split()[-1])  # the hash of alpha's cubin


class Damage(LinkCase):
    def test_damage_fails_its_own_module_alone(self):
        self.link("alpha.o", "beta.o", options=["--compress=none"])
        product = (self.dir / "app").read_bytes()
        at = product.index(b".text._Z11kernel_beta")
        self.write("app", product[:at] + b"!" + product[at + 1:])
        self.assertEqual(outline(self.run_app("run_beta", "run_alpha")), ["error 209", "launch kernel_alpha: sm_90"])
        self.assertRegex(self.err, "beta.*is damaged")

    def test_a_cubin_that_is_hashed_late_never_runs_damaged(self):
        if len(os.sched_getaffinity(0)) == 1:
            self.skipTest("one processor hashes first")
        self.link_both_ways("beta.o")
        (launch,) = self.run_app("run_beta", program="./plain")
        load = launch.replace("launch", "load")
        self.assertEqual(self.run_app("context", "run_beta"), [load, launch])
        damaged_load, *rest = self.run_app("context", "run_beta", FAKE_CUDART_DAMAGE="1")
        self.assertNotEqual(damaged_load, load)
        self.assertEqual(rest, [launch])


class Libraries(LinkCase):
    def test_a_plug_in_can_be_closed_and_opened_again(self):
        self.sh(*self.line(output="host"))
        # GCC makes a template's static variables unique symbols, and a library that has one is never unloaded.
        self.sh("objcopy", "--wildcard", "--localize-symbol=_ZZ*", "--localize-symbol=_ZGV*", "alpha.o")
        for runtime in ["-lcudart"] if toolkit_version()[1] == "12" else ["-lcudart", "-lcudart_static"]:
            self.link("alpha.o", self.hiding_kernels(), output="alpha.so", runtime=runtime)
            once = ["register sm_90", "launch kernel_alpha: sm_90", "unregister", "-"]
            actions = ["./alpha.so", "close", *["./alpha.so", "run_alpha", "close", "-"] * 2]
            self.assertEqual(outline(self.run_app(*actions, program="./host", **TRACE)), once * 2)

    def test_libraries_that_share_symbols_run_as_plain_ones_do(self):
        """Each is converted or not. The dynamic linker merges a template's stub, and an inline function that launches."""
        for name in "alpha", "beta":
            self.sh(*self.line(f"{name}.o", output=f"plain_{name}.so"))
            self.link(f"{name}.o", output=f"{name}.so")

        def run(first, second, *actions):
            self.sh(*self.line("-Wl,--no-as-needed", f"{first}.so", f"{second}.so"))
            return self.run_app(*actions)

        actions = ["instance_alpha", "instance_beta", "run_beta", "merged_alpha"]
        expected = run("plain_alpha", "plain_beta", *actions)
        for pair in ("alpha", "beta"), ("alpha", "plain_beta"), ("plain_alpha", "beta"):
            self.assertEqual(run(*pair, *actions), expected)
        self.sh("objcopy", "--redefine-sym=_Z8instanceILi2EEvPi=apart", "beta.o")
        self.link("beta.o", output="beta.so")
        self.assertEqual(run("alpha", "beta", "merged_beta"), run("plain_alpha", "plain_beta", "merged_beta"))

    def test_a_module_waits_if_it_shares_only_constants(self):
        self.sh(NVCC, *FLAGS, "-std=c++17", self.write("constant.cu", MERGED_CONSTANT))
        self.sh("objcopy", "--rename-section=.rodata.merged=.data.merged,data", "constant.o", "variable.o")
        for name, waits in ("constant", True), ("variable", False):
            for library in "first.so", "second.so":
                self.link(f"{name}.o", output=library)
            self.sh(*self.line("-Wl,--no-as-needed", "first.so", "second.so"))
            self.assertEqual(self.run_app(CUKILN_LOG="1", **TRACE) == [], waits)
            self.assertEqual("another library defines" in self.err, not waits)

    def test_a_plain_library_that_starts_later_does_not_take_a_kernels_place(self):
        self.sh(*self.line(output="host"))
        results = []
        for link in self.sh, functools.partial(self.cukiln, "link", "--"):
            link(*self.line("alpha.o", output="alpha.so"))
            self.sh(*self.line("beta.o", "-Wl,--no-as-needed", "alpha.so", output="client.so"))
            self.sh(*self.line("-Wl,--no-as-needed", "alpha.so", "client.so", output="both.so"))
            self.sh(*self.line("-Wl,--no-as-needed", "alpha.so"))
            results.append(self.run_app("./both.so", "instance_alpha", program="./host") +
                           self.run_app("./client.so", "instance_alpha"))
        self.assertEqual(*results)
        self.assertNotEqual(self.run_app("./alpha.so", program="./host", **TRACE), [])  # it may be made global later
        self.link("alpha.o", self.hiding_kernels(), output="alpha.so")
        self.assertEqual(self.run_app("./alpha.so", program="./host", **TRACE), [])


if __name__ == "__main__":
    main()
