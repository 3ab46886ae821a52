"""Finding, decoding and listing the device code that cukiln did not build."""

import hashlib
import json
import shutil
import struct
import unittest

import cuobjdump
from samples import CONCAT, CUBIN, LZ4, SEEDS, STORED, TABLE, ZSTD, Foreign, cubin, entry, fatbin, on_terminal, ptx, with_tables_first
from support import CUKILN, PTX, Case, main, needs_toolkit


class Listing(Foreign):
    def test_each_entry_is_listed_extracted_and_hashed_alike(self):
        self.write("lib.so", b"odd" + STORED + b"x" + LZ4 + ZSTD)
        facts = [(e["target"], e["kind"], e["compression"], e.get("min_driver")) for e in self.entries("lib.so")]
        self.assertCountEqual(facts, [
            ("sm_90a", "cubin", "none", "13.0"), ("compute_90a", "ptx", "none", "13.0"), ("sm_80", "cubin", "lz4", "13.0"),
            ("compute_80", "ptx", "lz4", "13.0"), ("sm_100f", "cubin", "zstd", "13.0"), ("compute_100f", "ptx", "zstd", "13.0"),
            ("lto_80", "lto-ir", "opaque", None)])
        self.cukiln("list", "--foreign", "lib.so", "--kernels", says=["3 fatbins, 7 entries", "ns::fill<int>(int*)", "cannot be decoded"])
        self.cukiln("extract", "--foreign", "lib.so", "-o", "x", says="7 files")
        written = [(len(data), hashlib.sha256(data).hexdigest()) for data in self.files("x").values()]
        self.assertCountEqual(written, [(e["size"], e["sha256"]) for e in self.entries("lib.so", "--hashes")])
        self.cukiln("list", "--foreign", "lib.so", "--sha256sum")
        self.sh("sha256sum", "-c", self.write("sums", self.out), cwd="x", says=".sm_100f.cubin: OK")
        self.cukiln("list", "--foreign", "lib.so", "--cyclonedx")
        components = json.loads(self.out)["components"][0]["components"]
        self.assertCountEqual([component["hashes"][0]["content"] for component in components], [digest for _, digest in written])

    def test_threads_give_a_large_file_the_same_entries(self):
        content = (STORED + LZ4 + LZ4[:100] + bytes(len(LZ4) - 100) + ZSTD) * 50
        alone = self.entries(self.write("f", content), "--kernels", status=1)
        self.assertEqual(self.entries(self.write("f", content + bytes(5 << 20)), "--kernels", status=1), alone)

    def test_without_the_flag_nothing_changes_and_the_message_names_it(self):
        self.write("f", LZ4)
        for words in ["list"], ["audit"], ["explain"], ["extract", "-o", "x"], ["diff", "f"]:
            self.cukiln(*words, "f", status=1, says=["holds no cukiln table", "--foreign"])
        self.cukiln("diff", TABLE, "f", status=1, says=["lost: sample.one", "added: f"])
        self.write("both", TABLE.read_bytes() + LZ4)
        self.assertEqual(self.cukiln("list", "both"), self.cukiln("list", TABLE))
        self.cukiln("audit", "both", says=["note: a fatbin at offset", "list --manifest"])
        self.cukiln("list", "--foreign", "both", says=["table sample", "both: 1 fatbin"])
        self.cukiln("list", "--foreign", self.write("empty", "text"), says="no foreign device code")
        self.assertEqual(self.findings("audit", "empty", "--require-sms", "90"), ["no-code"])

    def test_bare_cubins_and_ptx_are_found_whole(self):
        old = (SEEDS / "cubin.cuda12").read_bytes()
        text = (SEEDS / "ptx.one").read_bytes()
        pieces = [CUBIN, old, text, text, (PTX % ("90a", "k")).encode()]
        self.write("f", b"host" + CUBIN + old + b"\0" + text + text + b"\0words" + pieces[-1] + b"\0.version %d.%d\n.target sm_%d\n;\0")
        entries = self.entries("f", "--hashes")
        self.assertEqual([e["sha256"] for e in entries], [hashlib.sha256(piece).hexdigest() for piece in pieces])
        self.assertEqual([entries[1]["min_driver"], entries[4]["target"], entries[4]["min_driver"]], ["12.0", "compute_90a", "12.0"])
        saved = b"\xef\xbb\xbf// mine\r\n" + pieces[-1].replace(b"\n", b"\r\n")
        self.assertEqual([e["size"] for e in self.entries(self.write("k.ptx", saved), "--kernels")], [len(saved)])
        self.assertEqual(self.entries(self.write("k.py", f'SOURCE = """{PTX % (80, "k")}"""')), [])
        self.assertEqual(self.findings("audit", "k.py", "--forbid-ptx"), ["no-code", "ptx"])

    def test_concatenated_entries_are_read_as_the_same_entries_on_their_own(self):
        """nvcc 13.5 made the two files from one source, with and without --concat."""
        def facts(name):
            return sorted((e["target"], e["sha256"], e["header_sha256"], e["size"]) for e in self.entries(SEEDS / name, "--kernels"))

        self.assertEqual(facts("fatbin.concat-named"), facts("fatbin.named"))
        entries = self.entries(self.write("f", CONCAT * 2))
        self.assertEqual([(e["target"], e.get("concatenated", False)) for e in entries[:3]], [("compute_90", False), ("sm_80", True), ("sm_90", True)])
        self.assertEqual(sum(e["stored_size"] for e in entries), 2 * (len(CONCAT) - 16))
        second = CONCAT.index(struct.pack("<HHI", 2, 0x101, 0xBA8))
        for at in second + 4, second + 8, second + 64:  # its offset, its size, and the zstd frame
            self.assertEqual(set(self.findings("audit", self.write("f", CONCAT[:at] + b"\0" + CONCAT[at + 1 :]))), {"undecodable"})

    def test_a_cubin_whose_tables_come_first_is_taken_whole(self):
        moved = with_tables_first(CUBIN)
        [found] = self.entries(self.write("f", b"host" + moved + b"more"), "--hashes")
        self.assertEqual(found["sha256"], hashlib.sha256(moved).hexdigest())
        self.assertEqual(self.findings("audit", self.write("f", moved[:-1])), ["undecodable"])

    def test_kernels_of_ptx_that_the_build_could_not_read(self):
        kernel = '.entry b(.param .future x) .pragma "{"; { // }\n { ret; } /* } */ }'
        text = PTX % (80, "a") + f"// .entry no {{}}\n.extern .entry c();\n.global .u8 d[] = {{1}};\n{kernel}\n.func f() {{ ret; }}"
        [found] = self.entries(self.write("f", text), "--kernels")
        self.assertEqual([kernel["name"] for kernel in found["kernels"]], ["a", "b"])
        self.assertEqual(found["kernels"][1]["size"], len(kernel))
        self.assertEqual(self.findings("audit", self.write("f", text[:-1])), ["undecodable"])

    def test_what_cannot_be_decoded_never_passes(self):
        broken = [LZ4[:-99], LZ4[:100] + bytes(len(LZ4) - 100), STORED[:20] + b"\xff" * 4 + STORED[24:], CUBIN[:-200],
                  fatbin(entry(2, 80, b"no cubin")), fatbin(cubin(21)), fatbin(entry(1, 80, b"\x28\xb5\x2f\xfd junk", 0x8000, unpacked=99)),
                  fatbin(entry(2, 80, b"secret", 0x10000)), fatbin(entry(1, 80, b"no size", 0x8000))]
        for content in broken:
            self.write("f", content)
            self.assertEqual(set(self.findings("audit", "f")), {"undecodable"}, content[:80])
            self.assertEqual(set(self.findings("extract", "f", "-o", "x")), {"undecodable"})
            self.cukiln("list", "--foreign", "f", "--hashes", status=1, says="undecodable")
            self.cukiln("list", "--foreign", "f", "--manifest", status=1, says="cannot be pinned")
        self.assertEqual(self.loads(LZ4[:-99], "80", status=1), "unknown")
        self.assertEqual(self.loads(fatbin(entry(64, 80, b"later"), ptx(80)), "80"), "unknown")
        self.assertEqual(self.findings("audit", "f", "--require-sms", "80"), ["unserved"])
        report = self.json("audit", "--foreign", self.write("f", ZSTD))
        self.assertEqual((report["rehashed"], report["unchecked"], report["notes"][0]["kind"]), (2, 1, "opaque"))
        self.cukiln("audit", "--foreign", "f", says="1 NOT CHECKED")
        self.write("f", fatbin(entry(8, 90, b"ir", 0x10000)))
        self.assertEqual(self.findings("audit", "f", "--forbid-ptx"), ["ptx"])
        hidden = STORED[:20] + bytes(60) + LZ4 + bytes(len(STORED))
        self.assertEqual(len(self.entries(self.write("f", hidden), status=1)), 2)

    def test_sizes_add_up_and_sum_a_templates_instances(self):
        instances = fatbin(ptx(75, "_ZN2ns4fillIfEEvPT_"), ptx(80, "_ZN2ns36_GLOBAL__N__0123abcd_4_k_cu_0123abcd4fillIdEEvPT_"))
        self.write("d/a.so", LZ4 + instances)
        shutil.copy(TABLE, self.dir / "d")
        sizes = self.json("list", "d", "--foreign", "--sizes")
        self.assertEqual(sizes["stored_size"], len(LZ4) + len(instances) - 32 + TABLE.stat().st_size)
        for view in "places", "targets", "kernels":
            for key in "stored_size", "size":
                self.assertEqual(sum(row[key] for row in sizes[view]), sizes[key], view)
        self.assertCountEqual([row["name"] for row in sizes["places"]], ["a.so", "sample.one", "sample.two"])
        [fill] = [row for row in self.json("list", "d/a.so", "--foreign", "--sizes")["kernels"] if row["instances"]]
        self.assertEqual((fill["name"], fill["instances"]), ("ns::fill", 3))
        self.cukiln("list", TABLE, "--sizes", says=["sample.one", "sm_90a", "ns::fill"])

    def test_progress_shows_on_a_terminal_alone(self):
        self.write("big.so", (bytes(1_000_000) + LZ4) * 3)
        self.cukiln("list", "--foreign", "big.so")
        self.assertEqual(self.err, "")
        shown = on_terminal("list", "--foreign", self.dir / "big.so", env=self.env)
        self.assertIn(b"[2/3] MB of big.so", shown)
        self.assertTrue(shown.endswith(b"\r\x1b[K"), shown)


