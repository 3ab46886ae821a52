"""A manifest holds a file, a folder or an archive to every byte of its device code. CUKILN_TEST_SEED picks other bytes."""

import gzip
import json
import os
import random

from samples import CONCAT, CUBIN, LZ4, SAMPLE_FILE, SEEDS, STORED, TABLE, TABLE_MANIFEST, TILE, ZSTD, Foreign, entry, fatbin, library, ptx, tarred, with_options, with_tables_first, zipped, zstd
from support import PTX, SOURCE, main

SEED = int(os.environ.get("CUKILN_TEST_SEED", "1"))
TRIALS = int(os.environ.get("CUKILN_TEST_TRIALS", "40"))  # for each kind of code
TEXT = (PTX % (80, "k")).encode()
FORMAT_1 = SOURCE / "tests/format1/foreign.manifest.json"  # cukiln 1.1 made it from LZ4 + STORED + CUBIN
FORMAT_1_CONCAT = SOURCE / "tests/format1/foreign-concat.manifest.json"  # and this from those + CONCAT + TILE

# Each kind of device code, with the host's bytes before and after it.
KINDS = {
    "stored fatbin": (b"host", STORED, b"host"),
    "LZ4 fatbin": (b"host", LZ4, b""),
    "zstd fatbin with LTO IR": (b"", ZSTD, b"host"),
    "concatenated fatbin": (b"", CONCAT, b"host"),
    "fatbin with Tile IR": (b"", TILE, b""),
    "cubin": (b"host", CUBIN, b"host"),
    "cubin with its tables first": (b"", with_tables_first(CUBIN), b""),
    "PTX file": (b"", (SEEDS / "ptx.one").read_bytes(), b""),
    "PTX string": (b"host\0", TEXT, b"\0host"),
    "PTX with a control character": (b"", TEXT + b"// \x1a\n.entry b() { ret; }\n", b""),
    "quoted PTX": (b'SOURCE = """', TEXT, b'"""'),
    "unopened package": (b"", b"\xed\xab\xee\xdb" + gzip.compress(LZ4, mtime=0), b""),
    "table of format 1": (b"host", SAMPLE_FILE.read_bytes(), b"host"),
    "table of format 2": (b"host", TABLE.read_bytes(), b"host"),
    "table of format 3": (b"host", (SOURCE / "tests/format3/file/sample.cukiln").read_bytes(), b"host"),
}

CONTAINERS = [
    lambda code: code,
    lambda code: zipped(("lib/k.so", code), ("lib/other.so", LZ4)),
    lambda code: tarred(("k.so", code), ("copy.so", LZ4), compression="gz"),
    lambda code: zipped(("libk.a", library(("k.o/", code)))),
]


