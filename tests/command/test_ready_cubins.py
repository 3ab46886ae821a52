"""Areas of cubins that were made elsewhere."""

import json

from support import BUILD, FAKE, KERNEL, SOURCE, Case, keys, main, needs_toolkit

CUDA12 = SOURCE / "tests/fuzz/seeds/cubin.cuda12"  # sm_90a
CUDA13 = SOURCE / "tests/fuzz/seeds/cubin.cuda13"  # sm_100f, of the same source
NO_TOOLKIT = {"CUDACXX": "/no/such/nvcc"}
FORCED = {"CUKILN_FORCE_PTX_JIT": "1"}
H100 = {**FAKE, "FAKE_CUDA_SMS": "90"}
BESIDE = """.version 9.9
.target sm_90
.address_size 64
.const .align 4 .f32 gain;
.global .align 4 .u32 count;
.visible .entry k(.param .u64 x, .param .u8 c) .maxntid 64, 1, 1 .explicitcluster .reqnctapercluster 2, 1, 1 { ret; }
"""


def area_of(manifest):
    return manifest["areas"][0]


class Ready(Case):
    def setUp(self):
        super().setUp()
        self.env |= NO_TOOLKIT
        self.write("old.cubin", CUDA12.read_bytes())
        self.write("new.cubin", CUDA13.read_bytes())
        self.write("k.ptx", BESIDE)

    def test_cubins_ship_byte_for_byte_with_no_toolkit(self):
        self.write("cukiln.json", {"embed": "file", "areas": {"k": ["new.cubin", "k.ptx", "old.cubin"]}})
        area = area_of(self.build())
        self.assertEqual(keys(area), ["90", "90a:90", "100f:100"])
        self.assertEqual([artifact["min_driver"] for artifact in area["artifacts"]], ["13.9", "12.0", "13.0"])
        self.assertEqual([(p["offset"], p["size"]) for p in area["kernels"][0]["parameters"]], [(0, 8), (8, 1)])
        self.assertIn("kernels_k_k(", (self.dir / "out/kernels_launch.h").read_text())
        self.cukiln("extract", "out/kernels.cukiln", "-o", "files")
        self.assertEqual(set(self.files("files").values()), {CUDA12.read_bytes(), CUDA13.read_bytes(), BESIDE.encode()})
        self.cukiln("audit", "out/kernels.cukiln", "--manifest", "out/kernels.manifest.json", "--require-cubins", "90,100")
        self.cukiln("explain", "out/kernels.cukiln", "--sm", "90", says="compute_90a.sm_90.cubin")
        self.cukiln("explain", "out/kernels.manifest.json", "--sm", "103", says=["has no PTX", "compatible_cubins"])
        self.cukiln("explain", "out/kernels.cukiln", "--sm", "90", env=FORCED, says="add that tier's PTX to its sources")
        self.cukiln("check", "-o", "out", "--against-compiler", says="3 were not compared, since they came ready-made")
        self.refused("--min-driver", "12.8", says="new.cubin needs a driver of 13.0")

        self.build("old.cubin", "--area", "k", "--embed", "file", out="alone", says="future GPUs get nothing")
        report = json.loads(self.cukiln("doctor", "alone/kernels.cukiln", "--json", env=H100))
        self.assertEqual([(load["ok"], load["kernels"]) for load in report["loads"]], [(True, 1)])
        self.cukiln("diff", "out/kernels.cukiln", "alone/kernels.cukiln", status=1, says="lost: kernels.k: compute_100f.sm_100.cubin")
        self.write("old.cubin", CUDA12.read_bytes() + b"\n")
        self.cukiln("check", "-o", "out", status=1, says="old.cubin has changed")

    def test_the_files_of_a_list_must_agree(self):
        for old, new, cause in [
            (".u8 c", ".u32 c", "different parameters"),
            ("entry k", "entry other", "lacks the kernel"),
            ("maxntid 64", "maxntid 32", "different launch bounds"),
            (".u32 count", ".u64 count", "the variable count"),
        ]:
            self.write("k.ptx", BESIDE.replace(old, new))
            self.refused("--area", "k", "k.ptx", "new.cubin", says=[cause, "k.ptx", "new.cubin"])

    def test_tiers_may_differ_in_the_private_variables_that_headers_add(self):
        private = ["_ZN31_INTERNAL_5b871793_6_red_cu_red6thrust23THRUST_300001_SM_900_NS3seqE", "_ZZ7discardvE10_LINE_SIZE"]
        text = BESIDE + "".join(f".global .b8 {symbol}[1];\n" for symbol in private)
        self.write("k.ptx", text)
        variables = area_of(self.build("--area", "k", "k.ptx", "new.cubin"))["variables"]
        self.assertEqual(sorted(variable["tiers"] for variable in variables), [["90"]] * 2 + [["90", "100f"]] * 2)
        self.write("same.ptx", text.replace("sm_90", "sm_100f"))
        self.refused("--area", "k", "k.ptx", "same.ptx", "new.cubin", says=["new.cubin lacks the variable", "of same.ptx"])

    def test_a_bad_cubin_is_refused(self):
        whole = CUDA13.read_bytes()
        for contents, cause in [
            (whole[:-1], "cut short"),
            (whole[:40], "cut short"),
            (b"", "not a cubin"),
            ((BUILD / "bin/cukiln").read_bytes(), "not a cubin"),
            (whole[:16] + b"\1" + whole[17:], "not linked"),
        ]:
            self.write("bad.cubin", contents)
            self.refused("bad.cubin", says=["bad.cubin", cause])
        self.write("twin.cubin", whole)
        self.refused("--area", "k", "new.cubin", "twin.cubin", says="new.cubin and twin.cubin are both cubins for sm_100f")
        self.write("cukiln.json", {"areas": {"k": {"source": "new.cubin", "sms": [90, 100]}}})
        self.refused(says="its cubins are for SM 100")

    def test_the_user_gives_the_target_that_a_cubin_does_not_say(self):
        self.write("bare.cubin", CUDA13.read_bytes().replace(b"-arch sm_100f", b" " * 13))
        self.refused("bare.cubin", says="whether it is for sm_100 or sm_100f")
        self.assertEqual(keys(area_of(self.build("bare.cubin", "--cubin-target", "bare.cubin=100f"))), ["100f:100"])
        self.cukiln("check", "-o", "out", "bare.cubin", "--cubin-target", "bare.cubin=100", status=1, says="stale")
        self.refused("bare.cubin", "--cubin-target", "bare.cubin=100a", says="says that it is for sm_100")
        self.refused("new.cubin", "--cubin-target", "new.cubin=100", says="says that it is for sm_100f")
        self.refused("new.cubin", "--cubin-target", "other.cubin=100", says="not among the sources")

    @needs_toolkit
    def test_what_nvcc_makes_is_read_as_its_ptx_is(self):
        del self.env["CUDACXX"]
        self.write("k.cu", """#include <cassert>
            struct alignas(64) Map { char bytes[128]; };
            extern "C" __global__ void mapped(int a, Map map, int *p) { *p = a + map.bytes[0]; }
            struct Big { char bytes[5000]; };
            namespace ns { __constant__ double table[9]; __managed__ int flag; static __device__ int unused; }
            __global__ void __launch_bounds__(96) big(char c, Big b, double *p) { assert(c); *p = sin(ns::table[b.bytes[c]]) + ns::flag; }
            """ + KERNEL % 1)
        compiled = area_of(self.build("k.cu", "--tiers", "80,90a", "--sms", "80,90", "--embed", "file", out="compiled"))
        self.cukiln("extract", "compiled/kernels.cukiln", "-o", "files")
        files = sorted((self.dir / "files").iterdir())
        self.build("--area", "k", *files)
        ready = area_of(self.build("--area", "k", *[file for file in files if file.suffix == ".cubin"]))

        def layouts(area):
            """Each GPU puts the Map at an offset of its own, a multiple of 16 from the others'."""
            return [
                (k["name"], k.get("max_threads"), [(p["offset"] % 16 if k["name"] == "mapped" else p["offset"], p["size"]) for p in k["parameters"]])
                for k in area["kernels"]
            ]

        self.assertEqual(layouts(ready), layouts(compiled))
        self.assertEqual(ready["variables"], compiled["variables"])
        self.assertEqual(keys(area_of(self.build("--area", "k", "--sms", "86,90", *files[0:3:2]))), ["80", "80:86", "90a", "90a:90"])


main()
