"""The command and a product for 64-bit Arm, under qemu. The command must answer as this machine's own does."""

import os
from pathlib import Path

from support import GENERATED, SOURCE, Case, main

PORTS = Path(os.environ["CUKILN_PORTS_DIR"])
QEMU = ["qemu-aarch64", "-L", PORTS / "aarch64-root", "-E", f"LD_LIBRARY_PATH={PORTS}/aarch64/fake"]
ARM_CUKILN = PORTS / "aarch64/bin/cukiln"
DEMO = PORTS / "aarch64/bin/demo"
MANIFEST = GENERATED / "demo.manifest.json"


class Arm(Case):
    def test_the_inspecting_verbs_answer_alike(self):
        sample = SOURCE / "tests/format1/file/sample.cukiln"
        for status, *words in (
            (0, "list", DEMO, "--json"),
            (0, "list", sample, "--json"),
            (0, "explain", DEMO, "--json"),
            (0, "audit", DEMO, "--manifest", MANIFEST),
            (1, "audit", sample, "--manifest", MANIFEST),
            (0, "diff", DEMO, MANIFEST),
        ):
            self.assertEqual(self.sh(*QEMU, ARM_CUKILN, *words, status=status), self.cukiln(*words, status=status))

    def test_extract_gives_the_same_bytes(self):
        self.sh(*QEMU, ARM_CUKILN, "extract", DEMO, "-o", "arm")
        self.cukiln("extract", DEMO, "-o", "native")
        self.assertIn("vector.compute_90.sm_90.cubin", self.files("arm"))
        self.assertEqual(self.files("arm"), self.files("native"))

    def test_doctor_sees_a_jetson(self):
        self.sh(*QEMU, ARM_CUKILN, "doctor", env={"FAKE_CUDA_SMS": "87"}, says="sm_87")

    def test_the_demo_loads_its_kernels(self):
        # The fake runs no kernel, so the sums are wrong.
        self.sh(*QEMU, DEMO, env={"CUKILN_LOG": "1"}, status=1, says="loaded vector.compute_90.sm_90.cubin")


main()
