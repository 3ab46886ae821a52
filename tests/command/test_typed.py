"""The generated headers as their users meet them: compiled in C and in C++, and run against the fake driver."""

import json
import re
import shutil

from support import (
    BUILD,
    CFLAGS,
    FAKE,
    LOADER,
    ONE,
    SOURCE,
    Case,
    main,
    needs_toolkit,
)

LANGUAGES = {"c": ["cc", "-xc", "-std=c11"], "c++": ["c++", "-xc++", "-std=c++17"]}
STRICT = ["-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-pedantic", "-Werror"]
INCLUDES = ["-I.", "-Iout", f"-I{SOURCE}/loader/include", f"-isystem{SOURCE}/tests/fake"]
NVRTC = [*ONE, "--compiler", "nvrtc"]

PARAMS = """#pragma once
#include <stdbool.h>
struct pair { int a; float b; };
typedef struct { short s; } unnamed;
enum mode { FAST, SLOW };
#ifdef __cplusplus
namespace nn { struct scoped { double d; }; }
#endif
"""

KERNELS = """#include "params.h"
struct hidden { char bytes[12]; };
extern "C" __global__ void run(float a, const float *__restrict__ x, float y[]) {}
extern "C" __global__ void kinds(pair p, unnamed u, mode m, bool b, hidden h, const hidden *ph, pair *pp, long n) {}
namespace deep { extern "C" __global__ void names(int restrict, int config, int, int N, int (*f)(int)) {} }
#define COPY(name, T) extern "C" __global__ void copy_##name(T *argument1, const T *argument2) {}
COPY(f64, double)
namespace nn { __global__ void norm(scoped s, unsigned long long *const *counts) {} }
__global__ void table(float (**functions)(float), float (*rows)[4], int pair::*) {}
namespace { __global__ void none() {} }
__global__ void over(int) {}
__global__ void over(float) {}
typedef struct traits { typedef const double *pointer; } alias;
template <class T> __global__ void dependent(typename T::pointer p) {}
template <class T, int D> __global__ void fwd(T *x, int n) { x[n] = D; }
"""

FAMILY = {"kernel": "fwd<{T}, {D}>", "for": {"T": {"i8": "char", "f32": "float"}, "D": [64, 128]}}
INSTANCES = {"over_f": "over(float)", "dep": "dependent< alias >", "fwd": FAMILY}

PROGRAM = r"""#define N 3
#include <cukiln/launch.h>
#define x "the program's own macro"
#include "kernels_launch.h"
#ifdef __cplusplus
extern "C" {
#endif
#include "fake.h"
#ifdef __cplusplus
}
#endif
#include <assert.h>
#include <string.h>

static const cukiln_kernel handles[] = {CUKILN_INIT(KERNELS_K_NONE), CUKILN_INIT(KERNELS_K_FWD_F32_64)};
static const cukiln_area areas[] = {CUKILN_INIT(KERNELS_K)};
static cukiln_launch_config config;
static cukiln_buffer buffer;
static cukiln_runtime *gpu;

static int passed(size_t offset, const void *value, size_t size)
{
    const struct fake_launch launch = fake_last_launch();
    return memcmp(launch.parameters + offset, value, size) == 0;
}

static int is_named(cukiln_kernel kernel, const char *name)
{
    struct CUfunc_st *by_handle, *by_name;
    return !cukiln_function(gpu, kernel, &by_handle) && !cukiln_function_named(gpu, "k", name, &by_name) &&
           by_handle == by_name;
}

int main(void)
{
    const float two = 2;
    const int64_t minus_five = -5;
    const struct pair p = {1, 2};
    const unnamed u = {3};
    const struct { char bytes[12]; } h = {"eleven char"};
    cukiln_kernel chosen;
    (void)sizeof x;
#undef x
    config.grid.x = config.grid.y = config.grid.z = N / 3;
    config.block = config.grid;
    buffer.address = 4096;
    assert(!cukiln_open(&kernels_table, NULL, &gpu) && !cukiln_preload(gpu, areas, 1));

    assert(!kernels_k_run(gpu, &config, 2, NULL, cukiln_pointer(&buffer)));
    assert(passed(0, &two, 4) && passed(16, &buffer.address, 8));
    assert(!kernels_k_kinds(gpu, &config, p, u, SLOW, true, CUKILN_ARGUMENT(h), NULL, NULL, -5));
    assert(passed(0, &p, 8) && passed(8, &u, 2) && passed(17, &h, 12) && passed(48, &minus_five, 8));
    assert(kernels_k_kinds(gpu, &config, p, u, SLOW, true, CUKILN_ARGUMENT(p), NULL, NULL, 0) == CUKILN_ERROR_KERNEL_ARGUMENTS);
    assert(!kernels_k_none(gpu, &config) && is_named(handles[0], "none"));
    assert(is_named(KERNELS_K_DEP, "dependent< alias >") && is_named(KERNELS_K_DEP, "dependent<traits>"));
    assert(is_named(KERNELS_K_OVER_F, "over(float)") && is_named(handles[1], "fwd<float, 64>"));

    assert(!kernels_k_fwd_kernel(KERNELS_K_FWD_T_I8, 128, &chosen) && is_named(chosen, "fwd<char, 128>"));
    assert(!kernels_k_fwd_kernel(KERNELS_K_FWD_T_F32, 64, &chosen) && is_named(chosen, "fwd<float, 64>"));
    assert(!kernels_k_fwd(gpu, &config, KERNELS_K_FWD_T_F32, 128, NULL, -5) && passed(8, &minus_five, 4));
    assert(kernels_k_fwd(gpu, &config, KERNELS_K_FWD_T_F32, 96, NULL, 0) == CUKILN_ERROR_NOT_FOUND);
    assert(strstr(cukiln_error_message(), "D is 96; it has 64, 128"));
    cukiln_close(gpu);
}
"""


