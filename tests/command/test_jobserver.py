"""The jobserver of GNU make, as MAKEFLAGS names it."""

import os

from support import PTX, Case, main, needs_toolkit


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


main()
