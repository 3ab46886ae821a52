"""The variables that nvcc obeys: a build obeys and records them, and check compares them."""

import json
import shutil

from support import KERNEL, ONE, Case, main, needs_toolkit

WORDS = ["k.cu", *ONE, "--embed", "file", "--compress", "none"]


@needs_toolkit
class NvccEnvironment(Case):
    def table(self):
        return (self.dir / "out/kernels.cukiln").read_bytes()

    def test_every_variable_at_once(self):
        self.write("k.cu", "#include <a.h>\n#include <b.h>\n#include <c.h>\n" + KERNEL % "A + B + C + FIRST + LAST + GONE")
        for folder, name, value in ("path", "a", 1), ("cxx", "b", 20), ("includes", "c", 300):
            self.write(f"{folder}/{name}.h", f"#define {name.upper()} {value}\n#ifndef GONE\n#define GONE 0\n#endif\n")
        self.write("options", "-DLAST=50000 -UGONE")
        env = {"CPATH": "path", "CPLUS_INCLUDE_PATH": str(self.dir / "cxx"), "INCLUDES": f'"-I{self.dir}/includes"', "PTXAS_FLAGS": "-O1",
               "NVCC_PREPEND_FLAGS": " -ccbin=g++ -UFIRST", "NVCC_APPEND_FLAGS": "--options-file options"}
        words = [*WORDS, "-DFIRST=4000", "-DGONE=1", "--keep-env", "NVCC_APPEND_FLAGS"]
        manifest = self.build(*words, env=env, says="with g++")
        self.assertIn(b" 54321;", self.table())
        self.assertEqual(manifest["areas"][0]["jit_options"], "-O1")
        self.assertNotIn(str(self.dir), json.dumps(manifest["toolchain"]))
        self.cukiln("check", "-o", "out", *words, env=env)
        for name in env:
            self.cukiln("check", "-o", "out", *words, env={**env, name: ""}, status=1, says="stale")
        for header in "path/a.h", "cxx/b.h", "includes/c.h":
            self.write(header, "")
            self.cukiln("check", "-o", "out", *words, env=env, status=1, says=f"{header} has changed")

    def test_check_compares_the_flags_in_cudacxx(self):
        self.write("k.cu", KERNEL % "V")
        nvcc = shutil.which("nvcc", path=self.toolkit() / "bin")
        self.build(*WORDS, env={"CUDACXX": f"{nvcc} -DV=4"})
        for flags, status in ("-DV=4", 0), ("-DV=5", 1), ("", 1):
            self.cukiln("check", "-o", "out", *WORDS, env={"CUDACXX": f"{nvcc} {flags}"}, status=status, says="CUDACXX" * status)

    def test_what_cannot_be_obeyed_is_refused_and_nvrtc_has_no_such_variables(self):
        self.write("k.cu", KERNEL % 1)
        env = {"NVCC_APPEND_FLAGS": "-arch=sm_90"}
        self.refused(*WORDS, env=env, says="NVCC_APPEND_FLAGS: the flag -arch=sm_90 is not allowed")
        self.build(*WORDS, "--compiler", "nvrtc", env=env)
        self.refused(*WORDS, "--compiler", "nvrtc", "--host-compiler", "/no/such/cc", says="no host compiler /no/such/cc")


main()