class Typed(Case):
    def prototypes(self, out="out"):
        """Each function's own parameters, as C sees them."""
        text = (self.dir / out / "kernels_launch.h").read_text()
        return dict(re.findall(r"cukiln_status kernels_k_(\w+)\(cukiln_runtime .*?\*config,? ?(.*)\)\n", text))

    def compile(self, language, text, **more):
        self.write("use.c", '#include "kernels_launch.h"\n' + text)
        return self.sh(*LANGUAGES[language], *STRICT, *INCLUDES, "-c", "use.c", "-o", "use.o", **more)

    def write_project(self):
        self.write("params.h", PARAMS)
        self.write("k.cu", KERNELS)
        self.write("cukiln.json", {"host_header": "params.h", "areas": {"k": {"source": "k.cu", "instantiate": INSTANCES}}})

    @needs_toolkit
    def test_both_compilers_give_the_kernels_own_types(self):
        self.write_project()
        self.build(*ONE, says=["no kernel is KERNELS_K_OVER", "over(float)", "over(int)"])
        expected = {
            "run": "float a, const float *x, float *y",
            "kinds": "struct pair p, unnamed u, enum mode m, bool b, CUKILN_BYTES(12) h, const struct hidden *ph, struct pair *pp, int64_t n",
            "names": "int32_t restrict2, int32_t config2, int32_t argument3, int32_t N, int32_t (*f)(int32_t)",
            "copy_f64": "double *argument1, const double *argument2",
            "nn_norm": "CUKILN_BYTES(8) s, unsigned long long *const *counts",
            "table": "float (**functions)(float), float (*rows)[4], uint64_t argument3",
            "none": "",
            "over_f": "float argument1",
            "dep": "const double *p",
            "fwd": "kernels_k_fwd_t T, int32_t D, void *x, int32_t n",
            **{f"fwd_{label}_{d}": f"{t} *x, int32_t n" for label, t in FAMILY["for"]["T"].items() for d in (64, 128)},
        }
        self.assertEqual(self.prototypes(), expected)
        self.assertIn("nn::scoped s", (self.dir / "out/kernels_launch.h").read_text())
        self.build(*NVRTC, out="nvrtc")
        expected["kinds"] = expected["kinds"].replace("struct hidden", "void")  # NVRTC does not tell that it is a tag
        self.assertEqual(self.prototypes("nvrtc"), expected)
        self.cukiln("check", "-o", "nvrtc", *NVRTC, "--against-compiler")

        # The types come from the cache with the PTX, also where only a comment has changed.
        first = self.files("out")["kernels_launch.h"]
        self.write("k.cu", KERNELS + "// a comment\n")
        for says in "only preprocessed", "0 of":
            shutil.rmtree(self.dir / "out")
            self.build(*ONE, "-v", says=says)
            self.assertEqual(self.files("out")["kernels_launch.h"], first)

    @needs_toolkit
    def test_arguments_reach_the_driver(self):
        self.write_project()
        self.build(*NVRTC)
        self.write("main.c", PROGRAM)
        for compiler in LANGUAGES.values():
            self.sh(*compiler, *STRICT, *CFLAGS, *INCLUDES, "main.c", "out/kernels.c", "-xnone", *LOADER,
                    BUILD / "fake/libcuda.so.1", "-o", "main")
            self.sh("./main", env=FAKE)

    @needs_toolkit
    def test_wrong_calls_do_not_compile(self):
        self.write_project()
        self.build(*NVRTC)
        function = """cukiln_status use(cukiln_runtime *g, cukiln_launch_config *c, float *x, int n, size_t size) {
            const float *constant = x; double *doubles = NULL; struct pair p = {1, 2}; unnamed u = {3};
            (void)n, (void)size, (void)constant, (void)doubles, (void)p, (void)u; %s; }"""
        right = "return kernels_k_run(g, c, 1.0f, x, x)"
        wrong = {
            "an int for a float": "return kernels_k_run(g, c, n, x, x)",
            "a size for a pointer": "return kernels_k_run(g, c, 1.0f, size, x)",
            "swapped arguments": "return kernels_k_run(g, c, x, 1.0f, x)",
            "a pointer of another type": "return kernels_k_run(g, c, 1.0f, doubles, x)",
            "a const pointer for an output": "return kernels_k_run(g, c, 1.0f, x, constant)",
            "too few arguments": "return kernels_k_run(g, c, 1.0f, x)",
            "another struct": "return kernels_k_kinds(g, c, u, u, FAST, true, CUKILN_ARGUMENT(p), NULL, NULL, 0)",
            "a struct of another size": "return kernels_k_kinds(g, c, p, u, FAST, true, p, NULL, NULL, 0)",
            "a dropped status": "kernels_k_run(g, c, 1.0f, x, x); return CUKILN_OK",
        }
        for language in LANGUAGES:
            self.compile(language, function % right)
            for fault, call in wrong.items():
                with self.subTest(language=language, fault=fault):
                    self.compile(language, function % call, status=1, says="use.c:4:")

        self.write("k.cu", KERNELS.replace("float a, const float *__restrict__ x", "const float *x, float a"))
        self.build(*NVRTC)
        for language in LANGUAGES:
            self.compile(language, function % right, status=1, says="kernels_k_run")

    @needs_toolkit
    def test_a_host_header_is_an_input_and_its_sizes_are_asserted(self):
        self.write("k.cu", 'struct pair { int a, b; };\nextern "C" __global__ void run(pair p) {}\n')
        self.write("host/all.h", '#include "types.h"\n')
        self.write("host/types.h", "struct pair;\n")
        options = ["k.cu", *NVRTC, "--host-header", "host/all.h"]
        self.build(*options, "--depfile", "out.d")
        self.assertEqual(self.prototypes(), {"run": "CUKILN_BYTES(8) p"})
        self.assertIn("host/types.h", (self.dir / "out.d").read_text())

        self.write("host/types.h", "struct pair { int a, b, c; };\n")
        self.cukiln("check", "-o", "out", *options, status=1, says="host/types.h has changed")
        self.build(*options)
        self.assertEqual(self.prototypes(), {"run": "struct pair p"})
        for language in LANGUAGES:
            self.compile(language, "", status=1, says="another size in the kernels")

        self.write("host/types.h", "class pair { int a, b; };\n")
        self.build(*options)
        self.compile("c", "")
        self.compile("c++", "cukiln_status use(pair p) { return kernels_k_run(nullptr, nullptr, p); }")
        self.refused("k.cu", *NVRTC, "--host-header", "absent.h", says=["host_header", "absent.h"])

    @needs_toolkit
    def test_a_cxx_name_never_takes_another_kernels_handle(self):
        self.write("k.cu", "__global__ void same(char) {}\n__global__ void SAME(char) {}\n__global__ void plain(short) {}\n")
        self.build("k.cu", *NVRTC, "--instantiate", "named=plain", says="no kernel is KERNELS_K_SAME")
        self.assertEqual(self.prototypes(), {"named": "int16_t argument1", "plain": "int16_t argument1"})

    @needs_toolkit
    def test_a_parameter_hides_no_generated_name(self):
        self.write("k.cu", "__global__ void run(int KERNELS_K_RUN, int KERNELS_K_FWD_T_A) {}\n"
                   "template <class T> __global__ void fwd(T kernels_k_fwd_kernel, int KERNELS_K_FWD_A) {}\n")
        self.build("k.cu", *NVRTC, "--instantiate", 'fwd={"kernel": "fwd<{T}>", "for": {"T": {"a": "int"}}}')
        self.assertEqual(self.prototypes()["run"], "int32_t KERNELS_K_RUN2, int32_t KERNELS_K_FWD_T_A2")
        for language in LANGUAGES:
            self.compile(language, "")

    @needs_toolkit
    def test_a_handle_serves_every_tier_though_the_symbol_differs(self):
        """Thrust and CUB put the tier in their namespaces, and nvcc derives an anonymous one's name from such symbols."""
        self.write("k.cu", "#if __CUDA_ARCH__ < 900\n#define TIER low\n#else\n#define TIER high\n#endif\n"
                   "inline namespace TIER { struct complex { float re, im; }; }\n"
                   "__global__ void scale(complex *p, float by) {}\n"
                   "namespace { __global__ void hidden(int n) {} }\n")
        self.write("main.c", """#include "kernels_launch.h"
            #include <stdio.h>
            int main(int count, char **names) {
                const cukiln_launch_config config = {.grid = {1, 1, 1}, .block = {1, 1, 1}};
                cukiln_runtime *gpu;
                cukiln_kernel found;
                int failed = cukiln_open(&kernels_table, NULL, &gpu) || kernels_k_hidden(gpu, &config, 1) ||
                             kernels_k_scale(gpu, &config, NULL, 2);
                for (int i = 1; i < count; i++)
                    failed = failed || cukiln_kernel_named(gpu, "k", names[i], &found);
                puts(cukiln_error_message());
                cukiln_close(gpu);
                return failed;
            }""")
        kernels = self.build("k.cu", "--tiers", "80,90", "--sms", "none")["areas"][0]["kernels"]
        self.assertEqual(len({kernel.get("symbol", kernel["name"]) for kernel in kernels}), 4)
        self.assertEqual(self.prototypes(), {"hidden": "int32_t n", "scale": "void *p, float by"})
        self.sh(*LANGUAGES["c"], *CFLAGS, *INCLUDES, "main.c", "out/kernels.c", "-xnone", *LOADER, "-o", "main")
        for sm in "80", "90":
            names = [kernel[key] for kernel in kernels if sm in kernel["tiers"] for key in ("name", "symbol", "signature")]
            self.sh("./main", "scale", "hidden", *names, env={**FAKE, "FAKE_CUDA_SMS": sm})

    @needs_toolkit
    def test_nvrtc_tells_the_types_though_a_question_draws_a_warning(self):
        self.write("k.cu", "[[deprecated]] __global__ void old() {}\n"
                   'namespace nn { extern "C" __global__ void run(const float *x) {} }\n'
                   "template <class T> struct of { typedef T *pointer; };\n"
                   "template <class T> __global__ void put(typename of<T>::pointer to) {}\n"
                   "template <> __global__ void put<short>(short *to) {}\n")
        self.assertNotIn("warning", self.cukiln("build", "-o", "out", "k.cu", *NVRTC, "--instantiate", "f=put<float>"))
        self.assertEqual(self.prototypes(), {"old": "", "run": "const float *x", "f": "float *to"})

    @needs_toolkit
    def test_the_compiler_tells_a_call_from_an_overload(self):
        self.write("k.cu", "template <class T> __global__ void put(T v) {}\n#define PUT(T) put<T>\n"
                   "constexpr int N = 1;\nstruct tag {};\ntypedef void (*of_long)(long);\n"
                   "__device__ constexpr auto pick(int) { return put<char>; }\n"
                   "__device__ constexpr auto pick(tag) { return put<short>; }\n")
        entries = {"a": "PUT(float)", "b": "pick(N)", "c": "put (double) ", "d": "pick(tag())", "e": "of_long(put)", "f": "put(tag)"}
        self.write("cukiln.json", {"areas": {"k": {"source": "k.cu", "instantiate": entries}}})
        self.assertNotIn("error", self.cukiln("build", "-o", "out", *NVRTC))
        self.assertEqual(self.prototypes(), {"a": "float v", "b": "char v", "c": "double v", "d": "int16_t v",
                                             "e": "int64_t v", "f": "CUKILN_BYTES(1) v"})
        self.cukiln("list", "out/kernels.manifest.json", says=["PUT(float)", "pick(N)", "put<float>(float)"])
        self.refused("k.cu", *NVRTC, "--instantiate", "g=put(int, int)", says="instantiate g, as an overload")

    @needs_toolkit
    def test_a_ptx_source_has_the_types_that_it_tells(self):
        self.write("k.ptx", ".version 8.0\n.target sm_80\n.address_size 64\n"
                   ".visible .entry add$1(.param .f32 a, .param .s16 b, .param .u64 .ptr .global .align 4 c, .param .b32 d)\n{ ret; }\n"
                   ".visible .entry _Z3putIdEvPKT_(.param .u64 a)\n{ ret; }\n")
        self.build("k.ptx", "--sms", "80", "--instantiate", "add=add$1", "--instantiate", "k.put=put<double>")
        self.assertEqual(self.prototypes(), {
            "add": "float argument1, int16_t argument2, void *argument3, CUKILN_BYTES(4) argument4",
            "put": "const double *argument1"})
        self.refused("k.ptx", "--sms", "80", "--instantiate", "add=sub", says=["sub", "none of that name"])

    @needs_toolkit
    def test_the_manifest_has_bounds_variables_and_spills(self):
        self.write("k.cu", """namespace nn { __constant__ float gain[4][2]; }
            __device__ double total;
            extern "C" __global__ void __launch_bounds__(1024, 2) heavy(float *p) {
                float v[64];
                for (int i = 0; i < 64; i++) v[i] = ((volatile float *)p)[i];
                for (int i = 0; i < 64; i++) ((volatile float *)p)[i] = v[63 - i];
            }
            extern "C" __global__ void __cluster_dims__(2, 3, 1) light() { printf("%f", total + nn::gain[0][0]); }""")
        area = self.build("k.cu", "--compiler", "nvrtc", "--tiers", "90", "--sms", "90")["areas"][0]
        heavy, light = area["kernels"]
        self.assertEqual((heavy["max_threads"], light["cluster"]), (1024, [2, 3, 1]))
        self.assertEqual((heavy["parameters"][0]["type"], heavy["parameters"][0]["pointer"]), ("float*", True))
        self.assertEqual([(v["name"], v["size"], v["constant"]) for v in area["variables"]], [("nn::gain", 32, True), ("total", 8, False)])
        resources = area["artifacts"][1]["resources"]
        self.assertGreater(resources["heavy"]["spills"], 0)
        self.assertEqual(resources["light"]["spills"], 0)

    def test_a_bad_entry_says_what_is_wrong(self):
        self.write("k.cu", "")
        self.write("j.cu", "")
        for family, says in [
            ({"kernel": "f<{A}>"}, '"kernel" and "for"'),
            ({"kernel": "f<{A}>", "for": {"A": []}}, "A needs values"),
            ({"kernel": "f<{A}>", "for": {"A": [1.5]}}, "each value of A"),
            ({"kernel": "f<{A}>", "for": {"A": [1], "B": [2]}}, "has no {B}"),
            ({"kernel": "f<{A}, {B}>", "for": {"A": [1]}}, "gives it no values"),
        ]:
            self.write("cukiln.json", {"areas": {"k": {"source": "k.cu", "instantiate": {"f": family}}}})
            self.refused(says=["areas.k.instantiate.f", says])
        self.refused("k.cu", "--instantiate", 'f={"kernel": "f<{A}>", "for": {"A": [1, 1]}}', says=['area "k"', '"f_1" twice'])
        self.refused("k.cu", "--instantiate", "f<1>", says="NAME=KERNEL")
        self.refused("k.cu", "j.cu", "--instantiate", "f=f<1>", says="say which")
        self.refused("k.cu", "--instantiate", "x.f=f<1>", says='no area "x"')

    @needs_toolkit
    def test_cmake_instantiates_and_exports_compile_commands(self):
        self.sh("cmake", "--install", BUILD, "--prefix", self.dir / "prefix")
        self.write("params.h", PARAMS)
        self.write("k.cu", KERNELS)
        self.write("use.c", '#include "kernels_launch.h"\n'
                   "cukiln_status use(void) { return kernels_k_fwd_f32_64(0, 0, 0, 0) || kernels_k_over_f(0, 0, 1); }\n")
        self.write("CMakeLists.txt", f"""cmake_minimum_required(VERSION 3.22)
            project(app C)
            find_package(cukiln REQUIRED)
            cukiln_add_table(kernels SOURCES k.cu TIERS 80 SMS none COMPILER nvrtc HOST_HEADER params.h
              INSTANTIATE "over_f=over(float)" [=[fwd={json.dumps(FAMILY)}]=])
            add_library(use use.c)
            target_compile_options(use PRIVATE -Werror=implicit-function-declaration)
            target_link_libraries(use kernels)""")
        for _ in range(2):  # CMake writes its database anew each time
            self.sh("cmake", "-B", "b", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={self.dir}/prefix", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")
            self.sh("cmake", "--build", "b")
            entries = json.loads((self.dir / "b/compile_commands.json").read_text())
            self.assertEqual(sorted(entry["file"].rsplit("/", 1)[1] for entry in entries), ["k.cu", "kernels.c", "use.c"])
        self.sh("cmake", "--build", "b", says="no work to do")

    @needs_toolkit
    def test_cmake_gives_a_program_the_folders_of_the_host_headers(self):
        self.sh("cmake", "--install", BUILD, "--prefix", self.dir / "prefix")
        self.write("lib/include/a.h", "struct a { int i; };\n")
        self.write("lib/kernels/b.h", "struct b { float f; };\n")
        self.write("lib/kernels/k.cu", '#include <a.h>\n#include "b.h"\n__global__ void run(a first, b second) {}\n')
        self.write("lib/project/cukiln.json", {
            "name": "t", "root": "..", "tiers": ["80"], "sms": "none", "compiler": "nvrtc", "host_header": ["a.h", "b.h"],
            "areas": {"k": {"source": "kernels/k.cu", "include": ["include"]}}})
        self.write("use.c", '#include "t_launch.h"\n'
                   "cukiln_status use(struct a first, struct b second) { return t_k_run(0, 0, first, second); }\n")
        self.write("CMakeLists.txt", """cmake_minimum_required(VERSION 3.22)
            project(app C)
            find_package(cukiln REQUIRED)
            cukiln_add_table(listed NAME t SOURCES lib/kernels/k.cu TIERS 80 SMS none COMPILER nvrtc
              INCLUDE lib/include HOST_HEADER a.h b.h)
            cukiln_add_table(from_file PROJECT lib/project/cukiln.json)
            foreach(table listed from_file)
              add_library(use_${table} use.c)
              target_link_libraries(use_${table} ${table})
            endforeach()""")
        self.sh("cmake", "-B", "b", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={self.dir}/prefix")
        self.sh("cmake", "--build", "b", says=["libuse_listed.a", "libuse_from_file.a"])

    @needs_toolkit
    def test_clangd_reads_a_source_as_the_build_does(self):
        if not shutil.which("clangd"):
            self.skipTest("it needs clangd")
        self.write("include/tile.h", "constexpr int tile = TILE;\n")
        self.write("k.cu", '#include "tile.h"\nstatic_assert(tile == 16 && __CUDA_ARCH__ == 900 && __CUDA_ARCH_FEAT_SM90_ALL + 1, "");\n'
                   "__global__ void k(int *p) { p[threadIdx.x] = tile; }\n")
        check = ["clangd", "--check=k.cu", "--check-lines=2"]
        self.sh(*check, status=3, says="tile")
        self.build("k.cu", "--compiler", "nvrtc", "--tiers", "90a", "--sms", "90", "-Iinclude", "-DTILE=16",
                   "--compile-commands", "compile_commands.json")
        self.sh(*check, says="0 errors")

        self.write("notes.json", {"mine": 1})
        self.refused("k.cu", *NVRTC, "--compile-commands", "notes.json", says="would be overwritten")


if __name__ == "__main__":
    main()
