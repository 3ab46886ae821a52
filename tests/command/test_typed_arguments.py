"""A typed function takes, refuses and converts the arguments that <<<>>> does. Plain nvcc says which those are."""

import re
import shutil

from support import ONE, SOURCE, Case, main, needs_toolkit

COMPILERS = {"c": [["cc", "-xc", "-std=c11"], ["clang", "-xc", "-std=c11", "-ferror-limit=0"]],
             "c++": [["c++", "-xc++", "-std=c++17"], ["clang++", "-xc++", "-std=c++20", "-ferror-limit=0"]]}
INCLUDES = ["-I.", "-Iout", f"-I{SOURCE}/loader/include"]
STRICT = ["-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-pedantic", "-Werror"]

TYPES = """#pragma once
struct shape { int rows, columns; };
struct other { int rows, columns; };
typedef struct { float x, y; } point;
enum layout { ROW_MAJOR, COLUMN_MAJOR };
enum act { ACT_NONE, ACT_RELU };
struct float4;
#ifdef __cplusplus
template <class T, int N = 2> struct vec { T v[N]; };
template <layout L, class T> struct tagged { T t; };
namespace a { struct p { int n; }; inline namespace v1 { struct q { int n; }; } }
namespace b { struct p { int n; }; }
struct p { int n; };
template <class T> struct box { T t; };
template <class T, int N = 2, class U = char, int M = 4, class V = bool> struct odd { T v[N]; };
template <char C, bool B = true, unsigned long N = 8> struct values { int n; };
template <class T, int N, class U, layout L> struct mixed { T t; };
template <class T, int N, class U, layout L, class V, layout M = ROW_MAJOR> struct longer { T t; };
enum class scoped : short { one };
struct traits { typedef shape type; typedef unsigned index; };
#endif
"""

