"""From a project's targets and sources to its artifacts."""

import hashlib
import re

from support import *


@needs_toolkit
class Targets(Case):
    def setUp(self):
        super().setUp()
        self.write("k.cu", KERNEL % "__CUDA_ARCH__")

    def keys(self, *words, **more):
        return keys(self.build(*words, **more)["areas"][0])

    def test_every_spelling_is_sorted_and_merged(self):
        got = self.keys("k.cu", "--tiers", "100,7.5;Compute_90A 75", "--sms", "SM_120,8.6,sm86,90,75")
        self.assertEqual(got, ["75", "75:75", "75:86", "90a", "90a:90", "100", "100:120"])
        self.refused("k.cu", "--tiers", "80", "90", says="--tiers 80,90")
        self.refused("k.cu", "--sms", "12", status=2, says="ambiguous")
        self.refused("k.cu", "--sms", "90a", status=2, says="is a tier")

    def test_with_no_tiers_each_sm_is_its_own(self):
        quick = ["k.cu", "--compiler", "nvrtc"]
        self.assertEqual(self.keys(*quick, "--sms", "89,121"), ["89", "89:89", "121", "121:121"])
        self.assertEqual(self.keys(*quick, "--sms", "none", "--ptx", "86"), ["86"])

    def test_the_default_sms_are_those_that_the_toolkit_has(self):
        self.write("p.ptx", PTX % (86, "k"))
        self.script("kit/bin/ptxas", f'''"{self.toolkit()}/bin/ptxas" "$@" | sed "s/'sm_1[0-9af]*'//g"''')
        self.assertEqual(self.keys("p.ptx", "--toolkit", "kit"), ["86", "86:86", "86:89", "86:90"])

    def test_family_tiers_and_every_tier(self):
        got = self.keys("k.cu", "--tiers", "80,100f", "--sms", "103,120", "--cubins", "every-tier", "--ptx", "80")
        self.assertEqual(got, ["80", "80:103", "80:120", "100f:103"])
        self.assertEqual(self.json("list", "out/kernels.manifest.json")["tables"][0]["areas"][0]["withheld"][0]["tier"], "100f")

    def test_archs_mean_what_they_do_in_cmake_and_pytorch(self):
        self.assertEqual(self.keys("k.cu", "--archs", "75-virtual;80-real;90"), ["75", "80:80", "90", "90:90"])
        self.assertEqual(self.keys("k.cu", "--archs", "8.0;9.0+PTX"), ["80:80", "90", "90:90"])
        self.assertEqual(self.keys("k.cu", "--archs", "Hopper"), ["90", "90:90"])

    def test_pytorchs_names(self):
        for name, sms, ptx in ("ampere+tegra", "87", "none"), ("Ampere+Tegra+PTX", "87", "87"), ("Ampere+PTX", "80 86", "86"):
            requested = self.build("k.cu", "--archs", name)["areas"][0]["requested"]
            self.assertEqual((requested["sms"], requested["ptx"]), (sms, ptx))
        self.refused("k.cu", "--archs", "Kepler+Tesla", says="no target 37")

    def test_native_builds_only_what_this_gpu_runs(self):
        for tiers, expected in ({}, ["86", "86:86"]), ({"tiers": [75, 80]}, ["80", "80:86"]):
            self.write("cukiln.json", {**tiers, "tier_define": {"75": "SLOW"}, "areas": {"k": "k.cu"}})
            self.assertEqual(self.keys("--sms", "native", env={**FAKE, "FAKE_CUDA_SMS": "86"}), expected)
        self.refused("k.cu", "--sms", "native", env={**FAKE, "FAKE_CUDA_SMS": ""}, says="needs a GPU")

    def test_a_target_that_the_toolkit_lacks_is_refused_before_any_compile(self):
        version = self.build("k.cu", *ONE)["toolchain"]["ptxas"]
        self.write("k.cu", "no compile may run")
        if version.startswith("12."):
            self.refused("k.cu", "--sms", "110", says="calls that GPU 101")
        else:
            self.refused("k.cu", "--sms", "101", says="calls that GPU 110")
            self.refused("k.cu", "--sms", "61", says="CUDA 12 toolkit")
        self.refused("k.cu", "--tiers", "80a", says="no target 80a")
        self.refused("k.cu", "--tiers", "80", "--sms", "75,80", says="no area serves SM 75")
        self.refused("k.cu", *ONE, "--ptx", "90", says="not among the tiers")
        self.refused("k.cu", *ONE, "--min-driver", "11.8", says=["min_driver is 11.8", "CUDA 11 toolkit"])

    def test_areas_have_their_own_targets_defines_and_ptx_sources(self):
        self.write("d.cu", 'extern "C" __global__ void k(int *p) { *p = ALL + OWN + TIER; }')
        self.write("p.ptx", PTX % (80, "k"))
        areas = {"d": {"source": "d.cu", "tiers": [80, 90], "define": "OWN=20"}, "k": "k.cu", "p": "p.ptx"}
        self.write("cukiln.json", {"tiers": [75], "sms": [75, 90], "define": ["ALL=100"], "areas": areas,
                                   "tier_define": {"80": ["TIER=1"], "9.0": ["TIER=2"]}})
        manifest = self.build(says="does not serve 75")
        self.assertEqual([keys(a) for a in manifest["areas"]], [["80", "90", "90:90"], ["75", "75:75", "75:90"], ["80", "80:90"]])
        self.assertEqual(manifest["areas"][2]["artifacts"][0]["min_driver"], "12.0")
        self.cukiln("build", "-o", "out", "--embed", "file")
        self.cukiln("extract", "out/kernels.cukiln", "-o", "x")
        self.assertIn("122;", (self.dir / "x/d.compute_90.ptx").read_text())
        self.assertFalse((self.dir / "out/kernels").exists())

    def test_cubins_are_what_nvcc_makes_of_that_very_ptx(self):
        flags = ["-lineinfo", "--fmad=false", "-maxrregcount=40", "-Xptxas", "-O2"]
        for compiler in ("nvcc", "nvrtc"):
            self.build("k.cu", "--tiers", "80", "--sms", "86", "--embed", "file", "--compiler", compiler, "--", *flags)
            self.cukiln("extract", "out/kernels.cukiln", "-o", "x")
            (self.dir / "x/k.compute_80.ptx").rename(self.dir / "x/k.ptx")
            toolkit = self.toolkit()
            self.sh(toolkit / "bin/nvcc", "-cubin", "-arch=sm_86", *flags, "k.ptx", cwd="x")
            theirs, ours = self.dir / "x/k.cubin", self.dir / "x/k.compute_80.sm_86.cubin"
            if compiler == "nvcc":
                self.assertEqual(ours.read_bytes(), theirs.read_bytes())
            for option in (b"-O 2", b"-maxrregcount 40", b"-fmad false", b".nv_debug_ptx_txt"):
                self.assertEqual(option in ours.read_bytes(), option in theirs.read_bytes(), option)

    def test_xxd_and_sha256sum_agree_with_the_emitted_bytes(self):
        manifest = self.build("k.cu", *ONE, "--compress", "none")
        words = re.findall(r"0x([0-9A-F]{16}),", (self.dir / "out/kernels/k.inc").read_text())
        self.build("k.cu", *ONE, "--compress", "none", "--embed", "incbin", out="raw")
        blob = next((self.dir / "raw/kernels").iterdir())
        self.sh("xxd", "-u", "-e", "-g8", "-c8", blob)
        self.assertEqual([line.split()[1] for line in self.out.splitlines()], words)

        data = blob.read_bytes()  # read as docs/formats.md says, with none of cukiln's code
        directory = 200 + int.from_bytes(data[12:16], "little")
        self.assertEqual(hashlib.sha256(hashlib.sha256(data[200:directory]).digest()).hexdigest(), manifest["digest"])
        offset = directory + 12 + int.from_bytes(data[directory:][:4], "little")
        partner, index_packing, index_size = data[directory + 12 : directory + 15]
        self.assertEqual((partner, index_packing, index_size < 0x80), (0, 0, True))
        offset += index_size
        for artifact in manifest["areas"][0]["artifacts"]:
            self.sh("sha256sum", self.write("payload", data[offset:][: artifact["size"]]), says=artifact["sha256"])
            offset += artifact["size"]

    def test_parameters_must_agree_across_tiers(self):
        struct = "struct S { char c[__CUDA_ARCH__ / 100]; };\n"
        cases = ['extern "C" __global__ void k(S s) {}', "__global__ void k(S s) {}",
                 "#if __CUDA_ARCH__ < 900\n__global__ void k(int) {}\n#else\n__global__ void k(long) {}\n#endif"]
        for text in cases:
            self.write("k.cu", struct + text)
            self.refused("k.cu", "--tiers", "80,90", "--sms", "90", says=["different parameters", "tier 80: (", "tier 90: ("])

    def test_what_could_not_load_is_refused(self):
        self.write("k.cu", "extern __device__ int lost();\n" + KERNEL % "lost()")
        self.refused("k.cu", *ONE, says=["lost", "does not define"])
        self.refused("k.cu", *ONE, "--", "-rdc=true", status=2, says="list the files in one area")
        self.write("k.cu", KERNEL % "1")
        self.refused("k.cu", *ONE, "--", "-Xptxas=-c", says="linking")
        self.write("k.cu", '__global__ void k() {\n#if __CUDA_ARCH__ < 900\nasm("nonsense;");\n#endif\n}')
        self.refused("k.cu", "--tiers", "80,90", "--sms", "90", says=["nonsense", "compute_80"])

    def test_templates_exist_by_instantiate_under_both_front_ends(self):
        self.write("k.cu", "#include <cuda_fp16.h>\ntemplate <class T> struct Void { using type = void; };\nnamespace g { template <class T, int N> __global__ typename Void<T>::type tile(T *p) { p[N] = p[0]; } }")
        self.refused("k.cu", *ONE, says="instantiate")
        self.write("cukiln.json", {"define": "N64=64", "areas": {"k": {"source": "k.cu", "instantiate": {"tile_f16": "g::tile<__half, N64>"}}}})
        for compiler in ("nvcc", "nvrtc"):
            area = self.build(*ONE, "--compiler", compiler, "--embed", "file")["areas"][0]
            self.assertRegex(self.out, r"\nk +1 ")
            [kernel], [as_written] = area["kernels"], area["expressions"]
            self.assertEqual(self.json("list", "out/kernels.cukiln")["tables"][0]["areas"][0]["expressions"], [as_written])
            self.cukiln("audit", "out/kernels.cukiln", "--manifest", "out/kernels.manifest.json")
            self.assertEqual((as_written["name"], as_written["symbol"]), ("g::tile<__half,N64>", kernel["symbol"]))
            self.assertEqual((kernel["name"], kernel["signature"]), ("tile_f16", "g::tile<__half, 64>(__half*)"))
            self.assertIn("KERNELS_K_TILE_F16", (self.dir / "out/kernels.h").read_text())

    def test_25_mb_of_artifacts_compile_within_small_caps(self):
        self.write("p.ptx", PTX % (80, "k") + "".join(f"// {n:020}\n" for n in range(1_050_000)))
        self.assertGreater(self.build("p.ptx", *ONE)["areas"][0]["artifacts"][0]["size"], 25e6)
        self.sh("sh", "-c", 'ulimit -v 400000; exec cc -O2 -c out/kernels.c "$0"', LOADER[0])

    def test_two_things_cannot_share_an_identifier(self):
        self.write("a.ptx", PTX % (80, "b_c"))
        self.write("a_b.ptx", PTX % (80, "c"))
        self.write("a-b.ptx", PTX % (80, "c"))
        self.refused("a.ptx", "a_b.ptx", *ONE, says=['kernel "b_c" of area "a"', 'kernel "c" of area "a_b"', "KERNELS_A_B_C"])
        self.refused("a-b.ptx", "a_b.ptx", *ONE, says=["a-b.ptx", "a_b.ptx", "one identifier"])

    def test_bad_input_names_its_place_and_loses_nothing(self):
        self.build("k.cu", *ONE)
        good = self.files("out")
        self.refused("absent.cu", says=["absent.cu", "No such file"])
        self.write("k.cu", "\n__global__ void k() { oops; }")
        self.refused("k.cu", "--sms", "80,90", says=["k.cu(2): error", "oops"])
        self.assertEqual(self.err.count("is undefined"), 1)
        self.write("p.ptx", ".version 8.0\n.target sm_80\n\n.entry k(.param .what a) {}")
        self.refused("p.ptx", says="p.ptx: line 4")
        self.assertEqual(self.files("out"), good)

        self.write("k.cu", KERNEL % 1)
        self.refused("k.cu", out="k.cu/below", says="cannot make the folder")
        self.refused("k.cu", out="/proc/cukiln", says="/proc/cukiln")
        mine = self.write("src/kernels.c", "int mine;")
        self.refused("k.cu", out="src", says="not generated by cukiln")
        self.assertEqual(mine.read_text(), "int mine;")
        mine = self.write("own/kernels/k.inc", "int mine;")
        self.refused("k.cu", *ONE, out="own", says="k.inc was not generated")
        self.refused("k.cu", *ONE, "--depfile", "k.cu", says="name of the input")
        self.build("k.cu", *ONE, "--stamp", mine)
        self.assertEqual(mine.read_text(), "int mine;")
        self.refused("k.cu", *ONE, "--", "-Xptxas", "--gpu-name=sm_90", status=2, says="passes on")
        self.refused("k.cu", *ONE, "--", "-Xcompiler", "-P", says="named no header")

    def test_the_toolkit_is_found_as_users_expect_and_named(self):
        toolkit = str(self.toolkit())
        unset = {"CUDACXX": "", "CUDA_HOME": "", "CUDA_PATH": ""}
        for name, value in [("CUDACXX", f"{toolkit}/bin/nvcc"), ("CUDA_HOME", toolkit), ("CUDA_PATH", toolkit),
                            ("PATH", f"{toolkit}/bin:/usr/bin:/bin")]:
            self.build("k.cu", *ONE, env={**unset, name: value}, says=f"{toolkit} (by {name}), with gcc")
        self.build("k.cu", *ONE, "--toolkit", toolkit, "--host-compiler", "g++", env={"CUDA_HOME": "/"}, says="with g++")
        self.refused("k.cu", env={**unset, "CUDA_HOME": "/usr/share"}, says=["CUDA_HOME", "not a CUDA toolkit"])
        no_compiler = {"PATH": "/nowhere", "CUDA_HOME": toolkit}
        self.refused("k.cu", env=no_compiler, says="--compiler nvrtc")
        self.build("k.cu", *ONE, "--compiler", "nvrtc", env=no_compiler, says="built by nvrtc")


main()
