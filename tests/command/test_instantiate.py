"""Entries and families of "instantiate": what they leave unchanged, and what they refuse."""

import json

from support import ONE, PTX, Case, main, needs_toolkit


@needs_toolkit
class Instantiate(Case):
    def test_the_source_stays_the_main_file_and_its_macros_reach_the_entries(self):
        self.write("k.cu", """#if __INCLUDE_LEVEL__ == 0
            #define SIZE 7000
            #else
            #define SIZE 1
            #endif
            template <int N> __global__ void fill(int *p) { *p = N + sizeof __BASE_FILE__ * (__INCLUDE_LEVEL__ + 1); }""")
        self.build("k.cu", *ONE, "--instantiate", "f=fill<SIZE + 100>", "--embed", "file")
        self.cukiln("extract", "out/kernels.cukiln", "-o", "x")
        self.assertIn(f", {7100 + len('k.cu') + 1};", (self.dir / "x/k.compute_80.ptx").read_text())

    def test_a_family_that_would_grow_without_bound_is_refused_for_its_cause(self):
        self.write("k.cu", "")
        nested = {f"N{i}": {"a": f"{{N{i + 1}}}" * 30} for i in range(8)}
        long = {"A": {"a": "x" * 1000}, "B": list(range(10000))}
        for pattern, values, cause in [("".join(f"{{{name}}}" for name in nested), nested, "a value of N0 holds {N1}"),
                                       ("{A}" * 1000 + "{B}", long, "longer than the limit")]:
            self.write("cukiln.json", {"areas": {"k": {"source": "k.cu", "instantiate": {"f": {"kernel": pattern, "for": values}}}}})
            self.refused(says=cause)

    def test_each_member_of_a_family_names_its_own_entry(self):
        entries = "".join(f".visible .entry _Z1fILj{n}ELb{b}EEvv() {{ ret; }}\n" for n in range(30) for b in (0, 1))
        self.write("k.ptx", PTX % (80, "k") + entries)
        family = "f=" + json.dumps({"kernel": "f<{N}, {B}>", "for": {"N": list(range(30)), "B": [False, True]}})
        kernels = self.build("k.ptx", "--sms", "none", "--instantiate", family)["areas"][0]["kernels"]
        self.assertEqual({kernel["name"]: kernel["symbol"] for kernel in kernels if kernel["name"] != "k"},
                         {f"f_{n}_{word}": f"_Z1fILj{n}ELb{b}EEvv" for n in range(30) for b, word in enumerate(["false", "true"])})
        self.refused("k.ptx", "--instantiate", family, "--instantiate", "f_7_true=k", says='"f_7_true" twice')

    def test_a_large_family_shares_variables_and_keeps_its_names_and_types(self):
        self.write("k.cu", """template <int N> __global__ void f(int *p, float) { *p = N; }
            __global__ void g(int) {}
            __global__ void g(double) {}""")
        family = {"f": {"kernel": "f<{N}>", "for": {"N": list(range(40))}}, "wide": "g(double)"}
        self.write("cukiln.json", {"areas": {"k": {"source": "k.cu", "instantiate": family}}})
        for compiler in "nvcc", "nvrtc":
            area = self.build("--tiers", "80", "--sms", "none", "--compiler", compiler, "--embed", "file")["areas"][0]
            signatures = {kernel["name"]: kernel["signature"] for kernel in area["kernels"]}
            self.assertEqual([signatures[f"f_{n}"] for n in range(40)], [f"f<{n}>(int*, float)" for n in range(40)])
            self.assertEqual((signatures["wide"], area.get("variables")), ("g(double)", None))
            self.cukiln("extract", "out/kernels.cukiln", "-o", compiler)
            self.assertLessEqual(self.files(compiler)["k.compute_80.ptx"].count(b".u64 cukiln_instance_"), 2)

    def test_a_large_family_of_a_linked_area_goes_to_the_source_that_defines_each_member(self):
        declaration = "template <int N> __global__ void f(int *p)"
        self.write("a.cu", declaration + ";\ntemplate <> __global__ void f<33>(int *p) { *p = -1; }")
        self.write("b.cu", declaration + " { *p = 1000 + N; }")
        family = "f=" + json.dumps({"kernel": "f<{N}>", "for": {"N": list(range(140))}})  # two variables
        words = ["a.cu", "b.cu", "--link", "--tiers", "80", "--sms", "none", "--embed", "file", "--instantiate", family]
        symbols = {kernel["name"]: kernel["symbol"] for kernel in self.build(*words)["areas"][0]["kernels"]}
        self.cukiln("extract", "out/kernels.cukiln", "-o", "x")
        ptx = self.files("x")["a.compute_80.ptx"].decode()
        for n in range(140):
            self.assertIn(f", {-1 if n == 33 else 1000 + n};", ptx.rsplit(f".entry {symbols[f'f_{n}']}(", 1)[1].split("}")[0])


main()
