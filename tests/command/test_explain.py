"""explain: the loader's rule for tables, and the driver's for foreign code."""

from samples import CONCAT, LZ4, SAMPLE_FILE, SAMPLE_MANIFEST, TILE, Foreign, cubin, entry, fatbin, ptx
from support import main, needs_toolkit


class Explain(Foreign):
    def test_explain_follows_the_loader(self):
        def loads(*words, **more):
            return [gpu["loads"] for gpu in self.json("explain", SAMPLE_MANIFEST, "--sm", "75,86,89,90,120", *words, **more)["tables"][0]["areas"][0]["gpus"]]

        self.assertEqual(loads(), ["nothing", "cubin", "jit", "cubin", "jit"])
        self.assertEqual(loads("--driver", "12.8"), ["nothing"] * 5)
        self.assertEqual(loads("--tier", "80", "--compatible-cubins"), ["nothing", "cubin", "cubin", "jit", "jit"])
        self.assertEqual(loads(env={"CUKILN_FORCE_PTX_JIT": "sample.one"}), ["nothing", "jit", "jit", "nothing", "jit"])
        self.cukiln("explain", SAMPLE_FILE, "--sm", "90", says=["sm_90 (H100) loads compute_90a.sm_90.cubin", "lower tier than 90a", "withheld"])
        self.cukiln("explain", SAMPLE_FILE, env={"CUKILN_TIER": "12"}, status=1, says="CUKILN_TIER=12")

    def test_the_drivers_rule(self):
        """tests/gpu/fatbin_cases.py shows these on a GPU, but for the SMs that the GPU is not."""
        specific, family = 0x100000, 0x200000
        cases = [
            (86, [ptx(86), cubin(80)], 2), (89, [cubin(86), cubin(80), cubin(90)], 1), (90, [cubin(89), ptx(75), ptx(80), ptx(100)], 3),
            (90, [cubin(90), cubin(90, specific)], 2), (90, [cubin(90), cubin(90)], 1), (90, [ptx(90), ptx(90)], 2),
            (90, [ptx(80), ptx(80)], 1), (90, [ptx(90, flags=specific), ptx(90, flags=specific)], 1),
            (100, [cubin(90, specific), ptx(90, flags=specific)], "nothing"), (103, [cubin(100, specific), cubin(100, family)], 2),
            (120, [ptx(100, flags=family)], "nothing"), (87, [cubin(86)], "nothing"), (90, [entry(8, 90, b"ir", 0x10000), cubin(80)], "nothing"),
            (107, [cubin(100, specific), cubin(100, family)], 2),
        ]
        for sm, entries, expected in cases:
            self.assertEqual(self.loads(fatbin(*entries), sm), expected, (sm, expected))
        self.assertEqual(self.loads(fatbin(ptx(75), ptx(80, version=(8, 8))), "90", "--driver", "12.8"), "nothing")
        for jit in "PTX_JIT", "JIT":
            self.assertEqual(self.loads(fatbin(cubin(80), ptx(80)), "80", env={f"CUDA_FORCE_{jit}": "1"}), 2)
            self.assertEqual(self.loads(fatbin(ptx(80)), "80", env={f"CUDA_DISABLE_{jit}": "1"}), "nothing")
        self.assertEqual(self.loads(fatbin(cubin(80), ptx(80)), "80", env={"CUKILN_FORCE_PTX_JIT": "1"}), 1)
        self.assertIn("tables alone", self.err)

    def test_many_areas_with_the_same_targets_share_a_row(self):
        sources = [self.write(f"a{n:02}.fatbin", fatbin(ptx(90 if n == 7 else 80))) for n in range(25)]
        self.build(*sources, "--embed", "file")
        self.assertRegex(self.cukiln("explain", "out/kernels.cukiln", "--sm", "80,90"), r"\na00 and 23 more +JIT 80 +JIT 80\na07 +nothing +JIT 90\n")
        self.cukiln("explain", "out/kernels.cukiln", "--sm", "80", says="kernels.a00 and 23 more on sm_80")
        self.cukiln("explain", "out/kernels.cukiln", "--verbose", says="\na24 ")

    def test_a_fatbin_of_lto_ir_alone_counts_for_no_gpu_and_against_none(self):
        alone = fatbin(entry(8, 90, b"ir", 0x10000))
        self.cukiln("audit", "--foreign", self.write("f", LZ4 + alone), "--require-cubins", "80", says="1 NOT CHECKED")
        self.cukiln("explain", "--foreign", "f", says=["from the 1 fatbin", "sm_107 (Rubin)"])
        self.assertEqual(self.findings("audit", self.write("f", alone), "--require-sms", "90"), ["unserved"])

    def test_tile_ir_is_named_and_serves_no_gate(self):
        """nvcc marks its cubin sm_100, though that is for 100a."""
        self.assertEqual([(e["target"], e["kind"]) for e in self.entries(self.write("f", TILE))], [("sm_100", "cubin"), ("tile_100", "tile-ir")])
        self.assertEqual([self.loads(TILE, sm) for sm in (100, 103, 120)], [1, "unknown", "unknown"])
        self.cukiln("audit", "--foreign", "f", "--require-cubins", "100")
        self.cukiln("audit", "--foreign", "f", "--require-sms", "103", status=1, says="only its Tile IR")

    def test_an_old_driver_passes_over_concatenated_entries(self):
        self.assertEqual([self.loads(CONCAT, sm) for sm in (80, 90, 100, 107, 120)], [2, 3, 4, 5, 1])
        self.cukiln("audit", "--foreign", "f", "--require-cubins", "80", "--driver", "13.0", status=1, says="made with --concat")
        with_old_ptx = fatbin(CONCAT[16:], ptx(80))
        self.assertEqual([self.loads(with_old_ptx, 80, "--driver", driver) for driver in ("13.3", "13.4")], [6, 2])

    @needs_toolkit
    def test_a_device_link_is_made_again_from_its_inputs(self):
        nvcc = self.toolkit() / "bin/nvcc"
        self.write("k.cu", "__global__ void k() {}")
        self.sh(nvcc, "-rdc=true", "-arch=sm_80", "-shared", "-Xcompiler=-fPIC", "-cudart=static", "k.cu", "-o", "k.so")
        self.cukiln("list", "--foreign", "k.so", says=["linked", "input of a link"])
        self.assertEqual([self.loads((self.dir / "k.so").read_bytes(), sm) for sm in (75, 80, 90)], ["nothing", 1, "jit"])
        self.sh("objcopy", "--rename-section", "__nv_relfatbin=other", "k.so")
        self.cukiln("audit", "--foreign", "k.so", "--require-sms", "90", status=1, says="no inputs")

        # Without -rdc, nvcc still links a fatbin that has no PTX, and no kernels either.
        self.sh(nvcc, "-arch=sm_80", self.write("app.cu", "__global__ void k() {}\nint main() {}"), "-o", "app")
        self.cukiln("list", "--foreign", "app", says="empty")
        self.assertEqual(self.loads((self.dir / "app").read_bytes(), 90), 2)
        empty, kernel = self.json("list", "--foreign", "app")["foreign"][0]["modules"]
        self.write("f", (self.dir / "app").read_bytes()[empty["offset"] : kernel["offset"]])
        self.assertEqual(self.findings("audit", "f", "--require-cubins", "120"), ["no-code"])


main()
