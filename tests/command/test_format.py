"""The formats as their users meet them: the released samples, the smallest packing, JIT's options, and memory."""

import hashlib
import json
import os
import random
import shutil
import subprocess

from support import (
    BUILD,
    CFLAGS,
    CUKILN,
    FAKE,
    LOADER,
    ONE,
    PTX,
    SOURCE,
    Case,
    main,
    needs_toolkit,
)

SAMPLE = SOURCE / "tests/format2"
SAMPLE_DIGEST = "c4a2f0d39e253558b6e96c12829b83914ae052c6c7934210f738fc83a8dd505a"
SAMPLE_3 = SOURCE / "tests/format3"
SAMPLE_3_DIGEST = "a8988ded4edc77ef2b9b03f87e6573235c3d3d2a480cdd2bd3dae039877ed886"
LZMA = [BUILD / "lib/libcukiln_lzma.a", "-llzma"]
INSTRUMENTED = any("sanitize" in flag or "coverage" in flag for flag in CFLAGS)

LOOK_UP = """#include "sample.h"
int main(int argc, char **argv) {
    cukiln_runtime *r; struct CUfunc_st *f;
    int s = argc > 1 ? cukiln_open_file(&sample_table, argv[1], NULL, &r) : cukiln_open(&sample_table, NULL, &r);
    s = s || cukiln_function(r, SAMPLE_ONE_MIXED, &f);
    cukiln_close(r); return s; }"""

# It keeps 96 values alive at once, unless it is made to spill them.
HUNGRY = """extern "C" __global__ void k(float *p, int n) {
    float v[96];
    for (int i = 0; i < 96; i++) v[i] = p[i];
    for (int j = 0; j < n; j++)
        _Pragma("unroll") for (int i = 0; i < 96; i++) v[i] = v[i] * v[(i + 1) % 96] + 1;
    for (int i = 0; i < 96; i++) p[i] = v[i]; }"""

PRINT_REGISTERS = """#include "kernels.h"
#include <stdio.h>
int main(void) {
    cukiln_runtime *r; struct CUfunc_st *f; unsigned (*attribute)(int *, unsigned, struct CUfunc_st *); int n;
    if (cukiln_open(&kernels_table, NULL, &r) || cukiln_function(r, KERNELS_K_K, &f) ||
        cukiln_driver_symbol("cuFuncGetAttribute", &attribute) || attribute(&n, 4, f))
        return puts(cukiln_error_message());
    printf("%d", n); cukiln_close(r); return 0; }"""


def artifact_hashes(manifest):
    return {area["name"]: [artifact["sha256"] for artifact in area["artifacts"] + area["withheld"]] for area in manifest["areas"]}


class Sample(Case):
    def test_format_2_opens_for_ever(self):
        self.open_sample(SAMPLE, SAMPLE_DIGEST)

    def test_format_3_opens_for_ever(self):
        self.open_sample(SAMPLE_3, SAMPLE_3_DIGEST)

    def open_sample(self, sample, digest):
        self.write("main.c", LOOK_UP)
        for name, libraries, arguments in ("generated", [], []), ("file", LZMA, [sample / "file/sample.cukiln"]):
            folder = sample / name
            self.sh("cc", *CFLAGS, "main.c", folder / "sample.c", f"-I{folder}", *libraries, *LOADER)
            for sm, artifact in ("86", "80.sm_86.cubin"), ("89", "80.ptx"), ("90", "90a.sm_90.cubin"):
                env = {**FAKE, "FAKE_CUDA_SMS": sm, "CUKILN_LOG": "1"}
                self.sh("./a.out", *arguments, env=env, says=f"loaded one.compute_{artifact}")
            binary = arguments[0] if arguments else "a.out"
            self.cukiln("audit", binary, "--manifest", folder / "sample.manifest.json", says=digest)
            self.cukiln("doctor", binary, env=FAKE, says="passed")

    def test_the_sample_holds_every_kind_of_record(self):
        area = self.json("list", SAMPLE / "file/sample.cukiln")["tables"][0]["areas"][0]
        self.assertEqual(area["jit_options"], "-maxrregcount=64")
        self.assertEqual([(v["name"], v["size"], v["constant"]) for v in area["variables"]], [("ns::gain", 4, True)])
        kernels = {kernel["name"]: kernel for kernel in area["kernels"]}
        self.assertEqual(kernels["mixed"]["parameters"][-1], {"offset": 48, "size": 8, "type": "double*", "pointer": True})
        self.assertEqual((kernels["late"]["max_threads"], kernels["late"]["cluster"]), (128, [2, 1, 1]))

    def test_a_loader_of_1_0_or_1_1_finds_a_later_format_where_it_looks(self):
        """It says _FORMAT if a table's first word or a blob's format is not 1 or 2, once its header's checksum is right."""
        self.write("main.c", '#include "kernels.h"\nint main(void) { return (*(const uint32_t *)&kernels_table & 0xff) != 3; }')
        for mode in "fast", "smallest":
            self.build(SOURCE / "tests/codec/samples/sample.sm_80.cubin", "--embed", "file", "--compress", mode)
            self.sh("cc", *CFLAGS, "main.c", "out/kernels.c", "-Iout", *LZMA, *LOADER)
            self.sh("./a.out")
            blob = (self.dir / "out/kernels.cukiln").read_bytes()
            self.assertEqual(blob[:12], b"\x89CUKILN\n\3\0\0\0")
            self.assertEqual(int.from_bytes(blob[16:24], "little"), len(blob))
            self.assertEqual(blob[192:200], hashlib.sha256(blob[:192]).digest()[:8])


