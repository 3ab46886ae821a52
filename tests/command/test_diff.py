"""diff, for tables and for foreign code."""

import json

from samples import LZ4, SAMPLE_FILE, SAMPLE_MANIFEST, TABLE, TABLE_MANIFEST, blobs, entry, fatbin, ptx, resealed, tarred, with_options
from support import KERNEL, ONE, PTX, Case, main, needs_toolkit


class Diff(Case):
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
        old = self.write("old.json", (self.dir / "old/kernels.manifest.json").read_text().replace('"cukiln": "', '"cukiln": "0.'))
        self.cukiln("diff", old, "new/kernels.manifest.json", status=1, says=changes + causes)
        self.cukiln("diff", "new/kernels.cukiln", "new/kernels.manifest.json")

        # Line ends are no cause, and a setting that is gone is one.
        before, now = (json.loads((self.dir / out / "kernels.manifest.json").read_text()) for out in ("old", "new"))
        before["areas"][0].update(inputs={"k.cu": "clean"}, clean_inputs={}, host_header=["t.h"])
        now["areas"][0].update(inputs={"k.cu": "saved"}, clean_inputs={"k.cu": "clean"})
        report = self.json("diff", self.write("1.json", json.dumps(before)), self.write("2.json", json.dumps(now)), status=1)
        causes = [finding["message"].split(":")[0] for finding in report["findings"] if finding["kind"] == "cause"]
        self.assertCountEqual(causes, [f'the setting "{key}"' for key in ("define", "host_header", "requested")])

    def test_a_damaged_table_is_not_the_same_as_a_sound_one(self):
        one, two = blobs(SAMPLE_FILE.read_bytes())
        one[-100] ^= 1
        for damaged in bytes(one), resealed(one):
            self.cukiln("diff", SAMPLE_FILE, self.write("f", damaged + two), status=1, says="f is damaged")

    def test_diff_gives_targets_kernels_and_size(self):
        old = fatbin(ptx(75, "gone"), ptx(80, "gone")) + fatbin(ptx(75, "kept"), ptx(80, "kept")) + fatbin(ptx(80, "both"))
        new = fatbin(ptx(90, "kept")) + fatbin(ptx(80, "both"), ptx(90, "_Z4bornPf"))
        self.write("1.tar", tarred(("x-1.9/libx-0123abcd.so.1.9", old), ("x-1.9/old.so", LZ4)))
        self.write("2.tar", tarred(("x-1.10/libx-fedc3210.so.1.10", new)))
        name = "x-1.10/libx-fedc3210.so.1.10"
        self.cukiln("diff", "--foreign", "1.tar", "2.tar", status=1, says=[
            f"{name}: 3 fatbins replaced by 2 (the first is number 1)",
            f"lost: {name}: target compute_75", f"added: {name}: target compute_90", f"lost: {name}: kernel gone",
            f"added: {name}: kernel born(float*)", f"lost: {name}: kernel kept for compute_80", "lost: x-1.9/old.so: the whole file"])
        self.assertNotIn("both", self.out)
        self.assertEqual(self.json("diff", "--foreign", "1.tar", "2.tar", status=1)["foreign"], {
            "targets_gained": ["compute_90"], "targets_lost": ["sm_80", "compute_75"],
            "old_size": len(old) + len(LZ4) - 64, "new_size": len(new) - 32})


    def test_a_long_diff_fits_a_screen_unless_it_is_asked_not_to(self):
        def library(body):
            return b"".join(fatbin(entry(1, 80, (PTX % (80, f"k{n}")).replace("ret;", body).encode())) for n in range(90))

        self.write("old", library("ret;"))
        self.write("new", library("trap;"))
        self.cukiln("diff", "--foreign", "old", "new", status=1, says=["more kernels, which --verbose shows", "kernels: 90 changed"])
        self.assertLess(len(self.out.splitlines()), 40)
        self.assertEqual(self.cukiln("diff", "--foreign", "old", "new", "-v", status=1).count("for compute_80"), 90)

    def test_the_toolkit_and_jits_options_of_a_fatbin_are_named(self):
        for name, version, options in ("old", "12.8, V12.8.93", b"-O3"), ("new", "13.0, V13.0.88", b"-O1"):
            text = f"// Cuda compilation tools, release {version}\n" + PTX % (80, "k")
            self.write(f"{name}/k.fatbin", with_options(fatbin(entry(1, 80, text.encode())), options))
            self.build("k.fatbin", "--embed", "file", cwd=name)
        cause = "the toolkit that compiled it: 12.8.93 -> 13.0.88"
        self.cukiln("diff", "--foreign", "old/k.fatbin", "new/k.fatbin", status=1, says=[cause, "kernels: 0 changed"])
        self.cukiln("diff", "old/out/kernels.manifest.json", "new/out/kernels.manifest.json", status=1, says=[cause, 'options "-O3" -> "-O1"'])

    def test_new_launch_bounds_name_their_kernel(self):
        for name, bounds in ("old", ""), ("new", ".maxntid 64, 1, 1"):
            self.write(f"{name}/k.fatbin", fatbin(entry(1, 80, (PTX % (80, "k")).replace("{", bounds + "{").encode())))
            self.build("k.fatbin", "--embed", "file", cwd=name)
        self.cukiln("diff", "old/out/kernels.cukiln", "new/out/kernels.cukiln", status=1, says="kernel k: launch bounds () -> (at most 64 threads)")

    def test_an_old_manifest_says_that_it_cannot_name_kernels(self):
        self.cukiln("diff", TABLE_MANIFEST, TABLE)
        self.cukiln("diff", SAMPLE_MANIFEST, TABLE, status=1, says="no hashes of kernels")
        self.assertIsNone(self.json("diff", SAMPLE_MANIFEST, TABLE, status=1)["kernels"]["changed"])


main()
