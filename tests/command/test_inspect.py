"""list, check, and what all the verbs that look into a file have in common."""

import json
import os
import re
import shutil
import struct

from samples import MANIFEST, SAMPLE, SAMPLE_DIGEST, SAMPLE_FILE, SAMPLE_MANIFEST, Inspect, blobs, resealed
from support import CFLAGS, FAKE, GENERATED, KERNEL, LOADER, ONE, main, needs_toolkit


class Verbs(Inspect):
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
                self.cukiln("audit", file, "--manifest", MANIFEST, "--manifest", self.sound_manifest(), "--forbid-foreign", says="64 artifacts")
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

    def test_a_thin_archive_is_named_as_the_cause(self):
        self.sh("cc", "-c", LOADER[0], SAMPLE / "generated/sample.c")
        self.sh("ar", "rcsT", "thin.a", "sample.o")
        for words in ["list"], ["audit"], ["explain"], ["extract", "-o", "x"], ["diff", SAMPLE_FILE], ["doctor"]:
            self.cukiln(*words, "thin.a", env=FAKE, status=1, says=["thin archive", "object file"])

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
