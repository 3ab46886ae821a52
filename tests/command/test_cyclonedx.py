"""list --cyclonedx. ci/readers runs this with CycloneDX's own validator installed."""

import hashlib
import importlib.util
import json
import re
import unittest

from samples import CUBIN, DEMO, LZ4, TABLE, TABLE_MANIFEST, ZSTD, zipped
from support import Case, main


class Bill(Case):
    def bill(self, path, *options):
        self.cukiln("list", "--cyclonedx", path, *options)
        bill = json.loads(self.out)
        references = [component["bom-ref"] for component in bill["components"]]
        self.assertEqual(len(references), len(set(references)))
        for dependency in bill["dependencies"]:
            self.assertLessEqual({dependency["ref"], *dependency["dependsOn"]}, set(references))
        return bill

    def versions(self, bill, scope):
        return {c["name"]: c.get("version") for c in bill["components"] if c.get("scope") == scope}

    def test_a_stripped_program_gives_its_hash_its_loader_and_its_toolkit(self):
        self.sh("strip", DEMO, "-o", "app")
        bill = self.bill("app")
        self.assertEqual(bill["metadata"]["component"]["hashes"][0]["content"], hashlib.sha256((self.dir / "app").read_bytes()).hexdigest())
        expected = {"cukiln": self.cukiln("--version").split()[1]}
        for name, package in ("OpenSSL", "libcrypto"), ("zstd", "libzstd"):
            expected[name] = self.sh("pkg-config", "--modversion", package).strip()
        self.assertEqual(self.versions(bill, "required"), expected)
        licenses = {c["name"]: c["licenses"] for c in bill["components"] if "licenses" in c}
        self.assertEqual(licenses["cukiln"], [{"license": {"id": "Apache-2.0"}}])
        self.assertIn("BSD-3-Clause", licenses["zstd"][0]["expression"])
        self.cukiln("extract", "app", "-o", "x")
        said = re.search(r", V([\d.]+)", next((self.dir / "x").glob("*.ptx")).read_text())[1]
        self.assertEqual(list(self.versions(bill, "excluded").values()), [said])

    def test_a_manifest_gives_its_compilers_and_what_a_product_will_need(self):
        bill = self.bill(TABLE_MANIFEST)
        toolchain = json.loads(TABLE_MANIFEST.read_text())["toolchain"]
        self.assertEqual(self.versions(bill, "excluded"), {name: version for name, version in toolchain.items() if name != "zstd"})
        self.assertEqual(self.versions(bill, "required"), dict.fromkeys(["cukiln", "OpenSSL", "zstd", "liblzma"]))
        fast = self.write("m.json", {**json.loads(TABLE_MANIFEST.read_text()), "compress": "fast"})
        self.assertNotIn("liblzma", self.versions(self.bill(fast), "required"))

    def test_a_wheel_gives_each_files_hash_and_no_loader(self):
        bill = self.bill(self.write("w.whl", zipped(("a.so", LZ4), ("b.cubin", CUBIN))), "--foreign")
        self.assertEqual([c["hashes"][0]["content"] for c in bill["components"][:2]], [hashlib.sha256(data).hexdigest() for data in (LZ4, CUBIN)])
        self.assertEqual(self.versions(bill, "required"), {})
        self.assertTrue(self.versions(bill, "excluded"))

    @unittest.skipUnless(importlib.util.find_spec("cyclonedx"), "it needs cyclonedx-python-lib, which ci/readers installs")
    def test_the_schema(self):
        from cyclonedx.schema import SchemaVersion
        from cyclonedx.validation.json import JsonStrictValidator

        validator = JsonStrictValidator(SchemaVersion.V1_6)
        self.write("d/a", TABLE.read_bytes() + ZSTD + b"cukiln-part: liblzma 5.4.1\0cukiln-part: OpenSSL 1.1.1k\0")
        for path in DEMO, TABLE_MANIFEST, "d":
            self.assertIsNone(validator.validate_str(json.dumps(self.bill(path, "--foreign"))), path)
        self.assertIsNotNone(validator.validate_str(json.dumps({**self.bill(DEMO), "unknown": 1})))


main()
