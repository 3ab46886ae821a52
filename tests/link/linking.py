"""What the tests of `cukiln link` share. Their products run on the fake runtime, and each is held to the plain link of
the same objects. They use the toolkit of CUDACXX, or else that of the nvcc on PATH."""

import functools
import hashlib
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from fake_runtime import build_fake_runtime
from support import BUILD, CFLAGS, CUKILN, Case, needs_toolkit

HERE = Path(__file__).resolve().parent
NVCC = shutil.which(os.environ.get("CUDACXX", "nvcc"))
# The fake runtime hashes only stored entries alike. CUDA 13 would make a template's stub static and hidden.
FLAGS = ["-c", "-w", "-Xcompiler=-fPIC", "-Xfatbin=-compress=false", "-static-global-template-stub=false",
         "-device-entity-has-hidden-visibility=false"]
MODULES = {  # the source's first lines, and nvcc's flags
    "alpha": ("#define WORDS 1", "-gencode=arch=compute_80,code=[sm_80,sm_90,compute_80]"),
    "beta": ("#define WORDS 20000", "-gencode=arch=compute_90,code=sm_90"),  # large enough to be hashed late
    "gamma": ("#define WORDS 2\n__managed__ int counter;", "-arch=sm_90"),
}
# What actions.c may call. A program that exported its kernels too would register them at start-up.
EXPORTS = "{ *_alpha; *_beta; *_gamma; *_delta; *_debug; call_*; other; newer; };\n"


@functools.cache
def toolkit_version():
    return re.search(r"V(\d+)\.(\d+)", subprocess.run([NVCC, "--version"], capture_output=True, text=True, check=True).stdout)


@functools.cache
def fixtures(tools):
    """A folder with the modules' objects, the fake runtime and actions.o. The suites share it, since nvcc is slow."""
    cross = ["-ccbin", f"{tools}g++", "-target-dir=x86_64-linux"] if tools else []  # the headers suit any machine
    sources = b"".join((HERE / name).read_bytes() for name in ("linking.py", "module.cuh", "actions.c", "fake_cudart.c"))
    folder = BUILD / "link-fixtures" / hashlib.sha256(sources + (toolkit_version().string + tools).encode()).hexdigest()[:16]
    if not folder.exists():
        folder.parent.mkdir(exist_ok=True)
        draft = Path(tempfile.mkdtemp(dir=folder.parent))
        for name, (lines, *flags) in MODULES.items():
            (draft / f"{name}.cu").write_text(f'{lines}\n#define NAME {name}\n#include "module.cuh"\n')
            subprocess.run([NVCC, *cross, *FLAGS, *flags, f"-I{HERE}", f"{name}.cu"], cwd=draft, check=True)
        subprocess.run([f"{tools}gcc", "-c", "-fPIC", HERE / "actions.c"], cwd=draft, check=True)
        (draft / "exports").write_text(EXPORTS)
        build_fake_runtime(draft / "runtime", int(toolkit_version()[1]), f"{tools}gcc")
        try:
            draft.rename(folder)
        except OSError:  # another suite was quicker
            shutil.rmtree(draft)
    return folder


@needs_toolkit
class LinkCase(Case):
    # A test for another machine sets these.
    tools = ""  # how the name of each GNU tool starts
    options = ()  # of cukiln link
    emulator = ()
    fake_driver = BUILD / "fake"

    def setUp(self):
        super().setUp()
        self.compiler = [f"{self.tools}g++"]
        shutil.copytree(fixtures(self.tools), self.dir, symlinks=True, dirs_exist_ok=True)
        (self.dir / "tmp").mkdir()
        self.env.update(TMPDIR=str(self.dir / "tmp"), LD_LIBRARY_PATH=f"{self.dir}/runtime:{self.dir}:{self.fake_driver}")

    def line(self, *inputs, output="app", runtime="-lcudart"):
        kind = ["-shared"] if output.endswith(".so") else [*CFLAGS, "-Wl,--dynamic-list=exports", "actions.o"]
        return [*self.compiler, *kind, *inputs, "-Lruntime", runtime, "-ldl", "-pthread", "-o", output]

    def hiding_kernels(self):
        """The linker's option for a library that exports no kernel."""
        self.write("hiding", "{ global: *_alpha; *_beta; *_gamma; local: *; };\n")
        return "-Wl,--version-script=hiding"

    def link(self, *inputs, output="app", runtime="-lcudart", options=(), **more):
        return self.sh(CUKILN, "link", *self.options, *options, "--", *self.line(*inputs, output=output, runtime=runtime), **more)

    def run_app(self, *actions, program="./app", **env):
        """The lines of its standard output."""
        self.sh(*self.emulator, program, *actions, env=env)
        return self.out.splitlines()

    def link_both_ways(self, *inputs, **more):
        self.sh(*self.line(*inputs, output="plain", runtime=more.get("runtime", "-lcudart")))
        return self.link(*inputs, **more)

    def runs_as_plain(self, *actions, **env):
        expected = self.run_app(*actions, program="./plain", **env)
        self.assertTrue(expected)
        self.assertEqual(self.run_app(*actions, **env), expected)
        return expected

    def areas(self, product="app"):
        """Their names, once the product has passed an audit against its manifest."""
        self.cukiln("audit", product, "--manifest", f"{product}.manifest.json", "--forbid-foreign")
        return [area["name"] for table in self.json("list", product)["tables"] for area in table["areas"]]

    def converts(self, *inputs, areas=("alpha", "beta"), **more):
        self.link_both_ways(*inputs, **more)
        self.assertEqual(self.areas(), list(areas))
        self.runs_as_plain(*(f"{verb}_{name}" for name in areas for verb in ("run", "copy")))

    def compile_module(self, name, *flags, source=None):
        """For a test that can afford a call of nvcc of its own."""
        source = source or f"{name}.cu"
        self.write(source, f'#define WORDS 3\n#define NAME {name}\n#include "module.cuh"\n')
        self.sh(NVCC, *FLAGS, *flags, f"-I{HERE}", source, "-o", f"{name}.o")

    def compile_c(self, name, text, *flags):
        self.sh(f"{self.tools}gcc", "-c", "-fPIC", *flags, self.write(f"{name}.c", text).name)
