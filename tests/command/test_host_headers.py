"""The headers of "host_header": which files they are, and whether their structs are the kernels' own."""

import re

from support import SOURCE, Case, main, needs_toolkit

LANGUAGES = {"c": ["cc", "-xc", "-std=c11"], "c++": ["c++", "-xc++", "-std=c++20"]}
OPTIONS = ["-Wall", "-Wextra", "-Werror", "-fsyntax-only", "-I.", "-Iout", f"-I{SOURCE}/loader/include"]
ONE_TIER = ["--tiers", "80", "--sms", "none"]
NVRTC = [*ONE_TIER, "--compiler", "nvrtc"]

# PICK(A, B) is A for the device, and B for a host that has WRONG.
STRUCTS = """#pragma once
#if defined(WRONG) && !defined(__CUDA_ARCH__)
#define PICK(device, host) host
#else
#define PICK(device, host) device
#endif
struct order { PICK(int a; float b, float b; int a); };
struct width { PICK(double, float) scale; void *out; };
struct kind { PICK(float, int) x[2]; };
struct inner { PICK(short a; short b, short b; short a); };
struct nested { char c; struct inner in[2]; };
struct target { PICK(int a; int b, int b; int a); };
struct link { struct link *next; struct target *target; };
struct element { PICK(double, float) *data; };
struct bits { PICK(unsigned a : 3; unsigned b : 5, unsigned b : 5; unsigned a : 3); };
struct renamed { PICK(int a, int b); };
struct sound { char c; union { int i; float f; }; unsigned char rows[3][2]; void *any; int flag : 2; };
#ifdef __cplusplus
class hidden { PICK(int a; float b, float b; int a); public: static const int n = 1; };
struct base { PICK(int a; int b, int b; int a); };
struct derived : base { int c; };
struct sound_base { int a; };
struct hides : sound_base { int a; };
#endif
"""
WRONG_IN_C = {"order", "width", "kind", "nested", "link", "element", "bits", "renamed"}
KERNELS = """#include "p.h"
extern "C" __global__ void values(order, width, kind, nested, element, bits, renamed, sound, hidden, derived, hides) {}
__global__ void pointers(const link *l, int *out) { *out = l->next->target->a; }
"""


class HostHeaders(Case):
    def compile(self, language, text="", *options, **more):
        self.write("use.c", '#include "kernels_launch.h"\n' + text)
        return self.sh(*LANGUAGES[language], *OPTIONS, *options, "use.c", **more)

    def complaints(self, language, *options):
        return set(re.findall(r"failed: \"?(\w+) has another", self.compile(language, "", *options, status=1)))

    @needs_toolkit
    def test_each_member_is_held_to_the_devices(self):
        self.write("p.h", STRUCTS)
        self.write("k.cu", KERNELS)
        self.build("k.cu", *ONE_TIER, "--host-header", "p.h")
        for language in LANGUAGES:
            self.compile(language)
        # The build's own compile of the header is the only one that sees bit-fields and private members.
        self.assertEqual(self.complaints("c++", "-DWRONG") | {"renamed"}, WRONG_IN_C - {"bits"} | {"derived"})
        self.build("k.cu", *NVRTC, "--host-header", "p.h", "-DWRONG")
        self.assertEqual(self.complaints("c", "-DWRONG"), WRONG_IN_C)
        self.assertEqual(self.complaints("c++", "-DWRONG"), WRONG_IN_C | {"derived", "hidden"})

    @needs_toolkit
    def test_the_host_has_the_layout_of_every_tier_and_linked_file(self):
        self.write("p.h", "struct p {\n#if __CUDA_ARCH__ >= 900\nint b, a;\n#else\nint a, b;\n#endif\n};\n")
        self.write("k.cu", '#include "p.h"\n__device__ void use(p *);\nextern "C" __global__ void run(p *x) { use(x); }\n')
        self.write("use.cu", '#include "p.h"\n__device__ void use(p *x) { x->a = 1; }\n')
        self.build("--area", "k", "k.cu", "use.cu", "--tiers", "80,90", "--sms", "none", "--host-header", "p.h")
        self.compile("c", status=1, says="p has another layout in the kernels, where a is an integer or a pointer of 4 bytes at byte 4")

    @needs_toolkit
    def test_an_empty_struct_stops_only_the_calls_that_it_would_spoil(self):
        self.write("p.h", "struct tag {};\nstruct moved { struct tag t; char c; int n; };\ntypedef float row[4];\n")
        self.write("k.cu", "struct tag {};\nstruct moved { tag t; char c; int n; };\nstruct row { float v[4]; };\n"
                   'extern "C" __global__ void tagged(tag t, tag *p) {}\nextern "C" __global__ void spoilt(moved m) {}\n'
                   'extern "C" __global__ void array(row r) {}\n')
        self.build("k.cu", *NVRTC, "--host-header", "p.h")
        spoilt = "int g(struct moved m) { return kernels_k_spoilt(0, 0, m); }"
        self.compile("c", "int f(struct tag t, row *r) { return kernels_k_tagged(0, 0, t, &t) || kernels_k_array(0, 0, CUKILN_ARGUMENT(*r)); }")
        self.compile("c", spoilt, status=1, says="an empty struct takes no room in C")
        self.compile("c++", spoilt)
        self.compile("c", "int f(row r) { return kernels_k_array(0, 0, r); }", status=1, says="kernels_k_array")

    @needs_toolkit
    def test_a_name_that_would_include_another_file_is_refused(self):
        for area in "ab":
            self.write(f"{area}/p.h", "")
            self.write(f"{area}/k.cu", "")
        self.write("kernels.h", "")
        self.refused("a/k.cu", *NVRTC, "--host-header", "./kernels.h", says="has the name of a header that the build writes")
        self.write("cukiln.json", {"host_header": "p.h", "areas": {area: {"source": f"{area}/k.cu"} for area in "ab"}})
        self.refused(*NVRTC, says='p.h is a/p.h for area "a" and b/p.h for area "b"')

    @needs_toolkit
    def test_nvccs_host_compiler_reads_them_and_every_file_is_an_input(self):
        compiler = self.script("cxx", 'exec g++ -DFROM_WRAPPER "$@"\n')
        self.write("p.h", '#pragma GCC system_header\n#ifndef FROM_WRAPPER\n#error\n#endif\n#include "behind.h"\n')
        self.write("behind.h", "")
        self.write("k.cu", "__global__ void k() {}\n")
        self.build("k.cu", *NVRTC, "--host-header", "p.h", "--depfile", "out.d", env={"NVCC_CCBIN": str(compiler)})
        self.assertIn("behind.h", (self.dir / "out.d").read_text())


if __name__ == "__main__":
    main()
