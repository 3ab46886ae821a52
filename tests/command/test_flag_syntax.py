"""Commas, quotes and backslashes in flags and options files, against what nvcc hands to its preprocessor."""

import json
import random
import re
import subprocess

from support import CUKILN, KERNEL, ONE, PTX, Case, main, needs_toolkit


@needs_toolkit
class FlagSyntax(Case):
    def setUp(self):
        super().setUp()
        self.write("p.ptx", PTX % (80, "k"))
        self.nvcc = self.toolkit() / "bin/nvcc"

    def nvccs_reading(self, flags):
        """The macros and the folders after a real shell has split nvcc's command, or None if either refuses."""
        marked = ["-DFIRST", "-IFIRST", *flags, "-DLAST", "-ILAST"]
        said = subprocess.run([self.nvcc, "--dryrun", "-E", "-x", "cu", "p.ptx", *marked], cwd=self.dir, capture_output=True, text=True)
        command = re.search(r"^#\$ \S+ (.* -E .*)", said.stderr, re.M)
        split = command and subprocess.run(["sh", "-c", f"printf '%s\\0' {command[1]}"], capture_output=True, text=True)
        words = split.stdout.split("\0") if split else []
        if "LAST" not in words or "-ILAST" not in words:
            return None
        macros = words[words.index("FIRST") + 1 : words.index("LAST") - 1]
        return macros[1::2], [word[2:] for word in words[words.index("-IFIRST") + 1 : words.index("-ILAST")]]

    def our_reading(self, flags):
        build = self.start(CUKILN, "build", "p.ptx", "--sms", "80", "-o", "out", "--", *flags)
        build.communicate()
        if build.returncode:
            return None
        area = json.loads((self.dir / "out/kernels.manifest.json").read_text())["areas"][0]
        return area["define"], area["include"]

    def test_the_usual_forms(self):
        self.write("inner", "-DINNER=1\r\n")
        self.write("outer", r'-I"a b" -DS=\\\"x\\\" -DL=a\\,b -DP=1,Q=2 --options-file inner' + '\n"-DT=a b"')
        for flags in (["-DA=1,B=2", "-I", "a,b"], ['-DA="a,b"', r"-DF(a\,b)=a", r"-DC=\"x\"", r"-DN=a\\\\n", "-DP=$", "-DQ='q'"],
                      ['-I"a,b"', r"-Ia\b", r"-Ic\\d", "-Ia$x", "-I x , y"], ["-DA=1", "-optf", "outer,inner", "-DZ=1"]):
            self.assertIsNotNone(self.our_reading(flags), flags)
            self.assertEqual(self.our_reading(flags), self.nvccs_reading(flags), flags)

    def test_random_text_means_the_same_or_is_refused(self):
        chooser = random.Random(19)
        pieces = ["a", "B", ",", ",C=", "\\", "\\", "\\,", '"', '\\"', " "]
        agreed = 0
        for case in range(60):
            flags = [chooser.choice(["-DA=", "-DA=", "-Ix"]) + "".join(chooser.choices(pieces, k=chooser.randint(1, 6))) + "z"]
            if case % 2:
                flags = ["-optf", self.write("options", flags[0]).name]
            ours = self.our_reading(flags)
            theirs = ours and self.nvccs_reading(flags)
            if theirs:
                self.assertEqual(ours, theirs, (self.dir / "options").read_text() if case % 2 else flags)
                agreed += 1
        self.assertGreater(agreed, 15)

    def test_what_a_shell_would_expand_and_endless_files_are_refused(self):
        self.write("loop", "-optf loop")
        for flags, says in ((["-DA=$HOME"], "$ to a shell"), (["-DF(a,b)=a"], "not split at commas"), (["-optf=loop"], "in a loop"),
                            (["-optf", "absent"], "No such file"), (["-Xptxas", '"--gpu-name=sm_90"'], "passes on")):
            self.refused("p.ptx", "--", *flags, status=2, says=says)

    def test_forwarded_flags_and_an_options_file_reach_the_kernel(self):
        self.write("src/k.cu", KERNEL % "A + B + sizeof(C)")
        options = self.write("src/more.rsp", "-DA=7000")
        flags = ["-Xcompiler", r"-Wp\,-DB=70", r"""-Xcompiler='-DC="a\b"'""", "-Xlinker=-rpath,$ORIGIN", "--options-file", "more.rsp"]
        self.write("cukiln.json", {"flags": flags, "root": "src", "areas": {"k": "k.cu"}})
        words = [*ONE, "--embed", "file", "--compress", "none"]
        self.build(*words, "--depfile", "k.d")
        self.assertIn(b" 7073;", (self.dir / "out/kernels.cukiln").read_bytes())
        self.assertIn("src/more.rsp", (self.dir / "k.d").read_text())
        options.write_text("-DA=8000")
        self.cukiln("check", "-o", "out", *words, status=1, says="A=8000")


main()
