"""list, audit, extract, explain, diff, check and doctor."""

import hashlib
import re
import struct

from support import *

DEMO = BUILD / "bin/demo"
MANIFEST = GENERATED / "demo.manifest.json"
SAMPLE = SOURCE / "tests/format1"
SAMPLE_FILE = SAMPLE / "file/sample.cukiln"
SAMPLE_MANIFEST = SAMPLE / "file/sample.manifest.json"
SAMPLE_DIGEST = "17cac6053a736f4fc5522384802ce52da0cdff707fd49b9a6a9c8becbecdf58d"


def blobs(data):
    while data:
        length = int.from_bytes(data[16:24], "little")
        yield bytearray(data[:length])
        data = data[length:]


def resealed(blob):
    """With every checksum right again, as a forger would leave it."""
    directory = 200 + int.from_bytes(blob[12:16], "little")
    blob[128:160] = hashlib.sha256(blob[200:directory]).digest()
    blob[160:192] = hashlib.sha256(blob[directory:]).digest()
    blob[192:200] = hashlib.sha256(blob[:192]).digest()[:8]
    return bytes(blob)


class Inspect(Case):
    def findings(self, *words, **more):
        return [finding["kind"] for finding in self.json(*words, status=1, **more)["findings"]]

    def check_sample(self, folder):
        """The kinds of check's findings, but for the one on the sample's tier 90a, which 1.0 built."""
        report = self.json("check", folder / "source/cukiln.json", "-o", folder / "generated", status=1, env={"CUDA_HOME": "/nowhere"})
        return {finding["kind"] for finding in report["findings"] if "feature macros" not in finding["message"]}

    def test_every_verb_on_every_kind_of_binary(self):
        main = self.write("main.c", "int main(void) { return 0; }")
        tables = [GENERATED / "demo.c", SAMPLE / "generated/sample.c"]
        for cc in ("gcc", "clang"):
            flags = [cc, "-O2", "-fPIC", "-fdata-sections", LOADER[0]]
            self.sh(*flags, "-c", *tables)
            self.sh("ar", "rcs", "both.a", "demo.o", "sample.o")
            self.sh(*flags, "-r", "-nostdlib", "demo.o", "sample.o", "-o", "both.o")
            self.sh(*flags, "-shared", "-s", *tables, "-o", "both.so")
            self.sh(*flags, "-flto", "-s", "-Wl,--gc-sections", main, *tables, "-o", "both")
            for file in ("both.a", "both.o", "both.so", "both"):
                self.cukiln("audit", file, "--manifest", MANIFEST, "--manifest", SAMPLE_MANIFEST, "--forbid-foreign", says="48 artifacts")
                self.assertEqual([table["name"] for table in self.json("list", file)["tables"]], ["demo", "sample"])
                self.cukiln("extract", file, "-o", f"{cc}{file}")
                self.cukiln("list", file, "--sha256sum")
                self.sh("sha256sum", "-c", self.write("sums", self.out), cwd=f"{cc}{file}", says="sample/one.compute_80.sm_86.cubin: OK")
                self.cukiln("explain", file, says="cubin 90a")
                self.cukiln("diff", file, "both.a", says="the same")
                self.cukiln("doctor", file, env=FAKE, says="passed")
            self.sh(*flags, "-flto", "-c", tables[0])
            self.cukiln("list", "demo.o", status=1, says="-flto")

    def test_format_1_opens_for_ever(self):
        for file in (SAMPLE_FILE, SAMPLE_MANIFEST, SAMPLE / "generated/sample.manifest.json"):
            self.cukiln("list", file, says=[SAMPLE_DIGEST, "ns::fill<int>(int*)", "withheld"])
        self.assertEqual(self.check_sample(SAMPLE), set())
        main = self.write("main.c", """#include "sample.h"
            int main(int argc, char **argv) {
                cukiln_runtime *r; struct CUfunc_st *f;
                int s = argc > 1 ? cukiln_open_file(&sample_table, argv[1], NULL, &r) : cukiln_open(&sample_table, NULL, &r);
                s = s || cukiln_function(r, SAMPLE_ONE_FILL_F32, &f) || cukiln_function_named(r, "one", "ns::fill<int>", &f);
                cukiln_close(r); return s; }""")
        for folder, arguments in ("generated", []), ("file", [SAMPLE_FILE]):
            self.sh("cc", *CFLAGS, main, SAMPLE / folder / "sample.c", f"-I{SAMPLE / folder}", *LOADER)
            for sm, artifact in ("86", "80.sm_86.cubin"), ("89", "80.ptx"), ("90", "90a.sm_90.cubin"):
                self.sh("./a.out", *arguments, env={**FAKE, "FAKE_CUDA_SMS": sm, "CUKILN_LOG": "1"}, says=f"loaded one.compute_{artifact}")

    def test_list_gives_the_manifests_keys(self):
        listed = self.json("list", SAMPLE_FILE)["tables"][0]
        manifest = json.loads(SAMPLE_MANIFEST.read_text())
        self.cukiln("audit", SAMPLE_FILE, "--manifest", self.write("saved.json", self.out))
        for ours, theirs in zip(listed["areas"], manifest["areas"], strict=True):
            for artifact in theirs["artifacts"]:
                artifact.pop("resources", None)
            self.assertEqual(ours, {key: theirs[key] for key in ("name", "digest", "kernels", "artifacts", "withheld")})
        self.cukiln("list", SAMPLE_FILE, "--cyclonedx")
        component = json.loads(self.out)["components"][0]["components"][0]
        self.assertEqual(component["hashes"][0]["content"], manifest["areas"][0]["artifacts"][0]["sha256"])

    @needs_toolkit
    def test_list_shows_variables_bounds_registers_and_spills_under_names_that_the_loader_finds(self):
        self.write("k.cu", """namespace ns { __constant__ float gain[4]; }
            __device__ int total;
            namespace { template <int N> __global__ void __launch_bounds__(1024, 2) heavy(float *p) {
                float v[N];
                _Pragma("unroll") for (int i = 0; i < N; i++) v[i] = ((volatile float *)p)[i] * ns::gain[1];
                _Pragma("unroll") for (int i = 0; i < N; i++) ((volatile float *)p)[i] = v[N - 1 - i]; } }
            void use() { heavy<64><<<1, 1>>>(0); }
            extern "C" __global__ void __cluster_dims__(2, 1, 1) light() { total++; }""")
        self.build("k.cu", "--tiers", "90", "--sms", "90", "--embed", "file")
        listed = self.cukiln("list", "out/kernels.cukiln", says=["at most 1024 threads", "cluster 2x1x1"])
        self.assertRegex(listed, r"\n  ns::gain +90 +16 +constant\n  total +90 +4 +global\n")
        self.assertNotIn("registers", listed)
        self.assertRegex(self.cukiln("list", "out/kernels.manifest.json"), r"heavy<64>\(float\*\) +32 \(\d+ spills\)\n  light +\d+\n")

        names = [line.split("  ")[1] for line in listed[listed.index("  kernel  ") : listed.index("  variable  ")].splitlines()[1:]]
        self.assertEqual(len(names), 2)
        main = self.write("main.c", """#include "kernels.h"
            int main(int argc, char **argv) {
                cukiln_runtime *r; struct CUfunc_st *f;
                int s = cukiln_open_file(&kernels_table, "out/kernels.cukiln", NULL, &r);
                for (int i = 1; i < argc; i++) s = s || cukiln_function_named(r, "k", argv[i], &f);
                cukiln_close(r); return s; }""")
        self.sh("cc", *CFLAGS, main, "out/kernels.c", "-Iout", *LOADER)
        self.sh("./a.out", *names, env={**FAKE, "FAKE_CUDA_SMS": "90"})

    def test_the_tables_and_the_manifests_must_be_one_set(self):
        data = SAMPLE_FILE.read_bytes()
        one, two = blobs(data)
        audit = lambda content, manifest=SAMPLE_MANIFEST: self.findings("audit", self.write("f", content), "--manifest", manifest)
        self.assertEqual(audit(b"\x89CUKILN\n" + bytes(999)), ["no-table", "missing-table"])
        self.assertEqual(audit(b""), ["no-table", "missing-table"])
        self.assertEqual(audit(bytes(one)), ["missing-area", "lost"])
        self.assertEqual(audit(data, MANIFEST), ["missing-table", "unlisted-table"])
        self.cukiln("audit", self.write("f", b"x" + data + b"yz" + data), "--manifest", SAMPLE_MANIFEST)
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
        self.cukiln("audit", SAMPLE_FILE, "--manifest", self.write("m.json", "\ufeff" + SAMPLE_MANIFEST.read_text().replace("\n", "\r\n")))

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

    def test_hostile_names_go_nowhere(self):
        for old, new in (b"one\0", b"../\0"), (b"late\0", b"\x1b[2J\0"), (b"sample\0", b'../"\'e\0'):
            one, two = blobs(SAMPLE_FILE.read_bytes().replace(old, new))
            self.write("deep/f", resealed(one) + resealed(two))
            for words in ["list"], ["audit"], ["explain"], ["extract", "-o", "deep/x"], ["list", "--json"]:
                self.assertNotIn("\x1b", self.cukiln(*words, "deep/f", status=1, says="damaged"))
        self.assertEqual(list(self.files(".")), ["deep/f"])
        self.cukiln("list", self.write("m.json", SAMPLE_MANIFEST.read_text().replace('"one"', '"\\u001b[2J"')), status=1)
        self.assertNotIn("\x1b", self.err)
        os.mkfifo(self.dir / "pipe")
        self.cukiln("list", "pipe", status=1, says="not a regular file")

    def test_a_small_file_that_claims_a_huge_artifact_is_refused_under_a_cap(self):
        one, _ = blobs(SAMPLE_FILE.read_bytes())
        one[200 + 16 + 12 : 200 + 16 + 16] = (1 << 30).to_bytes(4, "little")
        cap = "ulimit -t 5" if CFLAGS else "ulimit -t 5; ulimit -v 100000"  # the sanitizers reserve terabytes
        self.sh("sh", "-c", f'{cap}; exec "$0" audit "$1"', CUKILN, self.write("f", resealed(one)), status=1, says="larger than the limit")

    def test_explain_follows_the_loader(self):
        def loads(*words, **more):
            return [gpu["loads"] for gpu in self.json("explain", SAMPLE_MANIFEST, "--sm", "75,86,89,90,120", *words, **more)["tables"][0]["areas"][0]["gpus"]]

        self.assertEqual(loads(), ["nothing", "cubin", "jit", "cubin", "jit"])
        self.assertEqual(loads("--driver", "12.8"), ["nothing"] * 5)
        self.assertEqual(loads("--tier", "80", "--compatible-cubins"), ["nothing", "cubin", "cubin", "jit", "jit"])
        self.assertEqual(loads(env={"CUKILN_FORCE_PTX_JIT": "sample.one"}), ["nothing", "jit", "jit", "nothing", "jit"])
        self.cukiln("explain", SAMPLE_FILE, "--sm", "90", says=["sm_90 (H100) loads compute_90a.sm_90.cubin", "lower tier than 90a", "withheld"])
        self.cukiln("explain", SAMPLE_FILE, env={"CUKILN_TIER": "12"}, status=1, says="CUKILN_TIER=12")

    def test_check_finds_stale_edited_and_incomplete_tables_with_no_toolkit(self):
        edits = [("source/one.cu", "*p = 1", "*p = 2", "stale"), ("source/cukiln.json", "A=1", "A=2", "stale"),
                 ("source/cukiln.json", '"two":', '"three":', "stale"), ("generated/sample/one.inc", "0x0000", "0x0001", "edited"),
                 ("generated/sample.manifest.json", '"stack": 0', '"stack": 8', "edited"), ("generated/sample.h", None, None, "incomplete"),
                 ("generated/sample.manifest.json", None, None, "incomplete")]
        for name, old, new, kind in edits:
            shutil.copytree(SAMPLE, self.dir, dirs_exist_ok=True)
            path = self.dir / name
            path.write_text(path.read_text().replace(old, new)) if old else path.unlink()
            self.assertEqual(self.check_sample(self.dir), {kind}, name)
        self.write("generated/sample.manifest.json", '{"foreign": []}')
        self.assertEqual(self.check_sample(self.dir), {"edited"})

    def test_doctor(self):
        report = self.json("doctor", SAMPLE_FILE, env={**FAKE, "FAKE_CUDA_SMS": "75,86", "CUKILN_LOG": "0"})
        self.assertEqual([(load["device"], load["kernels"]) for load in report["loads"]], [(0, 1)] * 2 + [(1, 3)] * 3 + [(1, 1)])
        self.assertEqual((report["driver"]["version"], report["layouts_compared"]), ("13.0", True))
        self.cukiln("doctor", SAMPLE_FILE, env={**FAKE, "FAKE_CUDA_WRONG_LAYOUT": "1"}, status=1, says="in the driver")
        self.cukiln("doctor", SAMPLE_FILE, env={**FAKE, "FAKE_CUDA_VERSION": "12080"}, status=1, says="needs a driver of CUDA 13.0")
        self.cukiln("doctor", env={**FAKE, "FAKE_CUDA_STUB": "1"}, status=1, says=["link stub", str(BUILD / "fake")])
        self.cukiln("doctor", env={**FAKE, "FAKE_CUDA_SMS": ""}, status=1, says="sees no GPU")
        self.write("broken/libcuda.so.1", "")
        self.cukiln("doctor", env={"LD_LIBRARY_PATH": str(self.dir / "broken")}, status=1, says=["no NVIDIA driver", "broken/libcuda.so.1"])

    @needs_toolkit
    def test_diff_names_each_change_and_its_cause(self):
        self.write("k.cu", KERNEL % 1 + 'extern "C" __global__ void gone() {}')
        self.write("p.ptx", PTX % (80, "k"))
        self.build("k.cu", "p.ptx", "--tiers", "80", "--sms", "80,86", "--embed", "file", out="old")
        self.write("k.cu", 'extern "C" __global__ void k(int *p, int n) { __shared__ int s[100]; volatile int l[50]; s[n] = n; '
                           'l[n] = 1; __syncthreads(); *p = s[*p] + l[*p]; }\nextern "C" __global__ void born() {}')
        self.build("k.cu", *ONE, "-DX", "--embed", "file", out="new")
        changes = ["lost: kernels.p: the whole area", "lost: kernels.k: kernel gone", "added: kernels.k: kernel born",
                   "(8 bytes at 0) -> (8 bytes at 0, 4 at 8)", "lost: kernels.k: compute_80.sm_86.cubin", "compute_80.ptx: sha256",
                   "kernel k on sm_80: registers", "shared memory 0 -> 400", "stack 0 -> 200"]
        self.cukiln("diff", "old/kernels.cukiln", "new/kernels.cukiln", status=1, says=changes)
        causes = ["the source k.cu changed", 'the setting "define": [] -> ["X"]', 'the toolchain\'s "cukiln": "0.']
        old = self.write("old.json", (self.dir / "old/kernels.manifest.json").read_text().replace('"cukiln": "1.', '"cukiln": "0.'))
        self.cukiln("diff", old, "new/kernels.manifest.json", status=1, says=changes + causes)
        self.cukiln("diff", "new/kernels.cukiln", "new/kernels.manifest.json")

        # Line ends are no cause, and a setting that is gone is one.
        before, now = (json.loads((self.dir / out / "kernels.manifest.json").read_text()) for out in ("old", "new"))
        before["areas"][0].update(inputs={"k.cu": "clean"}, clean_inputs={}, host_header=["t.h"])
        now["areas"][0].update(inputs={"k.cu": "saved"}, clean_inputs={"k.cu": "clean"})
        report = self.json("diff", self.write("1.json", json.dumps(before)), self.write("2.json", json.dumps(now)), status=1)
        causes = [finding["message"].split(":")[0] for finding in report["findings"] if finding["kind"] == "cause"]
        self.assertCountEqual(causes, [f'the setting "{key}"' for key in ("define", "host_header", "requested")])

    @needs_toolkit
    def test_check_rebuild_compares_bytes(self):
        self.write("k.cu", "#include <v.h>\n" + KERNEL % "V")
        self.write("b/v.h", "#define V 1\n")
        words = ["k.cu", *ONE, "-Ia", "-Ib"]
        self.build(*words)
        self.cukiln("check", "-o", "out", *words, "--rebuild", says="same bytes")
        self.cukiln("check", "-o", "out", *words, "--rebuild", "--host-compiler", "g++", says="not the recorded one")
        self.write("a/v.h", "#define V 2\n")
        self.assertIn("rebuild", self.findings("check", "-o", "out", *words, "--rebuild"))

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

    def test_a_thin_archive_is_named_as_the_cause(self):
        self.sh("cc", "-c", LOADER[0], SAMPLE / "generated/sample.c")
        self.sh("ar", "rcsT", "thin.a", "sample.o")
        for words in ["list"], ["audit"], ["explain"], ["extract", "-o", "x"], ["diff", SAMPLE_FILE], ["doctor"]:
            self.cukiln(*words, "thin.a", env=FAKE, status=1, says=["thin archive", "object file"])

    def test_audit_notes_the_tiers_that_release_1_0_built_without_their_macros(self):
        self.cukiln("audit", SAMPLE_FILE, "--manifest", SAMPLE_MANIFEST, says=["note: sample.one: cukiln 1.0", "rebuild", "passed"])
        original = SAMPLE_MANIFEST.read_text()
        edits = [("", "", ["one"]), ('"1.0.0"', '"1.1.0"', []), ('"compiler": "nvcc"', '"compiler": "nvrtc"', []), ("one.cu", "one.PTX", [])]
        for old, new, areas in edits:
            notes = self.json("audit", SAMPLE_FILE, "--manifest", self.write("m.json", original.replace(old, new)))["notes"]
            self.assertEqual([(note["kind"], note["area"]) for note in notes], [("feature-macros", area) for area in areas])

    @needs_toolkit
    def test_listed_parameters_are_where_ptxas_puts_them(self):
        kinds = [".texref t", ".surfref t", ".samplerref t", ".align 16 .texref t", ".texref t[2]", ".surfref t[3]", ".samplerref t[2]",
                 ".u64 .ptr .texref t", ".b8 .align 8 t[3]", ".align 16 .align 4 .b8 t[2]", ".align 0b1000 .b8 t[1]"]
        kinds += [f".b8 t[{size}]" for size in ("0b100", "0B11U", "010", "0x1f", "0X1FU", "12U", "WARP_SZ")]
        text = ".version 8.0\n.target sm_80, texmode_independent\n.address_size 64\n"
        text += "".join(f".entry k{i:02}(.param .u8 a, .param {kind}, .param .u8 z) {{ ret; }}\n" for i, kind in enumerate(kinds))
        kernels = self.build(self.write("k.ptx", text), "--sms", "80", "--ptx", "none", "--embed", "file")["areas"][0]["kernels"]
        self.cukiln("extract", "out/kernels.cukiln", "-o", "x")
        for kernel, kind in zip(kernels, kinds, strict=True):
            self.sh("readelf", "-x", f".nv.info.{kernel['name']}", "x/k.compute_80.sm_80.cubin")
            section = bytes.fromhex("".join(re.findall(r"^  0x\w{8} (.{35})", self.out, re.MULTILINE)))
            # Each parameter has a record of attribute 0x17: its ordinal, its offset, and its size in the top 14 bits.
            records = sorted(struct.unpack("<4xHHI", found) for found in re.findall(rb"\x04\x17\x0c\x00(.{12})", section, re.DOTALL))
            self.assertEqual([(p["offset"], p["size"]) for p in kernel["parameters"]], [(offset, bits >> 18) for _, offset, bits in records], kind)
        self.cukiln("doctor", "out/kernels.cukiln", env={**FAKE, "FAKE_CUDA_SMS": "80"}, says="passed")

    @needs_toolkit
    def test_a_file_of_device_functions_is_told_how_to_be_used(self):
        source = self.write("helpers.cu", "__device__ int twice(int x) { return 2 * x; }")
        self.refused(source, *ONE, says=["no kernel", "only device functions", "#include it", "instantiate"])


main()
