"""--foreign, list --sizes, and folders and archives."""

import gzip
import hashlib
import io
import json
import os
import pty
import shutil
import struct
import subprocess
import tarfile
import unittest
import warnings
import zipfile

import cuobjdump
from support import CFLAGS, CUKILN, PTX, SOURCE, Case, main, needs_toolkit

SEEDS = SOURCE / "tests/fuzz/seeds"  # nvcc made these
STORED = (SEEDS / "fatbin.stored").read_bytes()  # sm_90a and compute_90a
LZ4 = (SEEDS / "fatbin.lz4").read_bytes()  # sm_80 and compute_80
ZSTD = (SEEDS / "fatbin.zstd").read_bytes()  # sm_100f, compute_100f and lto_80
CUBIN = (SEEDS / "cubin.two").read_bytes()
TABLE = SOURCE / "tests/format1/file/sample.cukiln"
TABLE_MANIFEST = SOURCE / "tests/format1/file/sample.manifest.json"
ENDLESS_NAME = "_Z1fI" + "Z1gI" * 20 + "i" + "EvT_T_T_T_E1A" * 20 + "Evv"  # each level repeats the one inside it


def entry(kind, sm, payload, flags=0, version=(8, 0), unpacked=0):
    padded = payload + bytes(-len(payload) % 8)
    compressed = len(payload) if unpacked else 0
    fields = kind, 0x101, 64, len(padded), compressed, 0, version[1], version[0], sm, 0, 0, flags | 0x11, 0, unpacked
    return struct.pack("<HHIQIIHHIIIQQQ", *fields) + padded


def ptx(sm, kernel="k", **more):
    return entry(1, sm, (PTX % (sm, kernel)).encode() + b"\0", **more)


def cubin(sm, flags=0):
    """Its header is all that is right, which is enough to be chosen."""
    return entry(2, sm, CUBIN, flags, (1, 8))


def fatbin(*entries):
    body = b"".join(entries)
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(body)) + body


def zipped(*members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of a name that is used twice
        for name, content in members:
            archive.writestr(name, content)
    return data.getvalue()


def tarred(*members, compression=""):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode=f"w:{compression}") as archive:
        for name, content in members:
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return data.getvalue()


def library(*members):
    """Each name is as a member's header has it."""
    return b"!<arch>\n" + b"".join(f"{name:48}{len(data):<10}`\n".encode() + data + b"\n" * (len(data) % 2) for name, data in members)


