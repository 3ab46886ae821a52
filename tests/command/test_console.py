"""Colour and progress."""

import os
import pty
import subprocess

from support import CUKILN, PTX, Case, main, needs_toolkit


class Console(Case):
    def on_terminal(self, env):
        leader, follower = pty.openpty()
        subprocess.run([CUKILN, "build", self.write("p.ptx", PTX % ("90a", "k")), "-o", self.dir / "out"],
                       stderr=follower, stdout=subprocess.DEVNULL, env={**self.env, "TERM": "xterm", **env}, check=True)
        text = os.read(leader, 65536)
        os.close(leader)
        os.close(follower)
        return text

    @needs_toolkit
    def test_colour_and_progress_only_on_a_terminal(self):
        self.assertRegex(self.on_terminal({"NO_COLOR": ""}), rb"(?s)\[0/\d\].*\x1b\[1;35mwarning")
        self.assertNotIn(b"\x1b", self.on_terminal({"NO_COLOR": "1"}))
        self.assertNotIn("\x1b", self.cukiln("build", "p.ptx", "-o", "out", says="warning"))


main()
