"""Our PTX and machine code against those of one plain call of nvcc or NVRTC. The comparison uses none of cukiln's code.

With CUKILN_ORACLE_ALL=1 every source is compiled at every tier; otherwise the slow one is at only a few.
"""

import concurrent.futures
import os
import re
import shutil
import struct
import subprocess
import sys

from support import KERNEL, ONE, SOURCE, Case, main, needs_toolkit

SOURCES = SOURCE / "tests/command/oracle"
EVERYTHING = bool(os.environ.get("CUKILN_ORACLE_ALL"))


def without_paths(text):
    while found := re.search(rb"([1-9][0-9])_(?:INTERNAL|GLOBAL__N)_", text):
        text = text[: found.start()] + b"<path>" + text[found.end(1) + int(found[1]) :]
    return text


def ptx_code(text):
    code = re.split(rb"\.section\s+\.debug_", text.rstrip(b"\0"))[0]
    lines = (line.strip() for line in code.splitlines())
    return [without_paths(line) for line in lines if line and not line.startswith((b"//", b".file"))]


def machine_code(cubin):
    offset, count, names = struct.unpack_from("<Q12xHH", cubin, 0x28)
    sections = [struct.unpack_from("<II16xQQ", cubin, offset + 64 * i) for i in range(count)]
    code = {}
    for name, kind, start, size in sections:
        name = cubin[sections[names][2] + name :].partition(b"\0")[0]
        if name.startswith((b".text.", b".nv.constant", b".nv.global", b".nv.shared")):
            code[without_paths(name)] = size if kind == 8 else cubin[start : start + size]
    assert any(name.startswith(b".text.") for name in code)
    return code


class Oracle:
    def setUp(self):
        super().setUp()
        shutil.copytree(SOURCES, self.dir, dirs_exist_ok=True)
        self.kit = self.toolkit()
        listed = re.findall(r"'sm_(\w+)'", self.sh(self.kit / "bin/ptxas", "--help"))
        self.tiers = sorted(set(listed))
        self.assertLessEqual({"75", "90a", "100f", "120a"}, set(self.tiers))

    def compare(self, cases):
        """Each case is a source, a tier and flags, and becomes an area."""
        areas = {
            f"a{n}": {"source": source, "tiers": tier, "sms": tier.rstrip("af"), "flags": flags}
            for n, (source, tier, flags) in enumerate(cases)
        }
        self.write("cukiln.json", {"compiler": self.compiler, "embed": "file", "compress": "none", "areas": areas})
        self.build("--no-cache")
        self.cukiln("extract", "out/kernels.cukiln", "-o", "x")
        with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
            theirs = list(pool.map(lambda name, case: self.plain(name, *case), areas, cases))
        for name, case, (ptx, cubin) in zip(areas, cases, theirs):
            with self.subTest(case):
                our_ptx = next(self.dir.glob(f"x/{name}.*.ptx")).read_bytes()
                our_cubin = next(self.dir.glob(f"x/{name}.*.cubin")).read_bytes()
                self.assertEqual(ptx_code(our_ptx), ptx_code(ptx))
                self.assertTrue(machine_code(our_cubin) == machine_code(cubin), "the machine code differs")

    def test_every_tier(self):
        few = ["75", "80", "90a", "100f", "120a"]
        cases = [("language.cu", tier, []) for tier in (self.tiers if EVERYTHING or self.compiler == "nvcc" else few)]
        libraries = [tier for tier in self.tiers if int(tier.rstrip("af")) >= 70] if EVERYTHING else ["100a"]
        self.compare(cases + [("libraries.cu", tier, ["-std=c++17"]) for tier in libraries])

    def test_a_spread_of_flags(self):
        for folder, value in ("system", 1), ("mine", 2):
            self.write(f"{folder}/chosen.h", f"#define CHOSEN {value}\n")
        self.compare([("language.cu", "90a", flags.split()) for flags in self.flags])


@needs_toolkit
class Nvcc(Oracle, Case):
    compiler = "nvcc"
    flags = (
        "-G",
        "-G -dopt=on",
        "-lineinfo -O3 -std=c++20 --extended-lambda",
        "--use_fast_math -DNDEBUG -restrict",
        "-fmad=false -ftz=true -prec-div=false -maxrregcount=24 -Xptxas -O1,-dlcm=cg",
        "-isystem system -I mine -include chosen.h",
        "-UCHOSEN -DCHOSEN=3 -Ofc=min",
        "-DCHOSEN=3 -U CHOSEN --default-stream per-thread -Xcompiler -O2",
    )

    def test_with_no_targets_each_sm_gets_the_code_that_nvcc_makes_for_it(self):
        source = "language.cu"
        if not EVERYTHING:
            source = self.write("k.cu", "#include <nv/target>\n" + KERNEL % "__CUDA_ARCH__; NV_IF_TARGET(NV_PROVIDES_SM_89, (p[1] = 1;))").name
        self.build(source, "--embed", "file", "--compress", "none")
        self.cukiln("extract", "out/kernels.cukiln", "-o", "x")
        sms = "75 80 86 89 90 100 120".split()
        self.assertEqual(len(list(self.dir.glob("x/*.cubin"))), len(sms))
        with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
            theirs = list(pool.map(lambda sm: self.plain(sm, source, sm, [])[1], sms))
        for sm, cubin in zip(sms, theirs):
            ours = next(self.dir.glob(f"x/*.sm_{sm}.cubin")).read_bytes()
            self.assertTrue(machine_code(ours) == machine_code(cubin), f"the machine code of SM {sm} differs")

    def plain(self, name, source, tier, flags):
        folder = self.dir / name
        folder.mkdir()
        words = ["-cubin", f"-gencode=arch=compute_{tier},code=sm_{tier}", "--keep", "--keep-dir", name]
        subprocess.run(
            [self.kit / "bin/nvcc", *words, source, *flags, "-o", f"{name}/plain.cubin"],
            cwd=self.dir, check=True, capture_output=True,
        )
        return next(folder.glob("*.ptx")).read_bytes(), (folder / "plain.cubin").read_bytes()


