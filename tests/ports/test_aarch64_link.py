"""Products of `cukiln link` for 64-bit Arm, which this machine's command links and qemu runs."""

import os
import sys
from pathlib import Path

from support import CUKILN, SOURCE, main

sys.path.insert(0, str(SOURCE / "tests/link"))
import test_calls  # noqa: E402
import test_running  # noqa: E402

PORTS = Path(os.environ["CUKILN_PORTS_DIR"])


class Arm:
    tools = "aarch64-linux-gnu-"
    options = ["--runtime", PORTS / "aarch64/loader/cudart"]
    emulator = ["qemu-aarch64", "-L", PORTS / "aarch64-root"]
    fake_driver = PORTS / "aarch64/fake"


class Calls(Arm, test_calls.Calls):
    pass


class Registration(Arm, test_running.Registration):
    pass


class Choice(Arm, test_running.Choice):
    def test_lzma_and_a_shared_library(self):
        self.link("beta.o", output="libk.so", options=["--compress=smallest"])
        self.link_both_ways("alpha.o", "-Wl,--no-as-needed", "-L.", "-lk")
        self.assertIn("kernel_beta", self.runs_as_plain("run_beta", "run_alpha")[0])

    def test_the_link_needs_that_machines_library(self):
        self.sh(CUKILN, "link", "--", *self.line("alpha.o"), status=1, says="--runtime")


main()
