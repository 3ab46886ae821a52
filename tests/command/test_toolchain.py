"""Toolkits as they are really installed, and flags as nvcc reads them."""

import os
import platform
import re
import resource
import shutil
import stat
import unittest

from support import CUKILN, FAKE, KERNEL, ONE, PTX, Case, main, needs_toolkit

NO_VARIABLES = {"CUDACXX": "", "CUDA_HOME": "", "CUDA_PATH": ""}


class Compiles(Case):
    def setUp(self):
        super().setUp()
        self.write("k.cu", "#ifndef V\n#define V 111\n#endif\n" + KERNEL % "V")

    def value(self, *words, **more):
        """The number that the kernel stores."""
        self.manifest = self.build("k.cu", *ONE, "--embed", "file", "--compress", "none", *words, **more)
        return int(re.search(rb"mov\.[ub]32\s+%r\d+, (\d+);", (self.dir / "out/kernels.cukiln").read_bytes())[1])


@needs_toolkit
class Layouts(Compiles):
    def setUp(self):
        super().setUp()
        self.nvcc = self.toolkit() / "bin/nvcc"
        self.said = dict(re.findall(r"^#\$ (\w+)=(.*)", self.sh(self.nvcc, "--dryrun", "-ptx", "k.cu"), re.M))

    def debian(self, edit=""):
        """nvcc is a script, and the real one lies apart from ptxas. Its cicc edits the PTX, as another release would."""
        home = self.dir / "usr/lib/cuda"
        self.script("usr/bin/nvcc", f'exec "{home}/bin/nvcc" "$@"')
        self.script(home / "bin/cicc", f'"{self.said["CICC_PATH"]}/cicc" "$@" || exit\nfor last; do :; done; sed -i \'{edit}\' "$last"')
        if not (home / "bin/nvcc").exists():
            shutil.copy(self.nvcc, home / "bin")
            (self.dir / "usr/bin/ptxas").symlink_to(self.nvcc.parent / "ptxas")
        self.write(home / "bin/nvcc.profile", f"CICC_PATH = {home}/bin\nNVVMIR_LIBRARY_DIR = {self.said['NVVMIR_LIBRARY_DIR']}\n"
                   f"PATH += {self.dir}/usr/bin:\nINCLUDES += {self.said['INCLUDES']}\n")
        return ["--toolkit", "usr"]

    def test_a_compiler_that_changes_behind_its_path_is_noticed_and_recorded(self):
        self.assertEqual(self.value(*self.debian()), 111)
        self.assertEqual(self.value(*self.debian("s/111/222/; s/, V1[0-9.]*/, V12.0.1/")), 222)
        self.assertEqual(self.manifest["toolchain"]["cicc"], "12.0.1")

    def test_a_tool_that_changes_behind_a_script_is_noticed(self):
        self.write("p.ptx", PTX % (80, "k"))
        self.script("kit/bin/ptxas", 'exec "$(dirname "$0")/inner" "$@"')
        digests = set()
        for flag in "-O3", "-g":
            self.script("kit/bin/inner", f'exec "{self.nvcc.parent}/ptxas" {flag} "$@"')
            digests.add(self.build("p.ptx", *ONE, "--toolkit", "kit")["digest"])
        self.assertEqual(len(digests), 2)

    def test_a_mixed_toolkit_is_named(self):
        words = self.debian("s/^.version .*/.version 9.9/; s/, V[0-9.]*/, V13.9.1/")
        self.refused("k.cu", *ONE, *words, says="cicc (NVVM) 13.9.1 is newer than its ptxas")
        self.cukiln("doctor", *words, env=FAKE, status=1, says="the toolkit is mixed")

    def test_wrappers_links_and_flags_in_cudacxx(self):
        flags = self.write("flags", "-DV=2")
        script = self.script("script/bin/nvcc", f'exec "{self.nvcc}" $(cat "{flags}") "$@"')
        self.script("tools/cachetool", f'exec "{self.nvcc.parent}/$(basename "$0")" "$@"')
        (self.dir / "tools/nvcc").symlink_to("cachetool")
        self.assertEqual(self.value(env={"CUDACXX": str(script)}), 2)
        flags.write_text("-DV=3")
        self.assertEqual(self.value(env={"CUDACXX": str(script)}), 3)
        on_path = {**NO_VARIABLES, "PATH": f"{self.dir}/tools:{os.environ['PATH']}"}
        self.assertEqual(self.value(env=on_path), 111)
        self.assertEqual(self.value("--compiler", "nvrtc", env=on_path), 111)
        self.assertEqual(self.value(env={"CUDACXX": f"{self.nvcc} -DV=4"}), 4)
        self.assertEqual(self.manifest["toolchain"]["nvcc_flags"], "-DV=4")

    def test_flags_in_cudacxx_draw_a_warning_where_nvcc_is_not_run(self):
        self.write("p.ptx", PTX % (80, "k"))
        for words in ["k.cu", *ONE, "--compiler", "nvrtc"], ["p.ptx", "--sms", "80"]:
            self.build(*words, env={"CUDACXX": f"{self.nvcc} -maxrregcount=32"}, says="leaves out -maxrregcount=32")
            self.build(*words, env={"CUDACXX": str(self.nvcc)})
            self.assertNotIn("CUDACXX has", self.err)

    def test_a_wrappers_variables_reach_the_preprocessor(self):
        self.write("k.cu", "#include <v.h>\n" + KERNEL % "V")
        for value in 2, 3:
            folder = self.write(f"in{value}/v.h", f"#define V {value}\n").parent
            wrapper = self.script("bin/nvcc", f'CPATH="{folder}" exec "{self.nvcc}" "$@"')
            self.assertEqual(self.value(env={"CUDACXX": str(wrapper)}), value)

    def test_a_wrapper_gets_the_variables_that_it_names(self):
        settings = self.write("settings.sh", "flags=${SITE_FLAGS:-}\n")
        log = self.dir / "environment"
        nvcc = self.script("site/nvcc", f'. "{settings}"; env > "{log}"; exec "{self.nvcc}" $flags "$@"')
        gcc = self.script("host/gcc", f'exec {shutil.which("gcc")} $SITE_FLAGS "$@"')
        for env in {"CUDACXX": str(nvcc)}, {"PATH": f"{gcc.parent}:{self.env['PATH']}"}:
            for value in 2, 3:
                self.assertEqual(self.value(env={**env, "SITE_FLAGS": f"-DV={value}", "SITE": "private"}), value)
        self.assertNotIn("private", log.read_text())

    def test_a_host_compiler_that_changes_behind_its_path(self):
        flags = self.write("flags", "-DV=2")
        words = ["--host-compiler", self.script("bin/gcc", f'exec {shutil.which("gcc")} $(cat "{flags}") "$@"')]
        self.assertEqual(self.value(*words), 2)
        flags.write_text("-DV=3")
        self.assertEqual(self.value(*words), 3)

    def test_a_header_that_the_host_compiler_includes_by_itself_can_be_shadowed(self):
        wrapper = self.script("bin/gcc", f'exec {shutil.which("gcc")} "$@" -I"{self.dir}/late" -include v.h')
        for words in ["--host-compiler", wrapper], ["--", "-Xcompiler=--include=v.h"]:
            for folder, value in ("late", 2), ("early", 3):
                header = self.write(f"{folder}/v.h", f"#define V {value}\n")
                self.assertEqual(self.value("-Iearly", "-Ilate", *words), value)
            header.unlink()

    @unittest.skipUnless(platform.machine() == "x86_64", "it names x86's instructions")
    def test_machines_that_share_a_cache_each_have_their_own_native_processor(self):
        self.write("k.cu", "#ifdef __AVX2__\n#define V 2\n#else\n#define V 3\n#endif\n" + KERNEL % "V")
        wrapper = self.script("bin/gcc", f'case "$*" in *=native*) cpu=$(cat ~/cpu);; esac; exec {shutil.which("gcc")} "$@" $cpu')
        for cpu, value in ("-mavx2", 2), ("-mno-avx2", 3):
            self.write("cpu", cpu)
            self.assertEqual(self.value("--host-compiler", wrapper, "--", "-Xcompiler=-march=native", env={"HOME": str(self.dir)}), value)

    def test_pips_target_folder(self):
        (self.dir / "site/nvidia/cublas").mkdir(parents=True)
        (self.dir / "site/nvidia/cu13").symlink_to(self.nvcc.parents[1])
        self.build("k.cu", *ONE, "--toolkit", "site", says="site/nvidia/cu13 (by --toolkit)")

    def test_a_probe_that_is_cut_short_is_not_cached(self):
        self.write("p.ptx", PTX % (80, "k"))
        self.refused("p.ptx", *ONE, says="cut short", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)))
        self.build("p.ptx", "--sms", "120")