# Each kernel's one parameter, and the arguments to try. Those after a None are for C++ alone.
POINTERS = ["(float *)0", "(int *)0", "(unsigned *)0", "(const float *)0", "0", "1", "(cukiln_buffer *)0"]
CASES = {
    "float *": [*POINTERS, None, "(void *)0", "nullptr"],
    "const int *": POINTERS,
    "float": ["1", "1.5", "(float *)0", "ROW_MAJOR", None, "scoped::one"],
    "unsigned long long *": ["(unsigned long long *)0", "(unsigned long *)0", "(long long *)0"],
    "long *": ["(long *)0", "(long long *)0"],
    "const float (*)[4]": ["(const float (*)[4])0", "(const float (*)[3])0", "(float *)0", None, "(float (*)[4])0"],
    "float (**)(float)": ["(float (**)(float))0", "(float (*)(float))0"],
    "char16_t *": [None, "(char16_t *)0", "(unsigned short *)0"],
    "float4 *": [*POINTERS, "(struct float4 *)0", "(const struct float4 *)0", None, "NULL", "(void *)0"],
    "const shape *": [*POINTERS, "(struct shape *)0", "(struct other *)0", None, "(const shape *)0", "(shape **)0", "nullptr", "(int *)0"],
    "shape **": [None, "(shape **)0", "(shape *)0"],
    "point *": ["(point *)0", None, "(shape *)0", "(const point *)0"],
    "shape": [None, "shape()", "other()", "(shape *)0", "1L", "point()"],
    "layout": ["ROW_MAJOR", None, "ACT_RELU", "1"],
    "scoped": [None, "scoped::one", "short(0)"],
    "vec<float>": [None, "vec<float>()", "vec<int>()", "vec<short, 4>()"],
    "vec<unsigned long, 1> *": [None, "(vec<unsigned long, 1> *)0", "(vec<long, 1> *)0", "(vec<unsigned long, 3> *)0"],
    "tagged<COLUMN_MAJOR, int>": [None, "tagged<COLUMN_MAJOR, int>()", "vec<int, 1>()", "tagged<ROW_MAJOR, int>()"],
    "vec<float, 3> *": [None, "(vec<float, 3> *)0", "(vec<float> *)0"],
    "vec<box<const int *>> *": [None, "(vec<box<const int *>> *)0", "(vec<const int *> *)0", "(vec<box<int>> *)0"],
    "odd<float> *": [None, "(odd<float> *)0", "(odd<int> *)0"],
    "odd<layout, 1, char, 3> *": [None, "(odd<layout, 1, char, 3> *)0", "(odd<layout, 1, char, 5> *)0"],
    "values<'a'>": [None, "values<'a'>()", "values<'b'>()", "values<'a', false>()"],
    "values<-1, false, 9>": [None, "values<-1, false, 9>()", "values<-1, false>()"],
    "box<void (*)(int)>": [None, "box<void (*)(int)>()", "box<long>()"],
    "values<1>": [None, "values<1>()", "values<-1>()"],
    "box<float *>": [None, "box<float *>()", "box<const float *>()"],
    "box<const char *const *>": [None, "box<const char *const *>()", "box<const char **>()", "box<char *const *>()"],
    "box<const float (*)[2]>": [None, "box<const float (*)[2]>()", "box<const float (*)[3]>()"],
    "box<const int *(*)()>": [None, "box<const int *(*)()>()"],
    "box<float> **": [None, "(box<float> **)0", "(const box<float> **)0"],
    "const box<float> *const *": [None, "(box<float> **)0", "(const box<float> *const *)0"],
    "mixed<float, 1, int, ROW_MAJOR>": [None, "mixed<float, 1, int, ROW_MAJOR>()", "mixed<float, 1, int, COLUMN_MAJOR>()"],
    "longer<float, 1, int, ROW_MAJOR, int>": [None, "longer<float, 1, int, ROW_MAJOR, int>()",
                                              "longer<int, 1, int, ROW_MAJOR, int>()", "longer<float, 2, int, ROW_MAJOR, int>()"],
    "p *": [None, "(p *)0", "(a::p *)0"],
    "a::p": [None, "a::p()", "b::p()", "p()"],
    "a::q": [None, "a::q()", "a::p()"],
}
# C has no name for these types unless a host header gives it one.
WITH_HEADER = {"point *": ["(struct other *)0"], "layout": ["ROW_MAJOR", "ACT_RELU"],
               "shape": ["*(struct shape *)8", "*(struct other *)8", "(struct shape *)0"]}
KERNELS = '#include "types.h"\ntemplate <class T> struct is { typedef T type; };\n' + "".join(
    f'extern "C" __global__ void k{i}(is<{kind}>::type) {{}}\n' for i, kind in enumerate(CASES))
KERNELS += "template <class T> __global__ void dependent(typename T::type *, typename T::index) {}\n"

FAMILY = """#include "types.h"
struct tiny { short bits; tiny() = default; __device__ tiny(float f) : bits(f * 2) {} };
template <class T> __global__ void fill(T *to, T value, vec<T, 1> v) {}
template <class T> __global__ void set(T value) {}
extern "C" __global__ void names(int char8_t, int wchar_t_, int std, int assert) {}
"""

RECORDER = r"""#include "kernels_launch.h"
#include <cassert>
#include <cstring>
#include <vector>
static std::vector<char> passed;
cukiln_status cukiln_fail(cukiln_status status, const char *, ...) { return status; }
cukiln_status cukiln_launch(cukiln_runtime *, cukiln_kernel, const cukiln_launch_config *, const cukiln_argument *a, size_t n)
{
    passed.clear();
    for (size_t i = 0; i < n; i++)
        passed.insert(passed.end(), static_cast<const char *>(a[i].value), static_cast<const char *>(a[i].value) + a[i].size);
    return CUKILN_OK;
}
template <class T> static bool got(size_t offset, T value) { return !memcmp(&passed.at(offset), &value, sizeof value); }
"""

