"""The depfile, as make reads it."""

import os

from support import KERNEL, ONE, Case, main, needs_toolkit


@needs_toolkit
class Depfile(Case):
    def test_make_reads_the_depfile(self):
        self.write("k.cu", '#include "h.h"\n' + KERNEL % 1)
        for folder in ("a b#c$d:e'核", "x=y", "50%"):
            header = self.write(f"{folder}/h.h", "")
            self.build("k.cu", *ONE, "-I", folder, "--depfile", "k.d", "--stamp", "k.stamp")
            self.write("Makefile", "k.stamp:\n\ttouch $@\ninclude k.d\n")
            self.sh("make", "-q")
            os.utime(header, (4e9, 4e9))
            self.sh("make", "-q", status=1)
            if folder[0] == "a":
                header.unlink()
            self.sh("make")
        self.write("a;b/h.h", "")
        self.refused("k.cu", *ONE, "-I", "a;b", "--depfile", "k.d", says="a depfile cannot name a;b/h.h")


main()