class Pins(Foreign):
    def pin(self, path):
        self.cukiln("list", "--foreign", "--manifest", path)
        self.write("pinned.json", self.out)
        self.cukiln("audit", path, "--manifest", "pinned.json")

    def test_any_changed_byte_of_device_code_fails_the_audit(self):
        chance = random.Random(SEED)
        self.write("d/beside.so", LZ4)
        for name, (before, code, after) in KINDS.items():
            for pack in CONTAINERS:
                path = "d" if chance.random() < 0.5 or name in ("quoted PTX", "unopened package") else "d/k"
                self.write("d/k", pack(before + code + after))
                self.pin(path)
                for _ in range(TRIALS // len(CONTAINERS)):
                    changed = bytearray(code)
                    at = chance.randrange(len(code) if chance.random() < 0.6 else min(len(code), 160))  # headers come first
                    changed[at] ^= 1 << chance.randrange(8) if chance.random() < 0.5 else chance.randrange(1, 256)
                    self.write("d/k", pack(before + changed + after))
                    with self.subTest(f"{name}, with byte {at} set to {changed[at]}, in {path}; seed {SEED}"):
                        self.cukiln("audit", path, "--manifest", "pinned.json", status=1, says="FAILED")

    def test_the_hosts_bytes_the_order_and_the_compression_are_free(self):
        packed = fatbin(entry(1, 80, zstd(TEXT + b"\0"), 0x8000, unpacked=len(TEXT) + 1))
        self.pin(self.write("k.so", b"host" + LZ4 + fatbin(ptx(80)) + b"\0\n.target sm_%d\n\0host"))
        self.cukiln("audit", self.write("other.so", b"\0\n.target sm_%d\n\0" + packed + b"other" + LZ4), "--manifest", "pinned.json")

    def test_jits_options_and_an_entrys_flags_are_pinned(self):
        self.pin(self.write("old", with_options(fatbin(ptx(80)), b"-O3")))
        for content in with_options(fatbin(ptx(80)), b"-O0 --fmad=false"), with_options(fatbin(ptx(80, flags=2)), b"-O3"), fatbin(ptx(80)):
            self.assertEqual(self.findings("audit", self.write("new", content), "--manifest", "pinned.json"), ["mismatch"])
            self.assertEqual(self.findings("diff", "old", "new"), ["changed"])

    def test_a_copy_of_a_table_cannot_vanish(self):
        self.write("d/a", TABLE.read_bytes())
        self.write("d/b", TABLE.read_bytes())
        self.pin("d")
        self.write("d/b", TABLE.read_bytes().replace(b"CUKILN", b"cukiln"))
        self.assertEqual(self.findings("audit", "d", "--manifest", "pinned.json"), ["missing-table"])

    def test_a_manifest_of_format_1_is_honoured_as_far_as_it_goes(self):
        content = LZ4 + STORED + CUBIN
        report = self.json("audit", self.write("f", content), "--manifest", FORMAT_1)
        self.assertEqual([note["kind"] for note in report["notes"]], ["partial-pins"])
        self.cukiln("diff", "--foreign", FORMAT_1, "f", says="is the same")
        self.cukiln("explain", "--foreign", FORMAT_1, says="3 modules")
        self.cukiln("list", "--foreign", "--manifest", FORMAT_1)
        self.assertEqual(json.loads(self.out), json.loads(FORMAT_1.read_text()))
        self.assertEqual(self.findings("audit", self.write("f", content.replace(b"st.global", b"ld.global")), "--manifest", FORMAT_1)[0], "mismatch")

    def test_format_1_still_pins_the_entries_that_1_1_could_not_read(self):
        content = LZ4 + STORED + CUBIN + CONCAT + TILE
        self.cukiln("audit", self.write("f", content), "--manifest", FORMAT_1_CONCAT)
        self.cukiln("diff", "--foreign", FORMAT_1_CONCAT, "f", says="is the same")
        other = content.replace(CONCAT, (SEEDS / "fatbin.concat-named").read_bytes())
        self.assertIn("mismatch", self.findings("audit", self.write("f", other), "--manifest", FORMAT_1_CONCAT))

    def test_the_code_beside_a_table_is_pinned_and_compared_by_default(self):
        self.cukiln("list", "--manifest", self.write("old", TABLE.read_bytes() + LZ4))
        self.write("pinned.json", self.out)
        self.write("new", TABLE.read_bytes() + STORED)
        self.cukiln("audit", "new", "--manifest", "pinned.json", status=1, says="mismatch")
        self.cukiln("diff", "old", "new", status=1, says="1 fatbin changed")
        for table_alone in TABLE, TABLE_MANIFEST:
            self.cukiln("diff", table_alone, "new", says="the tables are the same")

    def test_one_manifest_serves_a_table_and_the_code_beside_it(self):
        self.pin(self.write("app", TABLE.read_bytes() + LZ4))
        pinned = json.loads((self.dir / "pinned.json").read_text())
        del pinned["tables"]
        self.write("app.json", {**json.loads(TABLE_MANIFEST.read_text()), **pinned})
        for words in ["audit", "app", "--manifest"], ["diff", "--foreign", "app"], ["diff", "app"], ["list"], ["explain", "--foreign"]:
            self.cukiln(*words, "app.json")
        self.cukiln("audit", self.write("app", TABLE.read_bytes() + STORED), "--manifest", "app.json", status=1, says="mismatch")
        self.cukiln("diff", "app.json", "app", status=1, says="1 fatbin changed")
        self.cukiln("audit", self.write("app", LZ4), "--manifest", "app.json", status=1, says="missing-table")


main()
