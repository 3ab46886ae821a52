"""The Rust example, built with Debian's crates against an installed cukiln, and run on the fake driver."""

import re
import shutil

from support import BUILD, FAKE, SOURCE, Case, main, needs_toolkit

DEBIANS_CRATES = """[source.crates-io]
replace-with = "debian"
[source.debian]
directory = "/usr/share/cargo/registry"
"""


class Rust(Case):
    def digest(self):
        self.sh("app/target/debug/app", env={**FAKE, "CUKILN_LOG": "1"}, says="loaded vector.compute_90.sm_90.cubin")
        self.assertEqual(self.out, "[1.0, 2.0, 3.0, 4.0]\n")  # the fake copies, and runs no kernel
        return re.search(r"digest (\w+)", self.err)[1]

    def cargo(self):
        return self.sh("cargo", "build", "--offline", cwd="app", env={"RUSTFLAGS": "-Dwarnings"})

    @needs_toolkit
    def test_it_builds_runs_and_follows_a_header(self):
        prefix = self.dir / "prefix"
        self.sh("cmake", "--install", BUILD, "--prefix", prefix)
        self.env["PKG_CONFIG_PATH"] = "../prefix/lib/pkgconfig"
        shutil.copytree(SOURCE / "examples/rust", self.dir / "app", ignore=shutil.ignore_patterns("target", "Cargo.lock"))
        self.write("app/.cargo/config.toml", DEBIANS_CRATES)

        self.assertIn("Compiling app", self.cargo())
        first = self.digest()
        self.assertNotIn("Compiling app", self.cargo())
        self.write("app/kernels/factor.h", "#define FACTOR 3\n")
        self.assertIn("Compiling app", self.cargo())
        self.assertNotEqual(self.digest(), first)

        self.assertNotIn("libcukiln", self.sh("readelf", "-d", "app/target/debug/app", says="NEEDED"))
        self.cukiln("audit", "app/target/debug/app", "--manifest", next(self.dir.glob("app/target/**/kernels.manifest.json")))


main()
