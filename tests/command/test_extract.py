"""extract: where it writes, and what it leaves alone."""

import os

from samples import LZ4, STORED, TABLE, Foreign, fatbin, ptx, tarred
from support import main


class Extract(Foreign):
    def test_extract_stays_in_its_folder(self):
        names = ["../up.so", str(self.dir / "absolute.so"), "a/../../../b.so", "..", "c\\..\\d\x1b[2J\n.so", "same.so", "./same.so"]
        self.write("deep/a.tar", tarred(*((name, LZ4) for name in names)))
        self.assertNotIn("\x1b", self.cukiln("extract", "--foreign", "deep/a.tar", "-o", "deep/x", says="14 files"))
        self.assertEqual(len(self.files("deep/x")), 14)
        self.assertEqual(len(self.files(".")), 15)
        self.cukiln("extract", "--foreign", ".", "-o", "x", cwd="deep", says="14 files")
        (self.dir / "outside").mkdir()
        (self.dir / "y").mkdir()
        (self.dir / "y/same.so").symlink_to("../outside")
        self.assertEqual(self.findings("extract", "deep/a.tar", "-o", "y"), ["not-extracted"] * 2)
        self.assertEqual(self.files("outside"), {})

    def test_it_replaces_only_its_own_unedited_files(self):
        self.cukiln("extract", "--foreign", self.write("k", fatbin(ptx(80, "old"))), "-o", "x")
        self.cukiln("extract", "--foreign", "k", "-o", "x", says="1 file")
        [written] = (self.dir / "x/k").iterdir()
        if os.listxattr(written):  # the file system keeps marks
            self.cukiln("extract", "--foreign", self.write("k", fatbin(ptx(80, "new"))), "-o", "x")
            self.assertIn("new", written.read_text())
        written.write_text("tuned by hand")
        self.assertEqual(self.findings("extract", "k", "-o", "x"), ["not-extracted"])
        self.assertEqual(written.read_text(), "tuned by hand")
        self.write("y/one.compute_80.ptx", "mine")
        self.cukiln("extract", TABLE, "-o", "y", status=1, says="move or delete it")
        self.assertEqual(self.files("y")["one.compute_80.ptx"], b"mine")

    def test_an_output_folder_inside_the_input_hides_nothing(self):
        self.write("d/a.so", STORED)
        self.write("d/lib/k.so", LZ4)
        self.cukiln("extract", "--foreign", "d", "-o", "d/lib", says="4 files")
        self.assertIn("lib/k.so/1.1.sm_80.cubin", self.files("d/lib"))


main()