PROGRAM = """#include "types.h"
struct tiny { short bits; };
static cukiln_status pass_on(CUKILN_BYTES(8) bytes) { return kernels_k_set(0, 0, KERNELS_K_SET_T_F64, bytes); }
int main()
{
    float floats[2];
    void *const untyped = floats;
    const double half = 0.5;
    const vec<float, 1> v = {{3}};
    const vec<tiny, 1> t = {{{4}}};
    assert(!kernels_k_set(0, 0, KERNELS_K_SET_T_F32, 2) && passed.size() == 4 && got(0, 2.0f));
    assert(!kernels_k_set(0, 0, KERNELS_K_SET_T_F64, 2) && got(0, 2.0));
    assert(!kernels_k_set(0, 0, KERNELS_K_SET_T_I32, 2.5f) && got(0, 2));
    assert(!pass_on(half) && got(0, half));
    assert(!kernels_k_fill(0, 0, KERNELS_K_FILL_T_F32, floats, 1, v) && got(0, untyped) && got(8, 1.0f) && got(12, 3.0f));
    assert(!kernels_k_fill(0, 0, KERNELS_K_FILL_T_TINY, untyped, tiny{7}, t) && got(0, untyped) && got<short>(8, 7));
    assert(!kernels_k_fill(0, 0, KERNELS_K_FILL_T_TINY, NULL, tiny{7}, t) && got<void *>(0, nullptr));
    assert(!kernels_k_fill_tiny(0, 0, cukiln_untyped(floats), tiny{7}, t) && got(0, untyped) && got<short>(10, 4));
    assert(kernels_k_fill(0, 0, KERNELS_K_FILL_T_TINY, floats, tiny{7}, t) == CUKILN_ERROR_KERNEL_ARGUMENTS);
    assert(kernels_k_fill(0, 0, KERNELS_K_FILL_T_TINY, nullptr, short(2), t) == CUKILN_ERROR_KERNEL_ARGUMENTS);
    assert(kernels_k_fill(0, 0, KERNELS_K_FILL_T_F32, floats, 1, t) == CUKILN_ERROR_KERNEL_ARGUMENTS);
}
"""

HALVES = """#include <cuda_fp16.h>
int main()
{
    const unsigned short two = 0x4000;
    assert(!kernels_k_set_f16(0, 0, short(2)) && got(0, two));
    assert(!kernels_k_set_f16(0, 0, __half(2.0f)) && got(0, two));
    assert(!kernels_k_set_f16(0, 0, CUKILN_ARGUMENT(two)) && got(0, two));
    assert(!kernels_k_set(0, 0, KERNELS_K_SET_T_F16, 2.0f) && passed.size() == 2 && got(0, two));
    assert(!kernels_k_set(0, 0, KERNELS_K_SET_T_F64, 2.0f) && got(0, 2.0));
}
"""


def compilers(language):
    return [command for command in COMPILERS[language] if shutil.which(command[0])]


