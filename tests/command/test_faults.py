"""Scheduling, and builds that are killed, starved or run at once."""

import random
import resource
import signal
import time

from support import *


@needs_toolkit
class Faults(Case):
    def project(self, version, areas=4):
        for n in range(areas):
            self.write(f"a{n}.ptx", PTX % (80, f"k{version}"))
        return [*(f"a{n}.ptx" for n in range(areas)), "--sms", "80,86,90"]

    def wait_for(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)

    def test_the_longest_step_starts_first(self):
        words = self.project(0)
        self.write("a2.ptx", PTX % (80, "k") + "// long\n" * 999)
        self.build(*words, "-j1", "-v")
        self.assertRegex(self.err, r"^cukiln: a2\.")

    def stall_on_a0(self, action):
        self.project(0)
        self.write("a0.ptx", PTX % (80, "k"))  # the shortest, so it runs last
        launcher = self.script("stall", f'case "$*" in *a0.ptx*) {action};; esac; exec "$@"')
        return ["a0.ptx", "a1.ptx", "a2.ptx", *ONE, "-j1", "--launcher", f"'{launcher}'"]

    def test_a_killed_compiler_suggests_memory_and_finished_steps_are_kept(self):
        words = self.stall_on_a0("kill -9 $$")
        self.refused(*words, says=["killed", "memory"])
        self.build(*words[:-2], says="8 of 15 steps ran")

    def test_an_interrupt_stops_all_children_and_keeps_finished_steps(self):
        pid = self.dir / "pid"
        words = self.stall_on_a0(f'sleep 100 & echo $! > "{pid}"; wait')
        build = self.start(CUKILN, "build", "-o", "out", *words)
        self.wait_for(lambda: pid.exists() and pid.read_text().strip())
        build.terminate()
        build.communicate(timeout=60)
        self.assertEqual(build.returncode, -signal.SIGTERM)
        status = Path(f"/proc/{pid.read_text().strip()}/stat")
        self.wait_for(lambda: subprocess.run(["grep", "-qv", ") Z", status], stderr=subprocess.DEVNULL).returncode)
        self.assertFalse((self.dir / "out").exists())
        self.build(*words[:-2], says="8 of 15 steps ran")

    def passes_check(self, words):
        check = self.start(CUKILN, "check", "-o", "out", *words)
        check.communicate()
        self.assertIn(check.returncode, (0, 1))
        return check.returncode == 0

    def test_a_build_killed_at_a_hundred_moments_never_leaves_a_wrong_table_that_passes(self):
        chance = random.Random(1)
        start = time.monotonic()
        self.build(*self.project("x", 2), "--no-cache")
        whole = time.monotonic() - start
        killed = 0
        for n in range(100):
            words = self.project(n, 2)
            build = self.start(CUKILN, "build", "-o", "out", *words)
            time.sleep(chance.uniform(0, whole * 1.1))
            build.kill()
            build.communicate()
            killed += build.returncode != 0
            passed = self.passes_check(words)
            left = {name: data for name, data in self.files("out").items() if not name.startswith(".")} if passed else None
            self.build(*words)
            self.assertIn(left, (None, self.files("out")))
            if n % 10 == 0:
                self.build(*words, "--no-cache", out="fresh")
                self.assertEqual(self.files("out"), self.files("fresh"))
        self.assertGreater(killed, 10)

    def test_files_of_two_builds_do_not_compile_together(self):
        self.build(*self.project(1), out="old")
        self.build(*self.project(2))
        shutil.copy(self.dir / "old/kernels/a1.inc", self.dir / "out/kernels")
        self.sh("cc", "-c", "out/kernels.c", LOADER[0], status=1, says="from another build")
        self.assertFalse(self.passes_check(self.project(2)))

    def test_writes_that_fail_leave_the_last_table_whole(self):
        self.build(*self.project(0))
        good = self.files("out")
        for size in (100, 2000, 9000):
            limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
            self.refused(*self.project(size), says="error", preexec_fn=limit)
            self.assertEqual(self.files("out"), good)
        self.assertEqual(self.build(*self.project(size)), self.build(*self.project(size), "--no-cache", out="fresh"))

    def test_a_full_disk(self):
        if self.start("unshare", "-rm", "mount", "-t", "tmpfs", "none", self.dir).communicate()[1]:
            self.skipTest("it needs to mount a small file system")
        self.write("k.cu", KERNEL % 1)
        words = " ".join(["k.cu", *self.project(0, 2), "--tiers", "80", "-q"])
        self.build(*words.split(), "--no-cache", out="fresh")
        (self.dir / "disk").mkdir()
        build = f"'{CUKILN}' build {words} -o disk/out --cache disk/cache"
        self.script("fill", f"""set -e; failed=0
            for size in 8 40 100 600 1300; do
                mount -t tmpfs -o size=${{size}}k none disk
                if {build}; then diff -r disk/out fresh; else failed=$((failed + 1)); fi
                mount -o remount,size=50m disk; {build}; diff -r disk/out fresh; umount disk
            done; test $failed -ge 3""")
        self.sh("unshare", "-rm", "./fill", says="No space left")

    def test_ptx_that_nvcc_cut_short_is_never_kept(self):
        self.write("k.cu", KERNEL % 1)
        launcher = self.script("cut", '"$@"; [ ! -f out.ptx ] || truncate -s -20 out.ptx')
        self.refused("k.cu", *ONE, "--launcher", f"'{launcher}'", says="cut short")
        self.assertEqual(self.build("k.cu", *ONE), self.build("k.cu", *ONE, "--no-cache"))

    def test_eight_builds_share_one_cache_and_two_folders(self):
        self.write("k.cu", KERNEL % 1)
        words = ["k.cu", *self.project(0), "--tiers", "80"]
        builds = [self.start(CUKILN, "build", *words, "-o", f"out{n % 2}", env={"CUKILN_CACHE_SIZE": "40K"}) for n in range(4)]
        builds += [self.start(CUKILN, "build", *words, "-o", f"out{n}") for n in range(2, 6)]
        for build in builds:
            errors = build.communicate()[1]
            self.assertEqual(build.returncode, 0, errors)
        self.build(*words, "--no-cache", out="fresh")
        for n in range(6):
            self.assertEqual(self.files(f"out{n}"), self.files("fresh"))


main()
