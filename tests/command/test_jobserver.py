"""The jobserver of GNU make, as MAKEFLAGS names it."""

import os

from support import CUKILN, PTX, Case, main, needs_toolkit


@needs_toolkit
class Jobserver(Case):
    def test_a_fifo_is_found_whatever_its_path_holds(self):
        self.write("k.ptx", PTX % (80, "k"))
        path = self.dir / "a b\\c$d"
        os.mkfifo(path)
        pipe = os.open(path, os.O_RDWR | os.O_NONBLOCK)
        self.addCleanup(os.close, pipe)
        os.write(pipe, b"+")
        escaped = str(path).replace("\\", "\\\\").replace(" ", "\\ ").replace("$", "$$")
        self.build("k.ptx", "--sms", "80,86", env={"MAKEFLAGS": f" -j2 --jobserver-auth=fifo:{escaped} -- A=b"})
        self.assertEqual((self.err, os.read(pipe, 8)), ("", b"+"))
        self.build("k.ptx", "--sms", "80", env={"MAKEFLAGS": f" -j2 --jobserver-auth=fifo:{escaped}x"}, says="did not pass on its jobserver")

    def test_makes_jobserver_bounds_all_builds_together(self):
        launcher = self.script("count", f'log="{self.dir}/log"; echo + >> "$log"; sleep 0.15; echo - >> "$log"; exec "$@"')
        words = " ".join(self.write(f"a{n}.ptx", PTX % (80, "k")).name for n in range(4)) + " --sms 80,86,90"
        self.write("Makefile", f"all: x y\nx y:\n\t+'{CUKILN}' build {words} -o $@ --no-cache --launcher \"'{launcher}'\"\n")
        self.assertNotIn("jobserver", self.sh("make", "-j4"))
        running = most = 0
        for mark in (self.dir / "log").read_text().split():
            running += 1 if mark == "+" else -1
            most = max(most, running)
        self.assertIn(most, (3, 4))


main()
