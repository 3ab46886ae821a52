"""extract: where it writes, and what it leaves alone."""

from samples import LZ4, Foreign, tarred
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


main()