@needs_toolkit
@unittest.skipUnless(cuobjdump.find_cuobjdump(), "it needs cuobjdump, which ci/test fetches if it has micromamba")
class AgainstCuobjdump(Case):
    def test_its_payloads_are_ours_and_we_find_more(self):
        libraries = [path for name in ("libcudadevrt.a", "libcudnn_cnn.so.*") for path in sorted(self.toolkit().glob(f"lib*/{name}"))[:1]]
        for path in [SEEDS / "fatbin.stored", SEEDS / "fatbin.lz4", SEEDS / "fatbin.zstd", *libraries]:
            theirs, _, faults = cuobjdump.compare(CUKILN, path)
            self.assertGreater(theirs, 0, path)
            self.assertEqual(faults, [], path)

        # It looks only in the sections that nvcc uses, and so misses a fatbin that a program keeps as data.
        self.write("k.s", f'.section .nv_fatbin,"a"\n.incbin "{SEEDS}/fatbin.lz4"\n.data\n.incbin "{SEEDS}/fatbin.stored"\n')
        self.sh("cc", "-c", "k.s")
        self.assertEqual(cuobjdump.compare(CUKILN, self.dir / "k.o"), (2, 4, []))

    def test_concatenated_entries_too(self):
        if "release 13.0" in self.sh(cuobjdump.find_cuobjdump(), "--version"):
            self.skipTest("it needs cuobjdump 13.2 or later")
        for name in "fatbin.concat", "fatbin.concat-named":
            theirs, ours, faults = cuobjdump.compare(CUKILN, SEEDS / name)
            self.assertEqual((theirs, faults), (ours, []), name)


main()
