"""Whether check calls a table stale just when a build would give another."""

import os
import shutil
import signal
import time

from support import CUKILN, KERNEL, ONE, PTX, SOURCE, Case, main, needs_toolkit


@needs_toolkit
class NewHeaders(Case):
    def test_a_header_that_the_compiler_would_now_take(self):
        self.write("p/src/k.cu", '#include "tune.h"\n#include <lib/my tile.h>\n#if __has_include(<extra.h>)\n#endif\n' + KERNEL % 1)
        for name in "p/local/other.h", "p/vendor/tune.h", "p/vendor/lib/my tile.h", "p/last/other.h":
            self.write(name, f"// {name}\n")
        shadows = ["p/src/tune.h", "p/local/tune.h", "p/local/lib/my tile.h", "p/last/extra.h", "outside/tune.h"]
        harmless = ["p/last/tune.h", "p/last/lib/my tile.h", "p/local/unrelated.h"]
        self.write("p/cukiln.json", {"include": ["local", str(self.dir / "outside"), "vendor", "last"], "areas": {"k": "src/k.cu"}})
        for compiler, more in ("nvcc", ["p/local/stddef.h"]), ("nvrtc", []):
            words = ["p/cukiln.json", *ONE, "--compiler", compiler]
            self.assertNotIn(self.dir.name, str(self.build(*words)))
            for name in shadows + more + harmless:
                with self.subTest(compiler=compiler, name=name):
                    header = self.write(name, "")
                    self.cukiln("check", "-o", "out", *words, status=int(name not in harmless))
                    header.unlink()
            self.cukiln("check", "-o", "out", *words)
            shutil.rmtree(self.dir / "outside")


@needs_toolkit
class Inputs(Case):
    def test_check_sees_every_header_of_the_users(self):
        outside = self.write("outside/v.h", '#include "w.h"\n')
        self.write("p/a/v.h", "#pragma once\n")
        shutil.copytree(self.dir / "p/a", self.dir / "p/b")
        cases = [("", ["--", "-include", outside], "outside/w.h"), (f'#include "{outside}"\n', [], "outside/w.h"),
                 ('#include "a/v.h"\n#define TWIN "b/v.h"\n#include TWIN\n', [], "p/b/v.h")]
        for text, flags, edited in cases:
            self.write("outside/w.h", "")
            self.write("p/k.cu", text + KERNEL % 1)
            inputs = self.build("k.cu", *ONE, *flags, cwd="p")["areas"][0]["inputs"]
            self.assertLessEqual(len(inputs), 3)
            self.cukiln("check", "k.cu", "-o", "out", *ONE, *flags, cwd="p")
            self.write(edited, "// edited\n")
            self.cukiln("check", "k.cu", "-o", "out", *ONE, *flags, cwd="p", status=1, says="has changed")

    def test_a_host_header_is_an_input_wherever_it_lies(self):
        self.write("k.cu", 'struct pair { int a, b; };\nextern "C" __global__ void k(pair p) {}\n')
        for *flag, folder in ("--", "-isystem", "system"), ("-I", 'a "quoted" name'):
            words = ["k.cu", *ONE, "--compiler", "nvrtc", "--host-header", "t.h", *flag, folder]
            self.write(f"{folder}/t.h", "")
            self.build(*words)
            self.write(f"{folder}/t.h", "struct pair { int a, b; };\n")
            self.cukiln("check", "-o", "out", *words, status=1, says="t.h has changed")
            self.build(*words)
            self.assertIn("struct pair p", (self.dir / "out/kernels_launch.h").read_text())

    def test_line_ends_never_make_a_table_stale(self):
        text = PTX % (80, "k")
        forms = [text, text.rstrip(), text.replace("\n", "\r\n"), "\ufeff" + text.replace("\n", "\r\n", 2)]
        for built in forms:
            self.build(self.write("p.ptx", built).name, *ONE)
            for checked in forms:
                self.cukiln("check", self.write("p.ptx", checked).name, "-o", "out", *ONE)

    def test_a_table_with_the_a_tiers_of_1_0_is_stale(self):
        sample = SOURCE / "tests/format1"
        report = self.json("check", sample / "source/cukiln.json", "-o", sample / "generated", "--compress", "fast", status=1)
        self.assertEqual([(f["kind"], f["area"], "feature macros" in f["message"]) for f in report["findings"]], [("stale", "one", True)])

    def test_an_interrupted_rebuild_leaves_nothing(self):
        self.write("p.ptx", PTX % (80, "k"))
        self.build("p.ptx", *ONE)
        (self.dir / "temporary").mkdir()
        slow = self.script("slow", f'touch "{self.dir}/started"; sleep 60')
        check = self.start(CUKILN, "check", "p.ptx", "-o", "out", *ONE, "--rebuild", "--launcher", f"'{slow}'", env={"TMPDIR": str(self.dir / "temporary")})
        while not (self.dir / "started").exists():
            self.assertIsNone(check.poll())
            time.sleep(0.01)
        check.terminate()
        check.communicate()
        self.assertEqual((check.returncode, os.listdir(self.dir / "temporary")), (-signal.SIGTERM, []))


main()
