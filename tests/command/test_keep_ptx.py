"""--keep-ptx, and forced JIT from CUKILN_PTX_DIR."""

import hashlib

from support import CFLAGS, FAKE, LOADER, PTX, Case, main, needs_toolkit

FORCED = {**FAKE, "CUKILN_FORCE_PTX_JIT": "1", "CUKILN_LOG": "1"}
KEPT = {**FORCED, "CUKILN_PTX_DIR": "kept ptx"}
NO_PTX = ["--archs", "9.0"]
PROGRAM = """#include "kernels.h"
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>
int main(void)
{
    cukiln_runtime *gpu = NULL;
    struct CUfunc_st *function;
    const int failed = cukiln_open(&kernels_table, NULL, &gpu) || chdir("/") || cukiln_function_named(gpu, "p", "k", &function);
    const char *(*options)(void) = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "fake_last_options");
    if (failed)
        printf("%s\\n", cukiln_error_message());
    else
        printf("options: %s\\n", options());
    cukiln_close(gpu);
    return failed;
}
"""


@needs_toolkit
class KeepPtx(Case):
    def setUp(self):
        super().setUp()
        self.write("p.ptx", PTX % (90, "k"))

    def keep(self, *words, **more):
        return self.build("p.ptx", "--keep-ptx", "kept ptx", *words, **more)

    def link(self):
        self.sh("cc", "-Iout", self.write("main.c", PROGRAM), *self.dir.glob("out/*.c"), *CFLAGS, *LOADER, "-o", "app")

    def test_forced_jit_takes_only_the_recorded_ptx_and_its_options(self):
        manifest = self.keep(*NO_PTX, "--", "-fmad=false")
        self.assertEqual(self.build("p.ptx", *NO_PTX, "--", "-fmad=false", out="plain")["digest"], manifest["digest"])
        (kept,) = (self.dir / "kept ptx").iterdir()
        text = kept.read_bytes()
        self.assertEqual(hashlib.sha256(text).hexdigest(), manifest["areas"][0]["withheld"][0]["sha256"])
        self.link()
        self.sh("./app", env=FORCED, status=1, says=["was withheld", "set CUKILN_PTX_DIR"])
        self.sh("./app", env=KEPT, says=["loaded p.compute_90.ptx", "options: --fmad false"])
        self.cukiln("explain", "app", "--sm", "90", env=KEPT, says="JIT of the PTX in CUKILN_PTX_DIR")
        self.sh("./app", env={**KEPT, "CUKILN_FORCE_PTX_JIT": "0"}, says="loaded p.compute_90.sm_90.cubin")
        self.sh("./app", env={**KEPT, "CUKILN_FORCE_PTX_JIT": "0", "FAKE_CUDA_SMS": "100"}, status=1, says="was withheld")
        self.sh("./app", env={**KEPT, "CUKILN_PTX_DIR": "out"}, status=1, says=[f"out/{kept.name}", "--keep-ptx"])
        for edited in text.replace(b"ret; ", b"exit;"), text + b"\n", text[:-1], b"":
            kept.write_bytes(edited)
            self.assertNotIn("loaded", self.sh("./app", env=KEPT, status=1, says=[kept.name, "was edited"]))

    def test_a_build_with_nothing_to_do_still_fills_the_folder(self):
        self.build("p.ptx", *NO_PTX)
        self.keep(*NO_PTX)
        first = self.files("kept ptx")
        (kept,) = (self.dir / "kept ptx").iterdir()
        for spoil in kept.unlink, lambda: kept.write_text("edited"):
            spoil()
            self.keep(*NO_PTX)
            self.assertEqual(self.files("kept ptx"), first)
        self.write("p.ptx", PTX % (90, "later"))
        self.keep(*NO_PTX)
        self.assertLess(first.items(), self.files("kept ptx").items())

    def test_only_withheld_ptx_is_kept(self):
        self.keep("--archs", "9.0+PTX")
        self.assertEqual(self.files("kept ptx"), {})
        self.refused("p.ptx", "--keep-ptx", "p.ptx", says="--keep-ptx")

    def test_the_ptx_of_a_fatbin(self):
        self.sh(self.toolkit() / "bin/nvcc", "-fatbin", "-gencode=arch=compute_90,code=[sm_90,compute_90]", "p.ptx", "-o", "p.fatbin")
        self.build("p.fatbin", "--ptx", "none", "--keep-ptx", "kept ptx")
        self.link()
        self.sh("./app", env=FORCED, status=1, says="no PTX")
        self.sh("./app", env=KEPT, says="loaded p.compute_90.ptx")


main()
