"""Areas whose sources are linked as device code, and nested launches."""

import json
import re
import shutil

from support import BUILD, FAKE, KERNEL, ONE, PTX, SOURCE, Case, keys, main, needs_toolkit

LINKED = SOURCE / "tests/gpu/linked"
THREE = ["apply.cu", "curve.cu", "gain.cu"]
CUDA13 = SOURCE / "tests/fuzz/seeds/cubin.cuda13"  # sm_100f, of the same source
TWIN = "static __global__ void twin() {}"
FILL = "template <class T> __global__ void fill(T *p) { *p = gain; }"
FORCED = {"CUKILN_FORCE_PTX_JIT": "1"}
H100 = {**FAKE, "FAKE_CUDA_SMS": "90"}


def area_of(manifest):
    return manifest["areas"][0]


class Linked(Case):
    def setUp(self):
        super().setUp()
        shutil.copytree(LINKED, self.dir, dirs_exist_ok=True)

    def ran(self):
        return sorted(re.findall(r"(\S+): ran in", self.err))

    @needs_toolkit
    def test_three_files_are_cached_checked_and_the_same_anywhere(self):
        self.write("curve.cu", '#include "only.h"\n' + (LINKED / "curve.cu").read_text())
        self.write("only.h", "static __global__ void hidden(int *p) { *p = 1; }\n" + TWIN)
        self.write("apply.cu", (LINKED / "apply.cu").read_text() + "namespace other { void fill(int *) {} }")
        self.write("gain.cu", f"__constant__ float gain = 1;\nnamespace ns {{ {FILL} }}\n{TWIN}")
        area = {"source": THREE, "instantiate": {"fill_i": "ns::fill<int>"}}
        project = {"tiers": "80", "sms": [80, 90], "flags": ["-lineinfo", "-w"], "embed": "file", "areas": {"a": area}}
        self.write("cukiln.json", project)
        first = self.build("--depfile", "d")
        self.assertEqual(keys(area_of(first)), ["80", "80:80", "80:90"])
        self.assertEqual(sorted(area_of(first)["inputs"]), [*THREE, "only.h"])
        self.assertIn("only.h", (self.dir / "d").read_text())
        self.assertIn("nvlink", first["toolchain"])
        launch = (self.dir / "out/kernels_launch.h").read_text()
        self.assertRegex(launch, r"kernels_a_apply\([^)]*float \*values\)")
        self.assertRegex(launch, r"kernels_a_fill_i\([^)]*int32_t \*")
        self.assertIn("kernels_a_hidden(", launch)
        self.assertNotIn("kernels_a_twin(", launch)
        self.cukiln("audit", "out/kernels.cukiln", "--manifest", "out/kernels.manifest.json", "--require-cubins", "80,90")
        self.cukiln("explain", "out/kernels.cukiln", "--sm", "86", says="compute_80.ptx")
        self.assertEqual(len(self.json("doctor", "out/kernels.cukiln", env=H100)["loads"]), 2)
        self.cukiln("check", "-o", "out", "--against-compiler", says=["own code in the 2 artifacts", "1 was not compared"])

        shutil.copytree(self.dir, self.dir / "else where", ignore=shutil.ignore_patterns("out", "cache"))
        launcher = self.script("launcher", f'basename "$1" >>"{self.dir}/launched"; exec "$@"')
        self.build("--no-cache", "--launcher", f"'{launcher}'", cwd="else where")
        self.assertEqual(self.files("else where/out"), self.files("out"))
        self.assertEqual(set((self.dir / "launched").read_text().split()), {"cicc", "nvlink", "ptxas"})

        self.build(says="0 of ")
        shutil.copytree(self.dir / "out", self.dir / "before")
        self.write("only.h", "static __global__ void hidden(int *p) { *p = 2; }")
        self.cukiln("check", "-o", "out", status=1, says="only.h has changed")
        self.build("-v")
        self.assertEqual([step for step in self.ran() if step.endswith((".lto", ".ptx"))], ["a-curve.compute_80.lto", "a.compute_80.ptx"])
        self.cukiln("diff", "before/kernels.manifest.json", "out/kernels.manifest.json", status=1, says="only.h changed")
        self.write("cukiln.json", {**project, "areas": {"a": {**area, "source": "apply.cu"}}})
        self.cukiln("check", "-o", "out", status=1, says='the setting "sources"')

    @needs_toolkit
    def test_an_a_tier_keeps_its_instructions(self):
        self.write("k.cu", '''extern "C" __global__ void k() {
            #ifdef __CUDA_ARCH_FEAT_SM90_ALL
            asm volatile("wgmma.fence.sync.aligned;");
            #endif
            }''')
        words = ["k.cu", "--link", "--tiers", "90a", "--sms", "90", "--embed", "file", "--", "-G"]
        self.refused(*words, says="use -lineinfo")
        self.assertEqual(keys(area_of(self.build(*words, "-dopt=on"))), ["90a", "90a:90"])
        self.cukiln("extract", "out/kernels.cukiln", "-o", "files")
        self.assertRegex(self.files("files")["k.compute_90a.ptx"], rb"(?s)\.target sm_90a\n.*wgmma\.fence")

    @needs_toolkit
    def test_a_missing_or_repeated_symbol_is_named_with_its_files(self):
        self.write("again.cu", "__constant__ float gain = 2;")
        self.write("more.cu", "extern __constant__ float gain;\n" + KERNEL % "gain")
        undefined = ["gain is used in apply.cu and more.cu, but is undefined", "curve(float) is used in apply.cu, but is undefined"]
        self.refused("--link", *ONE, "apply.cu", "more.cu", says=undefined)
        self.refused("--link", *ONE, "apply.cu", "gain.cu", "again.cu", says="gain is defined more than once, in gain.cu and again.cu")

    @needs_toolkit
    def test_a_nested_launch_gets_the_device_runtime_and_no_ptx(self):
        self.write("nested.cu", (LINKED / "nested.cu").read_text() + "void host() { child<<<1, 1>>>(0, 0); }")
        words = ["nested.cu", "--tiers", "90", "--sms", "90", "--embed", "file"]
        self.refused(*words, says='"link": true')
        self.refused(*words, "--compiler", "nvrtc", says='"link": true')
        area = area_of(self.build(*words, "--link", says=["device runtime", "PTX of tier 90 cannot load"]))
        self.assertNotIn("host code", self.err)
        self.assertEqual((keys(area), [ptx["tier"] for ptx in area["withheld"]]), (["90:90"], ["90"]))
        self.assertEqual([kernel["name"] for kernel in area["kernels"]], ["_Z5childPii", "parent"])
        self.assertNotIn("cuda_device_runtime", json.dumps(area))
        self.cukiln("audit", "out/kernels.cukiln", "--manifest", "out/kernels.manifest.json", "--forbid-ptx")
        self.assertNotIn(str(self.toolkit()).encode(), self.files("out")["kernels.manifest.json"])
        for table in "out/kernels.cukiln", "out/kernels.manifest.json":
            self.cukiln("explain", table, "--sm", "90", env=FORCED, says=["device runtime", "JIT cannot be forced"])
        self.assertEqual([load["kernels"] for load in self.json("doctor", "out/kernels.cukiln", env=H100)["loads"]], [2])
        self.cukiln("check", "-o", "out", *words, "--link", "--against-compiler", says="own code in the 2 artifacts")
        self.refused("nested.cu", "--link", "--tiers", "90", "--sms", "none", says="would ship nothing")

    @needs_toolkit
    def test_a_changed_device_runtime_or_nvlink_is_not_taken_from_the_cache(self):
        real = self.toolkit()
        self.sh("cp", "-RLs", f"{real}/", self.dir / "kit")
        for name in "nvcc", "nvcc.profile":
            (self.dir / "kit/bin" / name).unlink()
            shutil.copy(real / "bin" / name, self.dir / "kit/bin")
        words = ["nested.cu", "--link", *ONE, "--toolkit", "kit", "-v"]
        self.build(*words)
        empty_member = b"note/".ljust(48) + b"0".ljust(10) + b"`\n"
        for name, ending, step in [
            ("libcudadevrt.a", empty_member, "nested.compute_80.sm_80.cubin"),
            ("nvlink", b"\n", "nested.compute_80.ptx"),
        ]:
            for path in [path for path in (self.dir / "kit").rglob(name) if path.is_symlink()]:
                contents = path.read_bytes()
                path.unlink()
                path.write_bytes(contents + ending)
                path.chmod(0o755)
            self.build(*words)
            self.assertIn(step, self.ran())

    @needs_toolkit
    def test_prototypes_that_differ_are_refused_as_nvcc_refuses_them(self):
        self.write("a.cu", '__device__ float twice(float);\n' + KERNEL % "twice(*p)")
        self.write("b.cu", "__device__ double twice(float x) { return 2.0 * x; }")
        self.sh(self.toolkit() / "bin/nvcc", "-arch=sm_80", "-rdc=true", "-dlink", "-cubin", "a.cu", "b.cu", status=1, says="Prototype")
        self.refused("--link", *ONE, "a.cu", "b.cu", says="twice(float) is declared in a.cu with another result or other parameters than it has in b.cu")

    @needs_toolkit
    def test_an_unlinked_area_is_told_how_to_link(self):
        self.refused("apply.cu", *ONE, says="gain is declared extern")
        self.refused("gain.cu", *ONE, says="List a CUDA source in the area")

    def test_what_cannot_be_linked_is_refused(self):
        self.write("p.ptx", PTX % (80, "k"))
        self.refused(*THREE, "--link", "--compiler", "nvrtc", says="NVRTC cannot link it")
        self.refused("apply.cu", "p.ptx", "--link", says="cannot be linked with CUDA sources")
        self.refused("apply.cu", "./apply.cu", "--link", says="lists apply.cu twice")
        self.refused("p.ptx", "--link", says="only CUDA sources can be linked")
        self.refused("apply.cu", "--", "-rdc=true", status=2, says='"link": true')
        for area, cause in ({"source": THREE, "link": False}, "cannot be false"), ({"source": []}, 'no "source"'):
            self.write("cukiln.json", {"areas": {"a": area}})
            self.refused(says=cause)
        self.refused("--link", says="are for sources")


class CMake(Case):
    @needs_toolkit
    def test_lists_link_and_targets(self):
        shutil.copytree(LINKED, self.dir / "app")
        self.write("app/bare.cubin", CUDA13.read_bytes().replace(b"-arch sm_100f", b" " * 13))
        self.write("app/CMakeLists.txt", """cmake_minimum_required(VERSION 3.22)
            project(app C)
            find_package(cukiln REQUIRED)
            cukiln_add_table(t TIERS 80 SMS 80 AREA three SOURCE apply.cu curve.cu gain.cu AREA one SOURCE nested.cu LINK
              AREA ready SOURCE bare.cubin CUBIN_TARGET bare.cubin=100f)""")
        self.sh("cmake", "--install", BUILD, "--prefix", "prefix")
        self.sh("cmake", "-S", "app", "-B", "b", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={self.dir}/prefix")
        self.sh("cmake", "--build", "b")
        areas = json.loads((self.dir / "b/t.table/t.manifest.json").read_text())["areas"]
        self.assertEqual([keys(area) for area in areas], [["80:80"], ["100f:100"], ["80", "80:80"]])


main()
