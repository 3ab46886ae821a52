"""Which of ptxas's flags travel with the PTX, and what that asks of the driver."""

from support import KERNEL, ONE, PTX, Case, keys, main, needs_toolkit


@needs_toolkit
class JitOptions(Case):
    def setUp(self):
        super().setUp()
        self.write("p.ptx", PTX % (80, "k"))
        self.write("k.cu", KERNEL % 1)

    def test_flags_that_change_no_code_change_no_digest(self):
        if "--jobserver" not in self.sh(self.toolkit() / "bin/nvcc", "--help"):
            self.skipTest("this nvcc has no --jobserver")
        plain = self.build("k.cu", *ONE, "--", "-split-compile=2")
        self.assertNotIn("jit_options", plain["areas"][0])
        self.assertEqual(self.build("k.cu", *ONE, "--", "--jobserver", "-split-compile=2")["digest"], plain["digest"])
        self.assertNotIn("jit_options", self.build("p.ptx", *ONE, "--", "-Xptxas=-jobserver,-v,-warn-spills")["areas"][0])

    def test_a_recent_option_needs_the_driver_of_its_toolkit(self):
        self.assertEqual(self.build("p.ptx", *ONE, "--", "-Xptxas=-O1")["areas"][0]["artifacts"][0]["min_driver"], "12.0")
        manifest = self.build("p.ptx", *ONE, "--", "-Ofc=min")
        self.assertEqual(manifest["areas"][0]["artifacts"][0]["min_driver"], manifest["toolchain"]["ptxas"].rpartition(".")[0])

    def test_ptx_that_jit_would_compile_otherwise_does_not_ship(self):
        flags = ["--", "-Xptxas", "--sanitize=memcheck"]
        self.refused("p.ptx", "--sms", "none", *flags, says="has a cubin for no SM")
        if "--sanitize" in self.sh(self.toolkit() / "bin/ptxas", "--help"):
            self.assertEqual(keys(self.build("p.ptx", *ONE, *flags, says="ships only its cubins")["areas"][0]), ["80:80"])

    def test_of_two_values_the_compilers_choice_wins(self):
        nvrtc = ["k.cu", "--compiler", "nvrtc"]
        cases = [(nvrtc, "-maxrregcount=32 --maxrregcount 40", 40), (nvrtc, "-Xptxas=-maxrregcount=40 -maxrregcount=32", 40),
                 (["p.ptx"], "-maxrregcount=32 -Xptxas=-maxrregcount=40", 32)]
        for source, flags, winner in cases:
            area = self.build(*source, *ONE, "--embed", "file", "--compress", "none", "--", *flags.split())["areas"][0]
            self.assertTrue(area["jit_options"].endswith(f"-maxrregcount={winner}"), flags)
            self.assertIn(b"-maxrregcount %d" % winner, (self.dir / "out/kernels.cukiln").read_bytes())
            if "Xptxas" not in flags:
                self.assertNotIn("ptxas warning", self.err)


main()
