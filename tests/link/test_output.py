"""What a link leaves behind, when it succeeds and when it does not."""

import os
import pty
import shutil
import signal
import subprocess

from linking import LinkCase
from support import CUKILN, main


class Product(LinkCase):
    def test_the_same_inputs_give_the_same_bytes_in_any_folder(self):
        self.sh("ar", "rcs", "libk.a", "beta.o", "gamma.o")
        shutil.copytree(self.dir, self.dir / "else where", symlinks=True)
        before = self.files(".")
        inputs = ["alpha.o", "-Wl,-u,run_beta,--build-id", "libk.a"]
        self.link(*inputs, says=["2 fatbins of", "became table app of"])
        self.link(*inputs, cwd="else where", options=["--no-cache", "-j1", "--quiet"], env={"TMPDIR": "."})
        self.assertEqual(self.out + self.err, "")
        made = {name: content for name, content in self.files(".").items()
                if before.get(name) != content and not name.startswith("cache/")}
        self.assertEqual(made, {folder + name: made[name] for name in ("app", "app.manifest.json") for folder in ("", "else where/")})

    def test_a_library_gains_no_dependency_and_no_symbol(self):
        def interface():
            needs = [line for line in self.sh("readelf", "-d", "k.so").splitlines() if "NEEDED" in line]
            stack = [line for line in self.sh("readelf", "-lW", "k.so").splitlines() if "GNU_STACK" in line]
            return needs, stack, [line.split()[1:] for line in self.sh("nm", "-D", "--defined-only", "k.so").splitlines()]

        self.sh(*self.line("alpha.o", output="k.so"))
        plain = interface()
        for mode in "best", "smallest":
            self.link("alpha.o", output="k.so", options=[f"--compress={mode}"])
            self.assertEqual(interface(), plain)
        self.link_both_ways("alpha.o", options=["--compress=smallest"])
        self.runs_as_plain("run_alpha")

    def test_a_second_link_packs_only_what_changed(self):
        self.link("alpha.o", "beta.o")
        self.link("alpha.o", "beta.o", "gamma.o", options=["-v"])
        steps = [line for line in self.err.splitlines() if ": ran in" in line]
        self.assertTrue(steps)
        self.assertEqual([step for step in steps if "gamma" not in step], [])

    def test_the_verbs_take_it_as_any_table(self):
        self.link("alpha.o", "beta.o")
        self.link("alpha.o", output="old", options=["--name=app", "--manifest=records/old.json"])
        self.cukiln("diff", "app", "app.manifest.json")
        self.cukiln("diff", "records/old.json", "app", status=1, says="beta")
        self.cukiln("explain", "app", "--sm", "86", says="sm_80")
        self.cukiln("doctor", "app")
        self.cukiln("extract", "app", "-o", "extracted")
        for name, content in self.files("extracted").items():
            self.assertIn(content, (self.dir / f"{name.split('.')[0]}.o").read_bytes())
        self.assertEqual(len(self.files("extracted")), 4)

    def test_a_terminal_shows_progress(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        environment = {**self.env, "TERM": "xterm", "NO_COLOR": ""}
        subprocess.run([CUKILN, "link", "--", *self.line("alpha.o")], cwd=self.dir, env=environment, stdout=theirs, stderr=theirs, check=True)
        self.assertRegex(os.read(ours, 1 << 16).decode(), r"\[\d+/\d+\].*alpha")
        os.close(theirs)


class Failure(LinkCase):
    def assert_nothing_is_left(self):
        self.assertEqual([path.name for path in self.dir.iterdir() if "app" in path.name], [])
        self.assertEqual(list((self.dir / "tmp").iterdir()), [])

    def test_a_failed_link_leaves_no_output(self):
        self.link("alpha.o")
        self.link("alpha.o", runtime="-lm", status=1, says=["alpha.o", "undefined reference"])
        self.assertNotIn("/tmp/cukiln-", self.err)
        self.assert_nothing_is_left()
        self.link("alpha.o", "missing.o", status=1, says="missing.o")
        self.link("alpha.o", "-Wl,--wrap=cudaLaunchKernel", status=1, says="--wrap=cudaLaunchKernel")
        self.cukiln("link", *self.line("alpha.o"), status=2, says="the link command goes after --")
        self.cukiln("link", "--", "no-such-compiler", "alpha.o", status=1, says="cannot run no-such-compiler")
        self.assert_nothing_is_left()

    def test_a_call_that_the_runtime_lacks_is_named(self):
        self.compile_c("newer", "int cudaFuncGetParamCount(int, int);\nvoid newer(void) { cudaFuncGetParamCount(0, 0); }\n")
        self.link("alpha.o", "newer.o", status=1, says="undefined reference to `cudaFuncGetParamCount")
        self.sh("ar", "rcs", "libk.a", "newer.o")
        self.link("alpha.o", "-Wl,-u,newer", "libk.a")
        self.sh("./app", "newer", status=-signal.SIGABRT, says="calls cudaFuncGetParamCount")

    def test_a_damaged_fatbin_is_refused(self):
        content = (self.dir / "beta.o").read_bytes()
        at = content.index(b"\x7fELF", 1)
        self.write("beta.o", content[:at] + bytes(64) + content[at + 64:])
        self.link("alpha.o", "beta.o", status=1, says="beta.o")
        self.assert_nothing_is_left()

    def test_a_mistake_in_the_options_loses_nothing(self):
        self.link("alpha.o", options=["--manifest=release/ok.json"])
        self.link("alpha.o")
        before = self.files(".")
        for option in "--name=my-app", "--runtime=nowhere", "--manifest=alpha.cu":
            self.link("alpha.o", options=[option], status=1, says=option.split("=")[1])
        self.assertEqual(self.files("."), before)
        self.link("alpha.o", "missing.o", options=["--manifest=release/ok.json"], status=1)
        self.assertEqual(self.files("release"), {"ok.json": before["release/ok.json"]})
        self.assert_nothing_is_left()

    def test_no_other_file_is_replaced(self):
        self.write("app.manifest.json", '{"name": "my web app"}')
        before = self.files(".")
        self.link("alpha.o", status=1, says="app.manifest.json is not the manifest of an earlier link")
        self.link()
        (self.dir / "app").unlink()
        for manifest in "beta.o", "runtime", "./app":
            self.link("alpha.o", options=["--manifest", manifest], status=1, says=manifest.lstrip("./"))
        self.cukiln("link", "--", "ld", "-shared", "alpha.o", "-o", "./alpha.o", status=1, says="is an input")
        self.assertEqual(self.files("."), before)

    def test_a_killed_link_leaves_no_product(self):
        """The linker has written all of its output when the signal comes."""
        os.mkfifo(self.dir / "gate")
        self.script("slow/ld", 'ld "$@" && case "$*" in *--wrap*) echo linked >&9; read _ <gate; esac\n')
        objects = {name: (self.dir / name).read_bytes() for name in ("alpha.o", "beta.o")}
        for number, send in (signal.SIGTERM, os.killpg), (signal.SIGINT, os.killpg), (signal.SIGKILL, os.kill), (signal.SIGKILL, os.killpg):
            process = self.start("sh", "-c", 'exec "$@" 9>&1', "-", CUKILN, "link", "--", *self.line(*objects, "-Bslow"), start_new_session=True)
            self.assertEqual(process.stdout.readline(), "linked\n")
            send(process.pid, number)
            if send is os.kill:  # the linker lives on
                process.wait()
                (self.dir / "gate").write_text("\n")
            process.communicate(timeout=60)
            self.assertEqual(process.returncode, -number)
            self.assertEqual(list(self.dir.glob("app*")), [])
            if number != signal.SIGKILL:
                self.assert_nothing_is_left()
        self.assertEqual(objects, {name: (self.dir / name).read_bytes() for name in objects})
        self.converts(*objects)
        self.assertEqual(list(self.dir.glob(".app*")), [])


main()
