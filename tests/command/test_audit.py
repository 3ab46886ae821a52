"""audit: damage, manifests and requirements."""

import hashlib
import json
import lzma
import os
import re
import struct

from samples import CUBIN, DEMO, LZ4, MANIFEST, SAMPLE_FILE, SAMPLE_MANIFEST, STORED, TABLE, TABLE_MANIFEST, ZSTD, Foreign, Inspect, blobs, entry, fatbin, ptx, resealed, tarred, zipped
from support import CFLAGS, CUKILN, GENERATED, KERNEL, LOADER, ONE, PTX, main, needs_toolkit


class Tables(Inspect):
    def test_the_tables_and_the_manifests_must_be_one_set(self):
        data = SAMPLE_FILE.read_bytes()
        one, two = blobs(data)
        sound = self.sound_manifest()

        def audit(content, manifest=sound):
            return self.findings("audit", self.write("f", content), "--manifest", manifest)

        self.assertEqual(audit(b"\x89CUKILN\n" + bytes(999)), ["no-table", "missing-table"])
        self.assertEqual(audit(b""), ["no-table", "missing-table"])
        self.assertEqual(audit(bytes(one)), ["missing-area", "lost"])
        self.assertEqual(audit(data, MANIFEST), ["missing-table", "unlisted-table"])
        self.cukiln("audit", self.write("f", b"x" + data + b"yz" + data), "--manifest", sound)
        self.assertEqual(audit(data + data[:100] + b"!" + data[101:]), ["damaged"])

        two[200 + 16 + 8] ^= 1  # another minimum driver, in a table that is sound in itself
        digest = hashlib.sha256(one[128:160] + resealed(two)[128:160]).digest()
        one[96:128] = two[96:128] = digest
        forged = resealed(one) + resealed(two)
        self.cukiln("audit", self.write("f", forged), says="no manifest")
        self.assertEqual(audit(forged), ["mismatch", "changed"])
        self.assertIn("duplicate-table", audit(data + forged))
        edited = SAMPLE_MANIFEST.read_text().replace('"size": 6888', '"size": 6889')
        self.assertEqual(audit(data, self.write("m.json", edited))[0], "manifest")
        self.cukiln("audit", SAMPLE_FILE, "--manifest", self.write("m.json", "\ufeff" + sound.read_text().replace("\n", "\r\n")))

    def test_all_findings_are_gathered(self):
        one, two = blobs(SAMPLE_FILE.read_bytes())
        one[-100] ^= 1
        two[-100] ^= 1
        self.assertEqual(self.findings("audit", self.write("f", resealed(one) + resealed(two))), ["damaged", "damaged"])
        self.assertEqual(self.findings("extract", "f", "-o", "x"), ["not-extracted"] * 2)
        self.assertEqual(len(self.files("x")), 4)

    def test_coverage_gates(self):
        only = ["--allow-unserved", "hopper"]
        self.cukiln("audit", DEMO, "--require-sms", "87,121", "--require-cubins", "7.5,90", *only)
        self.assertEqual(self.findings("audit", DEMO, "--require-sms", "80"), ["unserved"])
        self.assertEqual(self.findings("audit", DEMO, "--require-cubins", "87", *only), ["no-cubin"] * 4)
        self.assertEqual(self.findings("audit", SAMPLE_FILE, "--require-sms", "90", "--driver", "12.8"), ["unserved"] * 2)
        self.assertEqual(self.findings("audit", SAMPLE_FILE, "--forbid-ptx"), ["ptx"] * 2)

    def test_a_small_file_that_claims_a_huge_artifact_is_refused_under_a_cap(self):
        one, _ = blobs(SAMPLE_FILE.read_bytes())
        one[200 + 16 + 12 : 200 + 16 + 16] = (1 << 30).to_bytes(4, "little")
        cap = "ulimit -t 5" if CFLAGS else "ulimit -t 5; ulimit -v 100000"  # the sanitizers reserve terabytes
        self.sh("sh", "-c", f'{cap}; exec "$0" audit "$1"', CUKILN, self.write("f", resealed(one)), status=1, says="larger than the limit")

    @needs_toolkit
    def test_fatbins_beside_the_table_are_reported(self):
        nvcc = self.toolkit() / "bin/nvcc"
        self.write("k.cu", KERNEL % 1)
        self.sh(nvcc, "-c", "-arch=sm_80", "k.cu")
        self.sh("cc", "-r", "-nostdlib", "k.o", GENERATED / "demo.c", LOADER[0], "-o", "both.o")
        self.cukiln("audit", "both.o", "--manifest", MANIFEST, says="note: a fatbin at offset")
        self.assertEqual(self.findings("audit", "both.o", "--forbid-foreign"), ["foreign"])
        self.assertEqual(self.findings("audit", "k.o", "--forbid-ptx"), ["no-table", "ptx"])
        self.assertEqual(self.findings("audit", self.write("f", PTX % (80, "k")), "--forbid-foreign"), ["no-table", "foreign"])

    def test_ptx_text_is_found_however_it_is_spaced(self):
        plain = PTX % (80, "k")
        texts = [plain.replace("\n", "\n    "), plain.replace("\n", " "), plain.replace("\n", "\r\n"), plain.replace("sm_", "compute_"),
                 json.dumps(plain.replace(" ", "\t"))]
        texts += [plain.replace(".target ", ".target" + space) for space in ("\t", "   ", "\n", "/* a */", " // a\n")]
        for text in texts:
            self.assertEqual(self.findings("audit", self.write("f", text), "--forbid-ptx"), ["no-table", "ptx"], text)
        prose = "needs PTX .version 8.0\0wgmma needs .target sm_90a\0\n.target = 3\0"
        self.assertEqual(self.findings("audit", self.write("f", prose), "--forbid-ptx", "--forbid-foreign"), ["no-table"])

    @needs_toolkit
    def test_ptx_is_found_inside_foreign_cubins_and_fatbins(self):
        tools = self.toolkit() / "bin"
        self.sh(tools / "nvcc", "-ptx", "-arch=compute_80", "-lineinfo", self.write("k.cu", KERNEL % 1))

        def findings(content):
            return self.findings("audit", self.write("f", content), "--forbid-ptx")[1:]

        def fatbin(image, *flags):
            self.sh(tools / "fatbinary", "--create=out.fatbin", f"--image3=sm=80,{image}", *flags)
            return (self.dir / "out.fatbin").read_bytes()

        for words, expected in (["-lineinfo", "k.ptx"], ["ptx"]), ([self.write("p.ptx", PTX % (80, "k"))], []):
            self.sh(tools / "ptxas", "-arch=sm_80", *words, "-o", "k.cubin")
            cubin = (self.dir / "k.cubin").read_bytes()
            self.assertEqual(findings(b"before" + cubin + b"after"), expected)
            stored = fatbin("kind=elf,file=k.cubin", "--compress=false")
            self.assertEqual(findings(stored), expected)
            for mode in "speed", "size":  # LZ4 and zstd
                packed = fatbin("kind=elf,file=k.cubin", "--compress-all", f"--compress-mode={mode}")
                self.assertLess(len(packed), len(stored))
                self.assertEqual(findings(packed), expected, mode)
                self.assertNotIn("cannot be seen into", self.out)
                for unreadable in packed[:-99], packed[:100] + bytes(len(packed) - 100), packed[:16] + b"\x08" + packed[17:]:
                    self.assertEqual(findings(unreadable)[:1], ["ptx"])
                    self.assertIn("cannot be seen into", self.out)
        self.assertEqual(findings(stored * 1001 + fatbin("kind=ptx,file=k.ptx")), ["ptx"])
        self.assertIn("first 1000 of 1002", self.out)

    def test_a_tier_that_release_1_0_built_without_its_macros_fails(self):
        self.cukiln("audit", SAMPLE_FILE, "--manifest", SAMPLE_MANIFEST, status=1, says=["feature-macros: sample.one: cukiln 1.0", "rebuild", "1 finding"])
        for old, new in ('"1.0.0"', '"1.1.0"'), ('"compiler": "nvcc"', '"compiler": "nvrtc"'), ("one.cu", "one.PTX"):
            self.cukiln("audit", SAMPLE_FILE, "--manifest", self.write("m.json", SAMPLE_MANIFEST.read_text().replace(old, new)))


