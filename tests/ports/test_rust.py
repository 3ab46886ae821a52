"""The crate, its example and the generated Rust, built against an installed cukiln and run on the fake driver."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from support import BUILD, FAKE, SOURCE, Case, main, needs_toolkit

CRATES = ["rust", "examples/rust", "tests/ports/rust"]

# One call a line, each of which must not compile.
WRONG_TYPES = [
    "k::nn_saxpy(gpu, one, 2, &*floats, std::ptr::null_mut(), 1)",
    "k::nn_saxpy(gpu, one, 2.0, ints, &mut *floats, 1)",
    "k::nn_saxpy(gpu, one, 2.0, &*floats, &*floats, 1)",
    "k::nn_saxpy(gpu, one, &*floats, 2.0, std::ptr::null_mut(), 1)",
    "k::nn_saxpy(gpu, one, 2.0, &[1.0], &mut *floats, 1)",
    "k::fill(gpu, one, 1, 1, false, &mut *floats, 1.0)",
]
WRONG_SIZES = [
    "k::match_(gpu, one, 1_u32, 0, true, std::ptr::null::<u16>(), std::ptr::null_mut())",
    "k::match_(gpu, one, [1, 2], 0, true, &*floats, std::ptr::null_mut())",
]
CALLER = """#![allow(unused)]
mod kernels { cukiln::include_table!("cases"); }
use kernels::k;
fn main() { println!("{:p}", calls as *const ()); }
unsafe fn calls(gpu: &cukiln::Runtime, one: &cukiln::Launch, floats: &mut cukiln::Buffer<f32>, ints: &cukiln::Buffer<i32>) {
"""


class Rust(Case):
    @classmethod
    def setUpClass(cls):
        """The tests share one copy of the crates, one install and one target folder."""
        cls.root = Path(tempfile.mkdtemp(prefix="cukiln rust ")).resolve()
        cls.addClassCleanup(shutil.rmtree, cls.root)
        subprocess.run(["cmake", "--install", BUILD, "--prefix", cls.root / "prefix"], check=True, capture_output=True)
        for crate in CRATES:
            shutil.copytree(SOURCE / crate, cls.root / crate, ignore=shutil.ignore_patterns("target", "Cargo.lock"))
        shutil.copy(SOURCE / "rustfmt.toml", cls.root)

    def setUp(self):
        super().setUp()
        self.env.pop("PKG_CONFIG_PATH", None)
        self.env.update(PATH=f"{self.root}/prefix/bin:{self.env['PATH']}", CARGO_TARGET_DIR=str(self.root / "target"),
                        CARGO_NET_OFFLINE="true", CUKILN_CACHE_DIR=str(self.root / "cache"), RUSTFLAGS="-Dwarnings")

    def cargo(self, crate, *words, **more):
        return self.sh("cargo", *words, cwd=self.root / crate, **more)

    def digest(self):
        self.sh(self.root / "target/debug/app", env={**FAKE, "CUKILN_LOG": "1"}, says="loaded vector.compute_90.sm_90.cubin")
        self.assertEqual(self.out, "[1.0, 2.0, 3.0, 4.0]\n")  # the fake copies, and runs no kernel
        return re.search(r"digest (\w+)", self.err)[1]

    @needs_toolkit
    def test_the_example_runs_passes_an_audit_and_follows_its_inputs(self):
        app = self.root / "target/debug/app"
        self.cargo("examples/rust", "build")
        digests = {self.digest()}
        self.assertNotIn("Compiling", self.cargo("examples/rust", "build"))
        self.assertNotRegex(self.sh("readelf", "-d", app, says="NEEDED"), "cukiln|crypto|zstd|lzma")
        self.assertNotIn("lzma_raw", self.sh("nm", app, says="cukiln_launch"))
        self.cukiln("audit", app, "--manifest", f"{app}.kernels.manifest.json")

        header = self.root / "examples/rust/kernels/factor.h"
        self.addCleanup(header.write_text, header.read_text())
        header.write_text("#error no factor\n")
        self.cargo("examples/rust", "build", status=101, says=["cukiln build failed", "no factor"])
        header.write_text("#ifndef FACTOR\n#warning a guess\n#define FACTOR 3\n#endif\n")
        for env, says in [({}, "a guess"), ({"NVCC_APPEND_FLAGS": "-DFACTOR=4"}, "Compiling app")]:
            self.cargo("examples/rust", "build", env=env, says=says)
            digests.add(self.digest())
        self.assertEqual(len(digests), 3)

    @needs_toolkit
    def test_the_handles_and_the_typed_functions(self):
        self.cargo("tests/ports/rust", "run", "--bin", "cases", env=FAKE)

    @needs_toolkit
    def test_wrong_calls_do_not_compile(self):
        folder = self.root / "tests/ports/rust/src/bin"
        self.addCleanup(shutil.rmtree, folder)
        self.write(folder / "types.rs", CALLER + ";\n".join(WRONG_TYPES) + ";\n}\n")
        log = self.cargo("tests/ports/rust", "build", "--bin", "types", "--message-format=short", status=101)
        lines = {int(line) - CALLER.count("\n") - 1 for line in re.findall(r"types\.rs:(\d+):\d+: error", log)}
        self.assertEqual(lines, set(range(len(WRONG_TYPES))), log)
        self.write(folder / "sizes.rs", CALLER + ";\n".join(WRONG_SIZES) + ";\n}\n")
        self.cargo("tests/ports/rust", "build", "--bin", "sizes", status=101,
                   says=["a type of another size", "HasSize::<u32, 8>", "HasSize::<f32, 2>"])

    def test_the_declarations_are_the_headers(self):
        self.cargo("rust", "test", says="the_declarations_are_the_headers ... ok")

    def test_it_is_packaged_and_is_a_git_dependency_with_no_loader_installed(self):
        self.env.update(PKG_CONFIG="false", CARGO_TARGET_DIR=str(self.dir / "target"), CARGO_HOME=str(self.dir / "home"))
        self.cargo("rust", "package")
        shutil.copytree(self.root / "rust", self.dir / "checkout/rust")
        for words in ["init"], ["add", "."], ["-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "test"]:
            self.sh("git", *words, cwd="checkout")
        shutil.copytree(self.root / "examples/rust", self.dir / "app", ignore=shutil.ignore_patterns("Cargo.lock"))
        manifest = (self.dir / "app/Cargo.toml").read_text()
        self.write("app/Cargo.toml", manifest.replace('path = "../../rust"', f'git = "{(self.dir / "checkout").as_uri()}"'))
        self.sh("cargo", "build", cwd="app", env={"CARGO_NET_OFFLINE": "false"}, status=101,
                says="COMPILE: pkg-config finds no cukiln 2")

    @needs_toolkit
    def test_rustfmt_and_clippy_pass(self):
        for crate in CRATES:
            self.cargo(crate, "fmt", "--check")
            self.cargo(crate, "clippy", "--all-targets")


main()