class Foreign(Case):
    def entries(self, path, *options, **more):
        files = self.json("list", "--foreign", path, *options, **more)["foreign"]
        return [entry for file in files for module in file["modules"] for entry in module["entries"]]

    def names(self, path, **more):
        return [file["file"] for file in self.json("list", "--foreign", path, **more)["foreign"]]

    def findings(self, *words, **more):
        return [finding["kind"] for finding in self.json(*words, "--foreign", status=1, **more)["findings"]]

    def loads(self, content, sm, *options, **more):
        [answer] = self.json("explain", "--foreign", self.write("f", content), "--sm", sm, *options, **more)["foreign"][0]["modules"]
        return answer["entry"] or answer["loads"]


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
        for words in ["list"], ["audit"], ["explain"], ["extract", "-o", "x"], ["diff", TABLE]:
            self.cukiln(*words, "f", status=1, says=["holds no cukiln table", "--foreign"])
        self.write("both", TABLE.read_bytes() + LZ4)
        self.assertEqual(self.cukiln("list", "both"), self.cukiln("list", TABLE))
        self.cukiln("audit", "both", says=["note: a fatbin at offset", "--foreign"])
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
        self.assertNotIn("ptx:", self.cukiln("audit", "f", "--forbid-ptx", status=1, says="no-table"))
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

    def test_a_name_that_demangles_to_terabytes_stays_mangled(self):
        def doubled(digits, zeros=""):
            return "_Z1f1AIiiE" + "".join(f"S_IS{zeros}{digit}_S{zeros}{digit}_E" for digit in digits)

        digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
        by_packs = "_Z1fIJ" + "i" * 100 + "EEv" + "DpFvT_" * 8 + "E" * 8
        bombs = [doubled(digits), doubled(digits, "000"), ENDLESS_NAME, by_packs]
        variable = PTX % (80, "k") + f".global .u32 {bombs[0]};"
        doubtful = "_Z1f1A" + "".join(f"PS{digit}_" for digit in ["", *digits])  # as many references, and harmless
        self.write("f", fatbin(*(ptx(80, name) for name in [*bombs, doubtful]), entry(1, 80, variable.encode())))
        self.sh("sh", "-c", 'ulimit -t 5; exec "$0" list --foreign --kernels f', CUKILN, says=[*bombs, "f(A, A*, A**,"])

    @needs_toolkit
    def test_such_a_name_does_not_stall_a_build(self):
        self.write("k.ptx", PTX % (80, "k") + f".global .u32 {ENDLESS_NAME};")
        self.sh("sh", "-c", 'ulimit -t 5; exec "$0" build k.ptx --tiers 80 --sms none -o out', CUKILN)
        self.cukiln("list", "out/kernels.manifest.json", says=ENDLESS_NAME)

    def test_progress_shows_on_a_terminal_alone(self):
        self.write("big.so", (bytes(1_000_000) + LZ4) * 3)
        self.cukiln("list", "--foreign", "big.so")
        self.assertEqual(self.err, "")
        ours, theirs = pty.openpty()
        subprocess.run([CUKILN, "list", "--foreign", self.dir / "big.so"], stdout=subprocess.DEVNULL, stderr=theirs,
                       env={**self.env, "TERM": "xterm", "NO_COLOR": ""}, check=True)
        os.write(theirs, b"$")
        shown = b""
        while not shown.endswith(b"$"):
            shown += os.read(ours, 4096)
        os.close(ours)
        os.close(theirs)
        self.assertIn(b"[2/3] MB of big.so", shown)
        self.assertTrue(shown.endswith(b"\r\x1b[K$"), shown)


