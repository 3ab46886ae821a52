"""What must not ship: the build machine's paths, and PTX that is withheld."""

import re
import shutil

from support import KERNEL, ONE, PTX, Case, main, needs_toolkit

PLAIN = ["--embed", "file", "--compress", "none"]
CHECK = "#pragma once\n#include <assert.h>\n__device__ __noinline__ void %s(int n) { assert(n > %d); }\n"


@needs_toolkit
class Paths(Case):
    def build_in(self, home, compiler, flags):
        """A project whose source, headers and forced header lie outside its root."""
        home = self.dir / home
        for number, name in enumerate(["deps/lib/found", "system/bundled", "forced/forced", "far/beside"]):
            self.write(home / f"{name}.h", CHECK % (name.rpartition("/")[2], number))
        self.write(home / "named/named.h", CHECK % ("named", 9) if compiler == "nvcc" else "__device__ int named(int n) { return n * n; }\n")
        self.write(home / "far/k.cu", f'#include <lib/found.h>\n#include <found.h>\n#include <bundled.h>\n#include "beside.h"\n#include "{home}/named/named.h"\n'
                   + "#include <vector_functions.h>\n"
                   + KERNEL % "make_int2(p[1], 2).x; found(*p); bundled(*p); forced(*p); beside(*p); named(*p); assert(*p)")
        flags = [*flags, "-isystem", f"{home}/system", "-include", f"{home}/forced/forced.h"]
        project = {"compiler": compiler, "include": [f"{home}/deps", f"{home}/deps/lib"], "flags": flags, "areas": {"k": f"{home}/far/k.cu"}}
        self.write(home / "app/cukiln.json", project)
        return self.build(*ONE, *PLAIN, cwd=home / "app")

    def test_no_absolute_path_ships_and_another_home_gives_the_same_bytes(self):
        for compiler, flags in ("nvcc", ["-G"]), ("nvrtc", ["-lineinfo"]):
            with self.subTest(compiler):
                digest = self.build_in("alice", compiler, flags)["digest"]
                table = (self.dir / "alice/app/out/kernels.cukiln").read_bytes()
                self.assertIn(b"found.h", table)
                self.assertEqual(re.findall(rb'[\0"](/(?!proc/self/)\w+/[\w ./-]+)', table), [])
                self.assertNotIn(b"alice", table)
                self.assertEqual(self.build_in("homes/bob é", compiler, flags)["digest"], digest)
                self.cukiln("check", "-o", "out", *ONE, *PLAIN, "--against-compiler", cwd="alice/app")

    def test_messages_name_the_real_file(self):
        header = self.write("deps/bad.h", "\n__device__ int bad() { return oops; }\n")
        self.write("app/k.cu", "#include <bad.h>\n" + KERNEL % 1)
        for compiler in "nvcc", "nvrtc":
            self.refused("k.cu", *ONE, "--compiler", compiler, "-I", header.parent, cwd="app", says=f"{header}(2): error")

    def test_nvrtc_refuses_the_one_path_that_it_cannot_hide(self):
        header = self.write("deps/named.h", CHECK % ("named", 1))
        self.write("app/k.cu", f'#include "{header}"\n' + KERNEL % "1; named(p[1])")
        self.refused("k.cu", *ONE, "--compiler", "nvrtc", cwd="app", says="would ship the path")


@needs_toolkit
class WithheldPtx(Case):
    def test_its_text_is_in_no_cubin(self):
        self.write("p.ptx", (PTX % (80, "k")).replace("{ ret; }", '{ .reg .b32 %secret;\n.loc 1 1 1\nld.param.u32 %secret, [a];\nret; }\n.file 1 "k.cu"'))
        self.build("p.ptx", "--sms", "80,120", *PLAIN, "--", "-lineinfo")
        self.cukiln("extract", "out/kernels.cukiln", "-o", "x")
        cubin = shutil.copy(self.dir / "x/p.compute_80.sm_80.cubin", self.dir / "ready.cubin")
        self.assertIn(b"ld.param", cubin.read_bytes())
        for words in ["p.ptx", "--sms", "80,120", "--", "-lineinfo"], ["ready.cubin"]:
            self.build("--ptx", "none", *PLAIN, *words)
            self.assertNotIn(b"ld.param", (self.dir / "out/kernels.cukiln").read_bytes())
            self.cukiln("audit", "out/kernels.cukiln", "--forbid-ptx")
        self.build("ready.cubin", *PLAIN)
        self.cukiln("audit", "out/kernels.cukiln", "--forbid-ptx", status=1, says="holds its PTX text")


main()
