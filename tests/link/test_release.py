"""A product of cukiln link is released as any table is, with one manifest for its table and for the fatbins that stay."""

import json
import shutil

from linking import FLAGS, HERE, NVCC, LinkCase
from samples import LZ4, zipped
from support import CUKILN, FAKE, main


class Release(LinkCase):
    def setUp(self):
        super().setUp()
        self.sh("objcopy", "--globalize-symbol=fatbinData", "beta.o", "stays.o")
        self.link("alpha.o", "stays.o", output="libone.so")

    def test_the_manifests_hold_stripped_and_renamed_copies_in_a_wheel(self):
        self.link("gamma.o", "stays.o", output="libtwo.so")
        self.sh("strip", "libone.so", "libtwo.so")
        one, two = ((self.dir / f"lib{name}.so").read_bytes() for name in ("one", "two"))
        members = {"p.libs/libone-0123abcd.so.1.2": one, "p/copy.so": one, "p/libtwo.so": two}
        audit = ["audit", "p.whl", "--manifest", "libone.so.manifest.json", "--manifest", "libtwo.so.manifest.json"]
        self.write("p.whl", zipped(*members.items()))
        self.cukiln(*audit, "--require-cubins", "90")
        for name, kind in ("p/libtwo.so", "mismatch"), ("p/copy.so", "unlisted-foreign"), ("p/new.so", "unlisted-foreign"):
            self.write("p.whl", zipped(*{**members, name: members.get(name, b"") + LZ4}.items()))
            self.assertEqual(self.json(*audit, status=1)["findings"][0]["kind"], kind)

    def test_each_verb_sees_the_table_and_the_gates_see_what_stays(self):
        self.cukiln("explain", "libone.so", "--sm", "80", says=["libone.alpha on sm_80 (A100) loads compute_80.sm_80.cubin", "built for sm_90"])
        self.cukiln("audit", "libone.so", "--require-sms", "80", status=1, says="--allow-unserved 'sm_90'")
        self.cukiln("audit", "libone.so", "--require-sms", "75", status=1, says="(it was built for compute_80 sm_80 sm_90)")
        self.cukiln("doctor", "libone.so", env=FAKE, says="passed")
        self.cukiln("extract", "libone.so", "-o", "x")
        self.cukiln("list", "libone.so.manifest.json", "--sha256sum")
        self.sh("sha256sum", "-c", self.write("sums", self.out), cwd="x", says="alpha.compute_80.sm_80.cubin: OK")
        self.cukiln("list", "libone.so", "--cyclonedx")
        self.assertTrue(all(c["version"] for c in json.loads(self.out)["components"][1:]))

    def test_diff_finds_the_plain_links_code_the_same(self):
        self.sh(*self.line("alpha.o", "stays.o", output="plain.so"))
        for words in ["plain.so", "libone.so"], ["libone.so.manifest.json", "plain.so", "--foreign"]:
            self.cukiln("diff", *words, says=["1 fatbin moved into or out of a table, unchanged", "is the same"])
        self.sh(*self.line("alpha.o", "gamma.o", "stays.o", output="plain.so"))
        self.assertEqual(self.json("diff", "plain.so", "libone.so", status=1)["kernels"]["moved"], 0)

    def test_nvccs_empty_fatbin_is_no_difference(self):
        self.sh(CUKILN, "link", "--name", "libone", "--", NVCC, "-shared", "alpha.o", "stays.o", "-o", "by-nvcc.so")
        self.assertIn('"empty"', (self.dir / "by-nvcc.so.manifest.json").read_text())
        self.assertEqual(self.cukiln("diff", "by-nvcc.so", "libone.so"), "the device code is the same\n")

    def test_diff_names_the_edited_kernel_and_not_the_static_one_beside_it(self):
        (self.dir / "old").mkdir()
        self.sh(*self.line("alpha.o", output="old/plain.so"))
        for name in "libone.so", "libone.so.manifest.json":
            shutil.copy(self.dir / name, self.dir / "old")
        source = (self.dir / "alpha.cu").read_text()
        self.write("module.cuh", (HERE / "module.cuh").read_text().replace("N * NAMED", "N + NAMED"))
        self.sh(NVCC, *FLAGS, "-arch=sm_90", self.write("new/alpha.cu", source), "-I.")
        self.link("alpha.o", "stays.o", output="libone.so")
        for name in "libone.so", "libone.so.manifest.json":
            findings = self.json("diff", f"old/{name}", name, status=1)["findings"]
            self.assertEqual([(f["kind"], f["kernel"], f["targets"]) for f in findings if "instances" in f], [("changed", "instance", ["sm_90"])])
        self.link("alpha.o", output="libone.so")
        self.cukiln("diff", "old/plain.so", "libone.so", status=1, says=["changed: libone.alpha: kernel instance<2>(int*) for sm_90", "0 lost, 0 added, 1 moved"])


main()