class Gates(Foreign):
    def test_the_drivers_rule(self):
        """tests/gpu/fatbin_cases.py shows these on a GPU, but for the SMs that the GPU is not."""
        specific, family = 0x100000, 0x200000
        cases = [
            (86, [ptx(86), cubin(80)], 2), (89, [cubin(86), cubin(80), cubin(90)], 1), (90, [cubin(89), ptx(75), ptx(80), ptx(100)], 3),
            (90, [cubin(90), cubin(90, specific)], 2), (90, [cubin(90), cubin(90)], 1), (90, [ptx(90), ptx(90)], 2),
            (90, [ptx(80), ptx(80)], 1), (90, [ptx(90, flags=specific), ptx(90, flags=specific)], 1),
            (100, [cubin(90, specific), ptx(90, flags=specific)], "nothing"), (103, [cubin(100, specific), cubin(100, family)], 2),
            (120, [ptx(100, flags=family)], "nothing"), (87, [cubin(86)], "nothing"), (90, [entry(8, 90, b"ir", 0x10000)], "nothing"),
        ]
        for sm, entries, expected in cases:
            self.assertEqual(self.loads(fatbin(*entries), sm), expected, (sm, expected))
        self.assertEqual(self.loads(fatbin(ptx(75), ptx(80, version=(8, 8))), "90", "--driver", "12.8"), "nothing")
        for jit in "PTX_JIT", "JIT":
            self.assertEqual(self.loads(fatbin(cubin(80), ptx(80)), "80", env={f"CUDA_FORCE_{jit}": "1"}), 2)
            self.assertEqual(self.loads(fatbin(ptx(80)), "80", env={f"CUDA_DISABLE_{jit}": "1"}), "nothing")
        self.assertEqual(self.loads(fatbin(cubin(80), ptx(80)), "80", env={"CUKILN_FORCE_PTX_JIT": "1"}), 1)
        self.assertIn("tables alone", self.err)

    def test_the_matrix_and_the_gates_agree(self):
        self.write("d/a.so", LZ4 + STORED)
        self.write("d/b.so", LZ4)
        totals = self.json("explain", "--foreign", "d", "--sm", "75,86,90")["foreign_totals"]
        self.assertEqual([(gpu["cubin"], gpu["jit"], gpu["nothing"]) for gpu in totals], [(0, 0, 3), (2, 0, 1), (1, 2, 0)])
        self.cukiln("explain", "--foreign", "d", says=["3 fatbins in 2 files", "1/0/1"])
        self.cukiln("explain", "--foreign", "d", "--sm", "90", says=["a.so on sm_90 (H100)", "JIT of compute_80", "the cubin sm_90a"])
        self.cukiln("audit", "--foreign", "d", "--require-sms", "90", says="6 artifacts rehashed")
        self.assertEqual(self.findings("audit", "d", "--require-sms", "90", "--driver", "12.8"), ["unserved"] * 3)
        self.assertEqual(self.findings("audit", "d", "--require-cubins", "90"), ["no-cubin"] * 2)
        self.cukiln("audit", "--foreign", "d", "--require-cubins", "86", status=1, says="a.so: sm_86 (RTX 30) gets nothing from fatbin 2")
        for exemption in "a.*", "*_90a", "sm_90a,compute_90a":
            self.cukiln("audit", "--foreign", "d", "--require-cubins", "86", "--allow-unserved", exemption)
            self.assertEqual(self.err, "")
        self.assertEqual(self.findings("audit", "d", "--require-cubins", "90", "--allow-unserved", "*"), ["no-cubin"] * 2)
        self.cukiln("audit", "--foreign", "d", "--allow-unserved", "c.so", says="warning")
        self.assertEqual(self.findings("audit", "d", "--forbid-ptx"), ["ptx"] * 3)

    def test_a_gate_goes_by_the_code_where_the_header_promises_more(self):
        for header, own, served, unserved in (75, "90", "90", "80"), (90, "90a", "90", "120"):
            self.write("f", fatbin(entry(1, header, (PTX % (own, "k")).encode())))
            self.cukiln("audit", "--foreign", "f", "--require-sms", served)
            self.cukiln("audit", "--foreign", "f", "--require-sms", unserved, status=1, says=f"holds code for {own},")

    def test_a_manifest_pins_foreign_code_and_tables(self):
        members = {"p/a.so": LZ4 + ZSTD, "p/b.so": STORED + TABLE.read_bytes()}
        self.cukiln("list", "--foreign", "--manifest", self.write("p.whl", zipped(*members.items())))
        self.write("m.json", "\ufeff" + self.out.replace("\n", "\r\n"))

        def audit(changes):
            self.write("q.tar", tarred(*{**members, **changes}.items()))
            return self.findings("audit", "q.tar", "--manifest", "m.json")

        self.write("d/p/a.so", b"moved" + ZSTD + LZ4)
        self.write("d/p/b.so", members["p/b.so"])
        self.cukiln("audit", "--foreign", "d", "--manifest", "m.json", says="against 1 manifest")
        self.cukiln("diff", "--foreign", "m.json", "d", says="is the same")
        self.assertEqual(self.json("explain", "--foreign", "m.json"), self.json("explain", "--foreign", "p.whl"))
        self.assertEqual(audit({"p/b.so": STORED.replace(b"st.global", b"ld.global") + TABLE.read_bytes()}), ["mismatch"])
        self.assertEqual(audit({"p/a.so": LZ4 + LZ4 + ZSTD}), ["mismatch"])
        self.assertEqual(audit({"p/a.so": LZ4}), ["mismatch"] + ["lost"] * 3)
        self.assertEqual(audit({"p/a.so": b"", "p/c.so": LZ4}), ["missing-foreign", "unlisted-foreign"])
        self.assertEqual(audit({"p/b.so": STORED}), ["missing-table"])
        lto = ZSTD.index(b"-ftz") + 200
        self.assertEqual(audit({"p/a.so": LZ4 + ZSTD[:lto] + bytes([ZSTD[lto] ^ 1]) + ZSTD[lto + 1 :]}), ["mismatch"])
        self.cukiln("audit", "d", "--manifest", "m.json", status=1, says="only --foreign checks")
        self.assertEqual(self.findings("audit", "d/p/b.so", "--manifest", TABLE_MANIFEST), ["unlisted-foreign"])
        self.cukiln("list", "--foreign", "--json", "d")
        self.cukiln("audit", "--foreign", "d", "--manifest", self.write("bare.json", self.out), status=1, says="has no hashes")

    def test_diff_gives_targets_kernels_and_size(self):
        old = fatbin(ptx(75, "gone"), ptx(80, "gone")) + fatbin(ptx(75, "kept"), ptx(80, "kept")) + fatbin(ptx(80, "both"))
        new = fatbin(ptx(90, "kept")) + fatbin(ptx(80, "both"), ptx(90, "_Z4bornPf"))
        self.write("1.tar", tarred(("x-1.9/libx-0123abcd.so.1.9", old), ("x-1.9/old.so", LZ4)))
        self.write("2.tar", tarred(("x-1.10/libx-fedc3210.so.1.10", new)))
        name = "x-1.10/libx-fedc3210.so.1.10"
        self.cukiln("diff", "--foreign", "1.tar", "2.tar", status=1, says=[
            f"{name}: 3 fatbins replaced by 2 (the first is number 1, which has the kernel kept)",
            f"lost: {name}: target compute_75", f"added: {name}: target compute_90", f"lost: {name}: kernel gone",
            f"added: {name}: kernel born(float*)", f"lost: {name}: kernel kept for compute_80", "lost: x-1.9/old.so: the whole file"])
        self.assertNotIn("both", self.out)
        self.assertEqual(self.json("diff", "--foreign", "1.tar", "2.tar", status=1)["foreign"], {
            "targets_gained": ["compute_90"], "targets_lost": ["sm_80", "compute_75"],
            "old_size": len(old) + len(LZ4) - 64, "new_size": len(new) - 32})

    @needs_toolkit
    def test_a_device_link_is_made_again_from_its_inputs(self):
        nvcc = self.toolkit() / "bin/nvcc"
        self.write("k.cu", "__global__ void k() {}")
        self.sh(nvcc, "-rdc=true", "-arch=sm_80", "-shared", "-Xcompiler=-fPIC", "-cudart=static", "k.cu", "-o", "k.so")
        self.cukiln("list", "--foreign", "k.so", says=["linked", "input of a link"])
        self.assertEqual([self.loads((self.dir / "k.so").read_bytes(), sm) for sm in (75, 80, 90)], ["nothing", 1, "jit"])
        self.sh("objcopy", "--rename-section", "__nv_relfatbin=other", "k.so")
        self.cukiln("audit", "--foreign", "k.so", "--require-sms", "90", status=1, says="no inputs")

        # Without -rdc, nvcc still links a fatbin that has no PTX, and no kernels either.
        self.sh(nvcc, "-arch=sm_80", self.write("app.cu", "__global__ void k() {}\nint main() {}"), "-o", "app")
        self.cukiln("list", "--foreign", "app", says="empty")
        self.assertEqual(self.loads((self.dir / "app").read_bytes(), 90), 2)
        empty, kernel = self.json("list", "--foreign", "app")["foreign"][0]["modules"]
        self.write("f", (self.dir / "app").read_bytes()[empty["offset"] : kernel["offset"]])
        self.assertEqual(self.findings("audit", "f", "--require-cubins", "120"), ["no-code"])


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
        refused(fatbin(*[entry(2, 80, b"\x28\xb5\x2f\xfd", 0x8000, unpacked=1 << 30)] * 100), "unpacks to more than the limit")
        refused(gzip.compress(b"\n.target sm_80" * 600_000, 1), "more pieces of device code than the limit")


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


main()