@needs_toolkit
class Flags(Compiles):
    def test_macros_and_folders_act_in_nvccs_order(self):
        self.write("system/v.h", "#define V 1\nstatic __device__ void f() { int unused; }\n")
        self.write("mine/v.h", "#define V 2\n")
        for compiler in "nvcc", "nvrtc":
            words = ["--compiler", compiler, "--"]
            self.assertEqual(self.value(*words, "-isystem", "system", "-Imine", "-include", "v.h"), 2)
            self.assertEqual(self.value(*words, "-UV", "-DV=3"), 3)
            self.assertEqual(self.value(*words, "-DV=3", "--undefine-macro", "W,V"), 111)
        strict = ["-include", "v.h", "-Werror", "all-warnings"]
        self.assertEqual(self.value("--", "-isystem", "system", *strict), 1)
        self.refused("k.cu", *ONE, "--", "-Isystem", *strict, says="never referenced")

    def test_a_flag_that_cannot_mean_the_same_gets_a_warning_every_time(self):
        self.write("p.ptx", PTX % (80, "k"))
        cases = [(["k.cu", "-I", "src\\inc"], "there is no include folder src\\inc"),
                 (["k.cu", "--compiler", "nvrtc", "--", "-O3"], "-O3 is left out"),
                 (["p.ptx", "--", "--use_fast_math"], "--use_fast_math does nothing")]
        for words, says in cases * 2:
            self.build(*ONE, *words, says=says)
        self.refused("k.cu", *ONE, "--", "other.cu", says="nvcc")

    def test_ordinary_flags_build_with_no_warning(self):
        self.assertEqual(self.value("--", "-Xcompiler", "-Wall -Wextra -DV=5", '-DTEXT="a,b"'), 5)
        self.assertNotIn("warning", self.err)
        self.build("k.cu", "--tiers", "90,90a", "--sms", "90", "--", "-maxrregcount=64", "--resource-usage", says="ptxas info")
        self.assertNotIn("warning", self.err)

    def test_the_host_compilers_depfile_overwrites_nothing(self):
        mine = self.write("k.d", "k.o: k.c\n")
        for flags in "-MMD -MP", "-MD":
            self.assertEqual(self.value("--", "-Xcompiler", flags), 111)
            self.assertEqual(mine.read_text(), "k.o: k.c\n")

    def test_other_spellings_that_nvcc_takes(self):
        flags = ["-Xlinker", "-rpath /lib", "-Xnvlink=-w -v", "--fatbin-options", "-compress-all -64", "-rdc", "false", "-DV=2"]
        self.assertEqual(self.value("--", *flags), 2)

    def test_threads_seeds_and_commas_as_nvcc_takes_them(self):
        self.assertEqual(self.value("--", "-t", "2", "-DF(a\\,b)=a+b", "-DV=F(1\\,2)"), 3)
        self.assertEqual(self.err, "")
        self.write("k.cu", '# 1 "gone.h" 1\nstatic __global__ void k() {}\nstatic void *keep() { return (void *)k; }\n')
        words = ["k.cu", *ONE, "--no-cache", "--", "-Xcompiler", "-frandom-seed=1", "--keep-dir", "here"]
        self.assertEqual(self.build(*words, says="--keep-dir is left out"), self.build(*words))

    def test_a_header_of_the_users_comes_before_nvrtcs_stand_in(self):
        self.write("k.cu", '#include <stdint.h>\n#include "sub/a.h"\n' + (self.dir / "k.cu").read_text())
        self.write("sub/a.h", '#include "math.h"\n')
        words = ["--compiler", "nvrtc", "--", "-std=c++14"]
        self.assertEqual(self.value(*words), 111)
        self.write("sub/math.h", "#define V 2\n")
        self.assertEqual(self.value(*words), 2)

    def test_messages_name_the_real_cause(self):
        self.refused("k.cu", *ONE, "--", "stray", says="nvcc failed\nnvcc fatal")
        self.write("k.cu", '#error Killed by signal 9\n')
        self.refused("k.cu", *ONE, says="the preprocessor failed")
        self.assertNotIn("memory", self.err)
        self.write("k.cu", '__global__ void k(int *p) { asm("call (%0), _optix_get_launch_index_x, ();" : "=r"(*p)); }')
        self.refused("k.cu", *ONE, says="-optix-ir")

    def test_odd_but_ordinary_sources(self):
        self.assertEqual(self.build(self.write("2d+x.cu", KERNEL % 1), *ONE)["areas"][0]["name"], "_2d_x")
        self.build(self.write("p.ptx", PTX % (80, "k") + "\0"), *ONE)
        headers = ["stdint.h", "cuda.h", "cstdint", "cooperative_groups.h", "cuda/std/limits"]
        body = 'extern "C" __global__ void k(const __grid_constant__ CUtensorMap m, std::int64_t *p) { *p = INT32_MAX; }'
        for order in headers, headers[::-1]:
            self.write("k.cu", "".join(f"#include <{name}>\n" for name in order) + body)
            self.build("k.cu", *ONE, "--compiler", "nvrtc")
            self.assertEqual(self.err, "")


@needs_toolkit
class UnderMake(Compiles):
    def test_make_n_writes_nothing_and_the_cache_is_private(self):
        self.write("p.ptx", PTX % (80, "k"))
        self.write("Makefile", f"all:\n\t+'{CUKILN}' build p.ptx --sms 80 -o out --stamp stamp\n")
        self.sh("make", "-n")
        self.sh("make", "-q", status=1)
        self.assertEqual(sorted(os.listdir(self.dir)), ["Makefile", "k.cu", "p.ptx"])
        self.sh("make", "--no-print-directory", "-k", umask=0o002)
        self.assertEqual(stat.S_IMODE((self.dir / "cache").stat().st_mode), 0o700)


main()