@needs_toolkit
class Nvrtc(Oracle, Case):
    compiler = "nvrtc"
    flags = (
        "-G",
        "-G -dopt=on",
        "-lineinfo -std=c++20",
        "--use_fast_math -DNDEBUG -restrict",
        "-fmad=false -ftz=true -maxrregcount=24 -Xptxas=-O1",
        "-UCHOSEN -DCHOSEN=3 -Ofc=min",
        "-DCHOSEN=3 -UCHOSEN -Ofc=max",
        "--device-stack-protector=true --split-compile=2",
    )

    def plain(self, name, source, tier, flags):
        library = next(path for folder in ("lib64", "lib") for path in self.kit.glob(f"{folder}/libnvrtc.so*")).resolve()
        include = library.parent.parent / "include"
        words = [f"-arch=sm_{tier}", f"-I{include}", f"-I{include}/cccl", "--no-cache", *flags]
        subprocess.run([sys.executable, "plain_nvrtc.py", library, source, name, *words], cwd=self.dir, check=True)
        return (self.dir / f"{name}.ptx").read_bytes(), (self.dir / f"{name}.cubin").read_bytes()


@needs_toolkit
class AgainstCompiler(Case):
    def test_it_passes_an_honest_table(self):
        self.write("k $x.cu", (SOURCES / "language.cu").read_text() + "template <class T> __global__ void t(T) {}\n")
        shutil.copy(SOURCES / "language.cu", self.dir)
        areas = {"odd": {"source": "k $x.cu", "define": 'TEXT="a,$b"', "instantiate": {"t": "t(int)"}}, "plain": "language.cu"}
        self.write("cukiln.json", {"tiers": "90", "sms": [90, 100], "flags": "-lineinfo", "areas": areas})
        for compiler, counts in ("nvcc", (6, 0)), ("nvrtc", (4, 2)):
            self.build("--compiler", compiler)
            report = self.json("check", "-o", "out", "--compiler", compiler, "--against-compiler")
            self.assertEqual((report["compared"], report["not_compared"]), counts)

    def test_a_source_with_instances_is_the_plain_calls_main_file_too(self):
        for name in "p/src/own.h", "p/up.h", "top.h", "p/lib/config.h":
            self.write(name, f"static __device__ const char {name.rpartition('/')[2][:-2]}[] = __FILE__;\n")
        self.write("p/src/config.h", "#error a header of the library must not find this one\n")
        self.write("p/lib/deep/lib.h", '#include "config.h"\n')
        source = self.write("p/src/k.cu", """#include "own.h"
            #include "../up.h"
            #include "../../top.h"
            #include <deep/lib.h>
            template <int N> __global__ void f(const char **p) {
                p[0] = own, p[1] = up, p[2] = top, p[3] = config, p[N + __INCLUDE_LEVEL__] = __BASE_FILE__ __FILE__ __TIMESTAMP__;
            }""")
        os.utime(source, (1e9, 1e9))
        for root in "p", "p/lib":  # the second leaves the source outside
            words = [source, "--root", root, "-I", "p/lib", "--tiers", "80", "--sms", "none", "--instantiate", "f=f<4>"]
            self.build(*words)
            self.assertEqual(self.json("check", "-o", "out", *words, "--against-compiler")["compared"], 1)

    def test_a_linked_area_takes_flags_as_nvccs_link_does(self):
        self.write("k.cu", KERNEL % "p[1] / p[2] + 1.0f / p[3]")
        areas = {"fast": {"flags": ["-Ofc", "max"]}, "checked": {"flags": "--sanitize=memcheck"}}
        if "--sanitize" not in self.sh(self.toolkit() / "bin/nvcc", "--help"):
            del areas["checked"]
        self.write("cukiln.json", {"areas": {name: {"source": "k.cu", "link": True, **area} for name, area in areas.items()}})
        self.build(*ONE)
        self.cukiln("check", "-o", "out", *ONE, "--against-compiler")
        for flags in ["-Xnvlink=-w,--maxrregcount=24"], ["--nvlink-options", "-Xptxas=-O1"], ["-Xnvlink", "-Ofc=max"]:
            self.refused("k.cu", "--link", *ONE, "--", *flags, says="would not reach the cubins")

    def test_it_finds_ptx_or_machine_code_that_is_not_the_compilers(self):
        self.write("k.cu", KERNEL % "p[1] * 111")
        faults = [('"$@"; [ ! -f out.ptx ] || sed -i s/111/112/ out.ptx', 'k.compute_80.ptx: it has "mul'),
                  ('case $1 in *ptxas) exec "$@" -O0;; esac; exec "$@"', "section .text.k differs")]
        for text, says in faults:
            words = ["k.cu", *ONE, "--launcher", f"'{self.script('meddle', text)}'"]
            self.build(*words, "--no-cache")
            self.cukiln("check", "-o", "out", *words, "--against-compiler", status=1, says=["compiler: ", says])


main()
