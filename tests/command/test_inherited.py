"""What a table takes from a build system's CUDA settings, by --inherit, and which macros it passes to host code."""

from support import KERNEL, PTX, SOURCE, Case, keys, main, needs_toolkit

QUICK = ["--compiler", "nvrtc", "--tiers", "80", "--sms", "none"]


@needs_toolkit
class Inherited(Case):
    def areas(self, inherited, *words, **more):
        self.write("inherited.json", inherited)
        manifest = self.build("--inherit", "inherited.json", *words, **more)
        return manifest and manifest["areas"]

    def test_targets_come_from_the_list_and_the_flags_unless_the_area_has_its_own(self):
        self.write("k.cu", KERNEL % 1)
        self.write("ready.ptx", PTX % (90, "ready"))
        self.write("cukiln.json", {"compiler": "nvrtc", "areas": {
            "a": "k.cu", "b": {"source": "k.cu", "tiers": [120], "sms": "none"}, "c": {"source": "k.cu", "ptx": "none"},
            "d": "ready.ptx"}})
        flags = ["-gencode", "arch=compute_80,code=[sm_86,compute_80]", "-arch=sm_90a", "-rdc=true", "--keep", "-t", "2"]
        a, b, c, d = self.areas({"archs": "75-real", "flags": flags})
        self.assertEqual(keys(a), ["75:75", "80", "80:86", "90a", "90a:90"])
        self.assertEqual([area["requested"]["ptx"] for area in (a, c)], ["80 90a", "none"])
        self.assertEqual((keys(b), keys(c), d["requested"]["sms"]), (["120"], ["75:75", "80:86", "90a:90"], "default"))

    def test_an_own_flag_replaces_the_inherited_one_and_nvrtc_gets_none_for_host_code(self):
        self.write("k.cu", "#ifdef NDEBUG\n#error\n#endif\n" + KERNEL % "A")
        inherited = {"define": ["NDEBUG"], "flags": ["-O3", "-Xcompiler", "-Wall", "-fmad", "false", "--ftz=true", "-DA=1"]}
        (area,) = self.areas(inherited, "k.cu", *QUICK, "--", "--fmad=true", "-UNDEBUG")
        self.assertEqual(area["flags"], ["--ftz=true", "--fmad=true", "-UNDEBUG"])
        self.assertNotIn("warning", self.err)

    def test_a_macro_with_two_values_is_refused_wherever_the_table_defines_it(self):
        self.write("k.cu", KERNEL % "TILE")
        self.write("area.json", {"areas": {"k": {"source": "k.cu", "define": "TILE=16"}}})
        for words in ["k.cu", "-DTILE=16"], ["k.cu", "--", "-DTILE=16"], ["area.json"]:
            for inherited in {"define": ["TILE=8"]}, {"flags": ["-DTILE=8"]}:
                self.areas(inherited, *QUICK, *words, status=1, says=["TILE=16", "TILE=8"])
        self.areas({"define": ["TILE"]}, "k.cu", "-DTILE=1", *QUICK)

    def test_host_code_gets_the_macros_and_cannot_have_others(self):
        self.write("k.cu", KERNEL % 1)
        self.write("cukiln.json", {"define": ["TILE=16", "PAIR(a,b)=a + b", 'TEXT="a, b"'], "areas": {
            "a": {"source": "k.cu", "define": ["BOTH", "APART=1"]}, "b": {"source": "k.cu", "define": ["BOTH", "APART=2"]}}})
        self.areas({}, *QUICK)
        self.write("host.c", '#include "out/kernels.h"\n#include "out/kernels.h"\n#ifdef APART\n#error\n#endif\n'
                   "int sizes[TILE == 16 && PAIR(1, 2) == 3 && sizeof TEXT == 5 && BOTH ? 1 : -1];\n")
        for compiler in "gcc -std=c11", "clang -std=c11", "g++ -xc++ -std=c++11", "clang++ -xc++ -std=c++17":
            check = [*compiler.split(), "-fsyntax-only", f"-I{SOURCE}/loader/include", "host.c"]
            strict = [*check, "-Wall", "-Wextra", "-Wpedantic", "-Werror"]
            self.sh(*strict)
            self.sh(*strict, "-DTILE=16", "-DPAIR(x,y)=x + y", '-DTEXT="a, b"')
            self.sh(*check, "-DTEXT=\"a; b\"", status=1, says="TEXT has another value in the kernels of kernels")
        self.sh(*check, "-DCUKILN_NO_TABLE_MACROS", status=1, says="TILE")

    def test_a_macro_that_moves_from_the_build_system_to_the_table_reaches_the_header(self):
        self.write("k.cu", KERNEL % "TILE")
        self.areas({"define": ["TILE=16"]}, "k.cu", *QUICK)
        self.assertNotIn("TILE", (self.dir / "out/kernels.h").read_text())
        self.areas({}, "k.cu", "-DTILE=16", *QUICK)
        self.assertIn("#define TILE 16", (self.dir / "out/kernels.h").read_text())

    def test_the_order_is_nvccs_variable_then_the_build_system_then_the_area(self):
        self.write("k.cu", "#include <v.h>\n#include <system.h>\nstatic_assert(V == 1);\n" + KERNEL % 1)
        for path, text in ("own/v.h", "#define V 1"), ("lib/v.h", "#define V 2"), ("system/system.h", ""):
            self.write(path, text + "\n")
        self.write("cukiln.json", {"tiers": [80], "sms": "none", "areas": {"k": {"source": "k.cu", "include": "own"}}})
        inherited = {"include": ["lib"], "flags": ["-fmad=true", "-Xcompiler=-Wall,-isystem,system"]}
        (area,) = self.areas(inherited, env={"NVCC_PREPEND_FLAGS": "-fmad=false"})
        self.assertEqual(area["flags"], ["-fmad=false", "-fmad=true", "-Xcompiler=-Wall"])

    def test_linked_sources_cannot_have_different_settings(self):
        self.write("a.cu", KERNEL % 1)
        self.write("b.cu", "")
        self.areas({"sources": {"b.cu": {"define": ["B"]}}}, "a.cu", "b.cu", "--link", status=1, says="a.cu and b.cu different")


main()
