"""Folders, archives and compressed files."""

import bz2
import gzip
import io
import lzma
import os
import struct
import tarfile
import zipfile
import zlib

from samples import LZ4, SEEDS, STORED, TABLE, TABLE_MANIFEST, Foreign, entry, fatbin, library, tarred, zipped, zstd
from support import CFLAGS, CUKILN, PTX, main


class Archives(Foreign):
    def test_every_kind_of_archive_gives_the_same_code(self):
        members = [("usr/lib/größe.so", LZ4), ("usr/lib/k.cukiln", TABLE.read_bytes()), ("README", b"{ text")]
        for name, content in members:
            self.write(f"tree/{name}", content)
        (self.dir / "tree/link.so").symlink_to("usr/lib/größe.so")
        (self.dir / "tree/loop").symlink_to(".")
        os.mkfifo(self.dir / "tree/pipe")
        archives = [self.write("a.whl", zipped(*members))]
        archives += [self.write(f"a.tar.{suffix}", tarred(*members, compression=suffix)) for suffix in ("", "gz", "xz", "bz2")]
        self.sh("cmake", "-E", "tar", "cf", "../a.tar.zst", "--zstd", "usr", cwd="tree", env={"LC_ALL": "C.UTF-8"})
        frame = (self.dir / "a.tar.zst").read_bytes()
        archives += ["a.tar.zst", self.write("pzstd.tar.zst", struct.pack("<3I", 0x184D2A50, 4, len(frame)) + frame)]
        expected = self.json("list", "--foreign", "--hashes", "tree")
        self.assertEqual([file["file"] for file in expected["foreign"]], ["usr/lib/größe.so"])
        for archive in archives:
            self.assertEqual(self.json("list", "--foreign", "--hashes", archive, env={"LC_ALL": "C"}), expected, archive)
        for words in ["list"], ["audit", "--manifest", TABLE_MANIFEST], ["explain"], ["extract", "-o", "x"], ["diff", TABLE]:
            self.cukiln(*words, "a.whl")
            self.cukiln(*words, "tree")

        self.write("k.o", LZ4)
        self.sh("ar", "q", "libk.a", "k.o", "k.o")
        self.write("debian-binary", "2.0\n")
        self.write("data.tar.xz", tarred(("./libk.a", (self.dir / "libk.a").read_bytes()), ("k.so.gz", gzip.compress(LZ4)), compression="xz"))
        self.sh("ar", "q", "a.deb", "debian-binary", "data.tar.xz")
        self.assertEqual(self.names("a.deb"), ["data.tar.xz/k.so.gz/k.so", "data.tar.xz/libk.a/k.o", "data.tar.xz/libk.a/k.o~2"])

    def test_static_libraries_of_every_maker_are_opened(self):
        windows = library(("/", b"odd"), ("/", b"symbols"), ("//", b"out\\a.obj\0out/b.obj\0"), ("/0", LZ4), ("/10", LZ4), ("c.obj/", LZ4))
        self.assertEqual(self.names(self.write("k.lib", windows)), ["c.obj", "out/b.obj", "out_a.obj"])
        self.assertEqual(self.names(self.write("k.lib.gz", gzip.compress(windows)))[0], "k.lib/c.obj")
        self.assertEqual(self.names(self.write("bsd.a", library(("#1/8", b"a b.o\0\0\0" + LZ4), ("c.o", LZ4)))), ["a b.o", "c.o"])
        self.write("a folder/with a long name.o", LZ4 + TABLE.read_bytes())
        self.sh("ar", "qP", "gnu.a", "a folder/with a long name.o")
        self.assertEqual(self.names("gnu.a"), ["a folder/with a long name.o"])
        self.cukiln("audit", "--foreign", "gnu.a", says="table sample")
        for broken in windows[:-9], windows + b"more", windows + bytes(60), library(("/0", LZ4)), library(("#1/9", b"short")):
            self.assertEqual(self.findings("audit", self.write("f", broken)), ["unreadable"])

    def test_a_table_must_be_whole_in_each_file(self):
        data = TABLE.read_bytes()
        self.write("d/whole", data)
        self.write("d/copy", data)
        self.cukiln("audit", "d", "--manifest", TABLE_MANIFEST)
        self.write("d/part", data[: int.from_bytes(data[16:24], "little")])
        self.cukiln("audit", "d", status=1, says="in part, only 1 of its 2 areas")

    def test_a_damaged_archive_is_a_finding_and_the_rest_is_read(self):
        whole = zipped(("a.so", LZ4), ("b.so", STORED))
        self.write("d/cut.tgz", tarred(("c.so", STORED), compression="gz")[:-200])
        self.write("d/flipped.zip", whole[:100] + bytes([whole[100] ^ 1]) + whole[101:])
        self.write("d/good.so", LZ4)
        self.write("d/empty.gz", gzip.compress(b""))
        self.assertEqual(self.findings("audit", "d"), ["unreadable"] * 2)
        self.assertEqual(self.names("d", status=1), ["good.so"])
        self.cukiln("list", "d", status=1, says="cut.tgz")

    def test_no_member_is_passed_over_in_silence(self):
        self.assertEqual(self.names(self.write("f", tarred(("a.so", LZ4)) + tarred(("b.so", STORED)))), ["a.so", "b.so"])
        disguised = zipfile.ZipInfo("b.so")
        disguised.external_attr = 0o40755 << 16
        self.assertEqual(self.findings("audit", self.write("f", zipped(("a.so", LZ4), (disguised, STORED)))), ["unreadable"])

    def test_a_compressed_file_is_checked_to_its_last_byte(self):
        tar = tarred(("k.so", STORED))
        stored = gzip.compress(tar, 0)
        damaged = [stored.replace(b"st.global", b"ld.global"), stored[:-4], stored[:-8], stored[:-1] + b"\1", gzip.compress(STORED)[:-1],
                   stored + stored[:-1], lzma.compress(tar)[:-4], bz2.compress(tar)[:-4], zstd(tar)[:-1]]
        for content in damaged:
            self.assertEqual(self.findings("audit", self.write("f", content)), ["unreadable"], content[:4])

    def test_sound_compressed_files_of_every_shape_are_read(self):
        for compress in gzip.compress, lzma.compress, bz2.compress, zstd:
            for content in bytes(1024) + LZ4, tarred(("k.so", LZ4)), bytes(300_000) + LZ4:
                half = len(content) // 2
                for packed in compress(content), compress(content[:half]) + compress(content[half:]) + bytes(512):
                    self.assertEqual(len(self.entries(self.write("f", packed))), 2)
            self.assertEqual(self.entries(self.write("f", compress(b""))), [])
        self.assertEqual(len(self.entries(self.write("f", zstd(LZ4, window_log=31)))), 2)
        self.write("k.so.gz", gzip.compress(LZ4))
        self.sh("tar", "--format=v7", "-cf", "old.tar", "k.so.gz")
        self.assertEqual(self.names("old.tar"), ["k.so.gz/k.so"])

    def test_bytes_outside_the_members_are_scanned(self):
        text = (PTX % (80, "k")).encode()
        whole = zipped(("a", b"plain"))
        commented = whole[:-2] + struct.pack("<H", len(text)) + text
        named = b"\x1f\x8b\x08\x10" + bytes(6) + text + b"\0" + gzip.compress(b"plain")[10:]
        skipped = struct.pack("<2I", 0x184D2A50, len(text)) + text + zstd(b"plain")
        starts = gzip.compress(b"plain"), tarred(("a", b"plain"), compression="gz"), bz2.compress(b"plain"), zstd(b"plain"), whole
        for content in commented, named, skipped, *(start + end for start in starts for end in (text, lzma.compress(text))):
            self.assertEqual(self.findings("audit", self.write("f", content), "--forbid-ptx"), ["ptx"], content[:20])
        self.assertEqual(self.names(self.write("app.pyz", b"#!/usr/bin/python3\n" + STORED + zipped(("k.so", LZ4)))), ["app.pyz", "k.so"])
        self.assertEqual(self.findings("audit", self.write("f", zipped(("a.so", LZ4)) + zipped(("b.so", LZ4)))), ["unreadable"])

    def test_a_tars_long_headers_are_scanned_under_any_compression(self):
        for compression in "", "gz", "xz":
            for before in 0, (256 << 10) - 1536:  # the second puts the header across two pieces of the stream
                for comment, has_ptx in ("x" * 480 + "\n" + PTX % (80, "k"), True), ("plain", False):
                    with tarfile.open(self.dir / "f", f"w:{compression}") as archive:
                        for name, content, headers in ("a", bytes(before), {}), ("b", b"plain", {"comment": comment}):
                            info = tarfile.TarInfo(name)
                            info.size, info.pax_headers = len(content), headers
                            archive.addfile(info, io.BytesIO(content))
                    self.assertEqual("ptx" in self.findings("audit", "f", "--forbid-ptx"), has_ptx)

    def test_a_zlib_stream_is_opened_and_text_like_its_header_is_not(self):
        self.assertEqual(self.names(self.write("k.so.z", zlib.compress(LZ4))), ["k.so"])
        self.assertEqual(self.names(self.write("f", b"x^2 + y^2\n" + LZ4)), ["f"])

    def test_a_library_that_is_cut_short_between_its_fatbins_is_a_finding(self):
        self.write("k.s", f'.data\n.incbin "{SEEDS}/fatbin.lz4"\n.incbin "{SEEDS}/fatbin.stored"\n')
        self.sh("cc", "-c", "k.s")
        section = struct.pack("<8s4I16x", b".nv_fatb", 0, 0, len(LZ4 + STORED), 256)
        windows = (b"MZ".ljust(60, b"\0") + struct.pack("<I4s2H16x", 64, b"PE", 0x8664, 1) + section).ljust(256, b"\0") + LZ4 + STORED
        for whole in (self.dir / "k.o").read_bytes(), windows:
            self.assertEqual(self.findings("audit", self.write("f", whole), "--require-cubins", "80"), ["no-cubin"])
            self.assertEqual(self.findings("audit", self.write("f", whole[: whole.index(STORED)]), "--require-cubins", "80"), ["unreadable"])

    def test_bombs_are_refused_quickly_under_a_cap(self):
        cap = "ulimit -t 10" if CFLAGS else "ulimit -t 5; ulimit -v 200000"  # the sanitizers reserve terabytes

        def refused(content, says):
            self.write("f", content)
            self.sh("sh", "-c", f'{cap}; exec "$0" audit --foreign f', CUKILN, status=1, says=says, env={"TMPDIR": str(self.dir)})
            self.assertEqual(os.listdir(self.dir), ["f"])

        nested = LZ4
        for _ in range(6):
            nested = zipped(("n", nested))
        self.assertEqual(self.names(self.write("f", nested)), ["n/n/n/n/n/n"])
        refused(zipped(("n", nested)), "nested deeper")
        megabyte = gzip.compress(b"x" * (1 << 20))
        refused(gzip.compress(megabyte * 10_000, 1), "unpacks to more than the limit")  # 10 GB, with no size declared
        huge = tarfile.TarInfo("huge")
        huge.size = 1 << 32
        refused(gzip.compress(huge.tobuf()) + megabyte * 100, "unpacks to more than the limit")
        refused(gzip.compress(tarred(("a", b"a"))) + gzip.compress(bytes(1 << 20)) * 300, "unpacks to more than the limit")
        refused(fatbin(*[entry(2, 80, b"\x28\xb5\x2f\xfd", 0x8000, unpacked=1 << 30)] * 100), "unpacks to more than the limit")
        refused(gzip.compress(b"\n.target sm_80" * 600_000, 1), "more pieces of device code than the limit")


main()