class Requirements(Inspect):
    """Each holds for all the device code in the file, with no --foreign."""

    def audit(self, content, *options):
        return self.findings("audit", self.write("f", TABLE.read_bytes() + content), *options)

    def test_a_fatbin_beside_a_table_must_serve_the_gpus_too(self):
        self.cukiln("audit", self.write("f", TABLE.read_bytes() + STORED), "--manifest", TABLE_MANIFEST, "--require-sms", "90")
        self.assertEqual(self.audit(LZ4, "--require-cubins", "90"), self.audit(b"", "--require-cubins", "90") + ["no-cubin"])
        self.assertEqual(self.audit(STORED, "--require-sms", "120"), ["unserved"])
        self.assertEqual(self.audit(fatbin(ptx(80, version=(9, 4))), "--require-sms", "90", "--driver", "13.0"), ["unserved"])
        self.assertEqual(self.audit(LZ4[:-99], "--require-sms", "90"), ["undecodable", "unserved"])
        self.assertEqual(self.audit(fatbin(entry(8, 90, b"ir", 0x10000)), "--forbid-ptx").count("ptx"), self.audit(b"", "--forbid-ptx").count("ptx") + 1)

    def test_what_cannot_be_seen_into_meets_no_requirement(self):
        self.write("d/table", TABLE.read_bytes())
        self.sh("cc", "-c", "-flto", self.write("slim.c", "int data = 1;"))
        self.sh("ar", "q", "slim.a", "slim.o")
        self.sh("ar", "qT", "thin.a", "slim.o")
        files = [(self.dir / name).read_bytes() for name in ("slim.o", "slim.a", "thin.a")]
        files += [lzma.compress(b"text", lzma.FORMAT_ALONE, preset=preset) for preset in (0, 1, 6)]
        files += [b"\xed\x43\x4e\x7f LTO IR", b"\x7fTileIR\0 bytecode"]
        for content in *files, b"BC\xc0\xde bitcode", b"\xed\xab\xee\xdb rpm", b"7z\xbc\xaf\x27\x1c", b"\x04\x22\x4d\x18 lz4":
            self.write("d/other", content)
            self.cukiln("audit", "d", "--foreign", says="note: other")
            self.assertEqual(self.findings("audit", "d", "--forbid-foreign"), ["unreadable"])
            self.assertEqual(self.findings("audit", "d", "--require-sms", "90"), ["unreadable"])
            self.cukiln("audit", "d", "--require-sms", "90", "--allow-unserved", "other*")

    def test_a_link_out_of_the_folder_passes_no_gate(self):
        self.write("d/table", TABLE.read_bytes())
        for name, target in ("inside", "table"), ("dangling", "../absent"), ("null", os.devnull):
            (self.dir / "d" / name).symlink_to(target)
        self.cukiln("audit", "d", "--forbid-foreign")
        self.write("outside/k.so", LZ4)
        for target in "../outside", "../outside/k.so":
            (self.dir / "d/link").symlink_to(target)
            for options in ["--forbid-foreign"], ["--require-sms", "90"], ["--manifest", TABLE_MANIFEST]:
                self.assertEqual(self.findings("audit", "d", *options), ["unreadable"])
            self.assertEqual(self.findings("diff", "--foreign", "d", TABLE), ["unreadable"])
            self.cukiln("list", "--foreign", "--manifest", "d", status=1, says="cannot be pinned")
            self.cukiln("list", "d", says="warning: link is a link")
            (self.dir / "d/link").unlink()

    def test_ptx_is_found_in_every_part_of_a_fatbin(self):
        text = b"\0" + (PTX % (80, "k")).encode()
        plain = entry(2, 75, CUBIN, version=(1, 8))
        in_header = plain[:4] + struct.pack("<I", 64 + 128) + plain[8:64] + text.ljust(128, b"\0") + plain[64:]
        self.cukiln("audit", "--foreign", self.write("f", fatbin(plain)), "--forbid-ptx")
        for content in CUBIN + text, fatbin(in_header), fatbin(entry(2, 75, CUBIN + text)), fatbin(entry(2, 75, CUBIN + LZ4)):
            self.assertEqual(self.findings("audit", "--foreign", self.write("f", content), "--forbid-ptx"), ["ptx"])

    @needs_toolkit
    def test_ptx_is_found_in_the_data_of_a_packed_cubin(self):
        data = ", ".join(map(str, (PTX % (80, "k")).encode()))
        self.write("k.ptx", PTX % (80, "k") + f".visible .global .u8 text[] = {{{data}}};")
        self.build("k.ptx", *ONE, "--ptx", "none", "--embed", "file")
        self.assertEqual(self.findings("audit", "out/kernels.cukiln", "--forbid-ptx"), ["ptx"])
        self.cukiln("extract", "out/kernels.cukiln", "-o", ".")
        self.sh(self.toolkit() / "bin/fatbinary", "--create=f", "--image3=sm=80,kind=elf,file=k.compute_80.sm_80.cubin", "--compress-all", "--compress-mode=size")
        self.assertEqual(self.findings("audit", "--foreign", "f", "--forbid-ptx"), ["ptx"])