@needs_toolkit
class Building(Case):
    def test_every_packing_gives_one_identity_and_only_the_smallest_needs_liblzma(self):
        self.write("main.c", LOOK_UP)
        shutil.copy(SOURCE / "tests/codec/samples/sample.ptx", self.dir / "two.ptx")
        self.write("one.ptx", PTX % (80, "mixed"))
        digests, sizes = set(), []
        for mode in "none", "fast", "best", "smallest":
            words = ["one.ptx", "two.ptx", "--name", "sample", "--sms", "86,89,90", "--embed", "incbin"]
            digests.add(self.build(*words, "--compress", mode, out=mode)["digest"])
            sizes.append(sum(path.stat().st_size for path in (self.dir / mode).rglob("*.bin")))
            link = ["cc", *CFLAGS, "main.c", f"{mode}/sample.c", f"-I{mode}", *LOADER]
            if mode == "smallest":
                self.sh(*link, status=1, says="cukiln_lzma_unpack")
                link += LZMA
            self.sh(*link)
            self.sh("./a.out", env=FAKE)
        self.assertEqual(len(digests), 1)
        self.assertEqual(sizes, sorted(sizes, reverse=True))

    def test_cmake_and_pkg_config_link_liblzma_only_where_it_is_used(self):
        if INSTRUMENTED or not (BUILD / "lib/libcukiln_lzma.so").exists():
            self.skipTest("it needs the shared libraries, and no instrumented code")
        self.sh("cmake", "--install", BUILD, "--prefix", "prefix")
        self.write("app/main.c", LOOK_UP)
        self.write("app/one.ptx", PTX % (80, "mixed"))
        self.write("app/cukiln.json", {"sms": [90], "compress": "smallest", "areas": {"one": "one.ptx"}})
        tables = {
            "plain": "SOURCES one.ptx SMS 90",
            "keyword": "SOURCES one.ptx SMS 90 COMPRESS smallest",
            "shared": "PROJECT cukiln.json SHARED_LOADER",
            "overridden": "PROJECT cukiln.json OPTIONS --compress best",
            "committed": f'GENERATED "{SAMPLE}/file"',
        }
        lines = ["cmake_minimum_required(VERSION 3.22)", "project(app C)", "find_package(cukiln REQUIRED)"]
        lines += ["add_link_options(LINKER:--no-as-needed)"]
        for name, words in tables.items():
            lines += [f"cukiln_add_table({name}_table NAME sample {words})", f"add_executable({name} main.c)"]
            lines += [f"target_link_libraries({name} {name}_table)"]
        self.write("app/CMakeLists.txt", "\n".join(lines))
        self.sh("cmake", "-S", "app", "-B", "b", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={self.dir}/prefix")
        self.sh("cmake", "--build", "b")
        for name in tables:
            self.sh(f"b/{name}", *([SAMPLE / "file/sample.cukiln"] if name == "committed" else []), env=FAKE)
            self.assertEqual("cukiln_lzma_unpack" in self.sh("nm", f"b/{name}"), name not in ("plain", "overridden"), name)
        for library in "cukiln", "cukiln_rtc":
            self.assertNotIn("lzma", self.sh("readelf", "-d", f"prefix/lib/lib{library}.so"))

        env = {"PKG_CONFIG_PATH": "prefix/lib/pkgconfig", "LD_LIBRARY_PATH": f"{FAKE['LD_LIBRARY_PATH']}:prefix/lib"}
        self.assertNotIn("lzma", self.sh("pkg-config", "--libs", "--static", "cukiln", env=env))
        for package in "cukiln-lzma", "cukiln-lzma-shared":
            flags = self.sh("pkg-config", "--cflags", "--libs", package, env=env).split()
            self.sh("cc", "app/main.c", SAMPLE / "file/sample.c", f"-I{SAMPLE}/file", *flags)
            self.sh("./a.out", SAMPLE / "file/sample.cukiln", env=env)

    def test_a_format_1_table_is_the_same_as_its_rebuild(self):
        old = SOURCE / "tests/format1"
        released = old / "generated/sample.manifest.json"
        rebuilt = self.build(old / "source/cukiln.json")
        if rebuilt["toolchain"]["nvcc"] != json.loads(released.read_text())["toolchain"]["nvcc"]:
            self.skipTest("another nvcc made the sample")
        self.assertEqual(rebuilt["format"], 3)
        self.assertEqual(self.json("diff", released, "out/sample.manifest.json")["findings"], [])
        self.assertEqual(artifact_hashes(rebuilt), artifact_hashes(json.loads(released.read_text())))

    def test_jit_gets_the_flags_that_change_the_code(self):
        self.write("k.ptx", PTX % (80, "k"))
        flags = ["--", "-maxrregcount=40", "-Xptxas", "-v,--warn-on-spills,-dlcm=cg"]
        area = self.build("k.ptx", *ONE, *flags)["areas"][0]
        self.assertEqual(area["jit_options"], "-maxrregcount=40 -dlcm=cg")
        self.assertNotIn("JIT", self.err)
        self.assertEqual(self.build("k.ptx", *ONE, "--ptx", "none", *flags)["areas"][0]["jit_options"], area["jit_options"])
        self.build("k.ptx", *ONE, "--", "-Xptxas", "--sanitize=memcheck", says="JIT cannot be given the ptxas flag --sanitize")

    def test_jit_obeys_maxrregcount_on_a_real_gpu(self):
        devices = json.loads(self.start(CUKILN, "doctor", "--json").communicate()[0]).get("devices")
        if not devices:
            self.assertFalse(os.environ.get("CUKILN_REQUIRE_GPU"), "there is no GPU")
            self.skipTest("it needs a GPU")
        sm = devices[0]["sm"]
        self.write("k.cu", HUNGRY)
        self.write("main.c", PRINT_REGISTERS)

        def registers(tier, *words):
            self.build("k.cu", "--tiers", tier, "--sms", sm, *words)
            self.sh("cc", *CFLAGS, "main.c", "out/kernels.c", "-Iout", *LOADER)
            return [int(self.sh("./a.out", env={"CUKILN_FORCE_PTX_JIT": jit})) for jit in "01"]

        self.assertGreater(min(registers(sm)), 96)
        own_tier = f"{sm}a" if sm >= 90 else sm
        for tier, compiler in (75, "nvcc"), (own_tier, "nvrtc"):
            cubin, jit = registers(tier, "--compiler", compiler, "--", "-maxrregcount=64")
            self.assertLessEqual(max(cubin, jit), 64)

    def test_memory_follows_the_largest_area(self):
        if INSTRUMENTED:
            self.skipTest("instrumented code has its own use of memory")
        noise = "".join(f"// {random.randbytes(500).hex()}\n" for _ in range(4000))
        sources = [self.write(f"a{n}.ptx", PTX % (80, "k") + noise) for n in range(40)]
        words = [CUKILN, "build", *sources, *ONE, "-j2", "--embed", "file", "--compress", "none", "--no-cache", "-o", "out"]
        build = subprocess.Popen(words, cwd=self.dir, env=self.env, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(build.pid, 0)
        build.returncode = status
        self.assertEqual(status, 0)
        self.assertLess(usage.ru_maxrss * 1024, (self.dir / "out/kernels.cukiln").stat().st_size * 0.9)
        self.cukiln("audit", "out/kernels.cukiln", "--manifest", "out/kernels.manifest.json")


if __name__ == "__main__":
    main()