class Arguments(Case):
    def refused_calls(self, command, name, head, calls, form):
        """Compiles all the calls at once, one to a line, and gives those that drew an error."""
        lines = [f"int f{i}(void) {{ {form % call} }}\n" for i, call in enumerate(calls)]
        self.write(name, f'#include <stddef.h>\n#include "types.h"\n{head}\n#line 1 "calls"\n' + "".join(lines))
        log = self.sh(*command, *INCLUDES, "-c", name, status=2 if command[0].endswith("nvcc") else 1)
        self.assertNotRegex(log, r"\.h[:(]\d+.*error")
        return {calls[int(line) - 1] for line in re.findall(r"^calls[:(](\d+)[:)].*error", log, re.MULTILINE)}

    def compare(self, language, calls, oracle):
        for command in compilers(language):
            with self.subTest(compiler=command[0]):
                refused = self.refused_calls([*command, "-fsyntax-only"], "use.c", '#include "kernels_launch.h"', calls,
                                             "return kernels_k_%s(0, 0, %s);")
                # Clang prints no inline namespace, so any scope that its name lacks might be one.
                unseen = {call for call in calls if call[1] == "p()" and command[0] == "clang++"}
                self.assertEqual(refused - unseen, oracle & set(calls) - unseen)

    @needs_toolkit
    def test_a_call_is_refused_just_where_nvcc_refuses_it(self):
        self.write("types.h", TYPES)
        self.write("k.cu", KERNELS)
        kernel = {kind: f"k{i}" for i, kind in enumerate(CASES)}
        in_cxx = [(kernel[kind], a) for kind, arguments in CASES.items() for a in arguments if a]
        in_cxx += [("dep", "(shape *)0, 1"), ("dep", "(other *)0, 1")]
        in_c = [(kernel[kind], a) for kind, arguments in CASES.items() for a in arguments[:[*arguments, None].index(None)]]
        with_header = [(kernel[kind], a) for kind, arguments in WITH_HEADER.items() for a in arguments]
        oracle = self.refused_calls(
            [str(self.toolkit() / "bin/nvcc"), "-w", "-Xcudafe=--error_limit=1000"], "oracle.cu",
            '#include <cukiln/device.h>\n#include "k.cu"\n#define dep dependent<traits>', in_cxx + with_header,
            "%s<<<1, 1>>>(%s); return 0;")
        self.assertTrue(20 < len(oracle) < len(in_cxx) - 20, self.err)

        options = ["k.cu", "--tiers", "80", "--sms", "none", "--instantiate", "dep=dependent<traits>"]
        self.build(*options)
        self.compare("c", in_c, oracle)
        self.compare("c++", in_cxx, oracle)
        self.build(*options, "--compiler", "nvrtc", "--host-header", "types.h")
        self.compare("c", in_c + with_header, oracle)
        self.compare("c++", in_cxx, oracle)

    @needs_toolkit
    def test_a_family_converts_for_the_kernel_that_is_chosen(self):
        self.write("types.h", TYPES)
        self.write("k.cu", FAMILY)
        self.write("cukiln.json", {"areas": {"k": {"source": "k.cu", "instantiate": {
            "fill": {"kernel": "fill<{T}>", "for": {"T": {"f32": "float", "tiny": "tiny"}}},
            "set": {"kernel": "set<{T}>", "for": {"T": {"f32": "float", "f64": "double", "i32": "int"}}}}}}})
        self.build(*ONE, "--compiler", "nvrtc")
        self.write("main.cpp", RECORDER + PROGRAM)
        for command in compilers("c++"):
            self.sh(*command, *STRICT, *INCLUDES, "main.cpp", "-o", "main")
            self.sh("./main")
        self.write("main.c", '#include <assert.h>\n#include "kernels_launch.h"\n'
                   "void f(double d) { assert(!kernels_k_set(0, 0, KERNELS_K_SET_T_F64, CUKILN_ARGUMENT(d))); }\n")
        for command in compilers("c"):
            self.sh(*command, *STRICT, *INCLUDES, "-save-temps", "-c", "main.c")

    @needs_toolkit
    def test_a_number_converts_to_a_half(self):
        self.write("k.cu", "struct __half { unsigned short bits; };\ntemplate <class T> __global__ void set(T value) {}\n")
        self.build("k.cu", *ONE, "--compiler", "nvrtc", "--instantiate",
                   'set={"kernel": "set<{T}>", "for": {"T": {"f16": "__half", "f64": "double"}}}')
        self.write("main.cpp", RECORDER + HALVES)
        self.sh(*COMPILERS["c++"][0], *STRICT, *INCLUDES, f"-isystem{self.toolkit()}/include", "main.cpp", "-o", "main")
        self.sh("./main")


if __name__ == "__main__":
    main()