class Exemptions(Foreign):
    def passes(self, modules, sms, exemptions):
        """Each module is given as the targets of its PTX."""
        self.write("d/lib.so", b"".join(fatbin(*(ptx(int(sm.rstrip("a")), flags=0x100000 * sm.endswith("a")) for sm in module.split())) for module in modules))
        process = self.start(CUKILN, "audit", "--foreign", "d", "--require-sms", sms, "--allow-unserved", exemptions)
        self.out, self.err = process.communicate()
        self.assertIn(process.returncode, (0, 1), self.err)
        return process.returncode == 0

    def test_the_targets_of_specialized_modules_do_not_exempt_a_general_one(self):
        self.assertTrue(self.passes(["75", "90a", "90a 100a"], "80", "*_90a,*_100a"))
        self.assertFalse(self.passes(["75", "86", "90a", "86 90a"], "80", "*_86,*_90a"))
        self.assertTrue(self.passes(["75", "86", "90a", "86 90a"], "80", "*_86+*_90a"))

    def test_a_file_with_nothing_for_a_gpu_is_exempt_only_by_name_or_if_it_is_for_one_gpu(self):
        self.write("d/other.so", fatbin(ptx(75)))
        self.assertTrue(self.passes(["90a", "100a"], "90,100", "*_90a,*_100a"))
        self.assertFalse(self.passes(["90a", "100a"], "120", "*_90a,*_100a"))
        self.assertTrue(self.passes(["90a", "100a"], "120", "lib.so"))
        self.assertTrue(self.passes(["90a", "90a"], "120", "*_90a"))

    def test_no_exemption_passes_a_gpu_that_gets_nothing_at_all(self):
        self.assertFalse(self.passes(["90a"], "120", "*"))
        self.assertIn("sm_120 (RTX 50) gets nothing at all", self.out)
        self.cukiln("audit", TABLE, "--require-sms", "70", "--allow-unserved", "one,two", status=1, says="nothing at all")

    def test_a_failed_gate_gives_the_targets_and_an_exemption_that_passes_it(self):
        self.write("d/other.so", fatbin(ptx(75)))
        self.write("d/odd name, [1].so", fatbin(ptx(90)) + fatbin(ptx(100)))
        self.assertFalse(self.passes(["75", "90a", "86 90a"], "80", "other.so"))
        self.assertIn("fatbin 3, built for compute_86 compute_90a", self.out)
        advice = re.search("--allow-unserved '(.*)'", self.out)[1]
        self.assertEqual(advice, "compute_86+compute_90a,compute_90a,odd?name???1].so")
        self.cukiln("audit", "--foreign", "d", "--require-sms", "80", "--allow-unserved", advice)
        self.assertEqual(self.json("audit", "--foreign", "d", "--require-sms", "80", status=1)["allow_unserved"], advice.split(","))
        self.cukiln("audit", "--foreign", "d", "--require-sms", "70", status=1, says="No --allow-unserved can pass sm_70")
        self.write("app", TABLE.read_bytes() + fatbin(ptx(70)))
        self.cukiln("audit", "app", "--require-sms", "70", status=1, says="--allow-unserved 'one,two'")

    def test_the_verdict_on_many_files_fits_a_screen(self):
        self.write("w.whl", zipped(*((f"k{n}.so", fatbin(ptx(90 if n % 3 else 75))) for n in range(300))))
        for words, status, says in (
            (["explain"], 0, "200 fatbins  compute_90"),
            (["explain", "--sm", "80"], 0, "100 fatbins in 100 files"),
            (["audit", "--require-sms", "80"], 1, "from 200 fatbins in 200 files, built for compute_90"),
            (["audit", "--forbid-ptx"], 1, "more, which --verbose shows"),
        ):
            self.assertLess(len(self.cukiln(*words, "--foreign", "w.whl", status=status, says=says).splitlines()), 30)
            self.assertGreater(len(self.cukiln(*words, "--foreign", "w.whl", "--verbose", status=status).splitlines()), 200)

    def test_thor_is_served_under_its_old_number(self):
        for target in "101a", "101f":
            self.cukiln("audit", "--foreign", self.write("k.ptx", (PTX % (target, "k")).replace("8.0", "8.8")), "--require-sms", "110")


class ForeignCode(Foreign):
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
        self.cukiln("audit", "d", "--manifest", "m.json")
        self.cukiln("audit", "q.tar", "--manifest", "m.json", status=1, says="mismatch")
        self.assertEqual(self.findings("audit", "d/p/b.so", "--manifest", TABLE_MANIFEST), ["unlisted-foreign"])
        self.cukiln("list", "--foreign", "--json", "d")
        self.cukiln("audit", "--foreign", "d", "--manifest", self.write("bare.json", self.out), status=1, says="has no hashes")


main()
