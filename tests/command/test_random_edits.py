"""After any series of edits, before and during builds, a cached build equals an uncached one.

CUKILN_SEED chooses the series, and CUKILN_ROUNDS its length.
"""

import os
import random
import shutil

from support import CUKILN, ONE, Case, main, needs_toolkit

SEED = int(os.environ.get("CUKILN_SEED", "1"))
ROUNDS = int(os.environ.get("CUKILN_ROUNDS", "12"))
FOLDERS = [".", "sub", "early", "late", "system"]
NAMES = ["a.h", "b.h", "deep/c.h", "d.h", "e.h", "opt.h"]

# Every header adds its own number to the kernel, so any change in which ones are read changes the PTX.
SOURCE = """#define HAS(x) __has_include(x)
#define QUOTE(x) #x
extern "C" __global__ void k(volatile int *p)
{
#include "a.h"
#include <b.h>
#include "sub/inner.h"
#include QUOTE(deep/c.h)
#ifdef HOST
    *p = HOST;
#endif
#if HAS("opt.h")
    *p = -1;
#endif
%s
}
"""
INNER = '#include BY_MACRO\n#include "e.h"\n#include "../late/e.h"\n#if __has_include(<deep/opt.h>)\n*p = -2;\n#endif\n'
UNKNOWABLE = "#if __has_include(QUOTE(early/opt.h))\n*p = -3;\n#endif"


class RandomEdits:
    def setUp(self):
        super().setUp()
        self.chance = random.Random(SEED)
        self.history = []
        self.root = self.dir / "project"
        self.write("project/k.cu", SOURCE % "")
        self.write("project/sub/inner.h", INNER)
        for name in NAMES[:-1]:
            self.write(f"project/fallback/{name}", self.header())
        self.write("project/late/e.h", self.header())
        self.words = ["k.cu", *ONE, "--compiler", self.compiler, '-DBY_MACRO="d.h"', "-Iearly", "-Ilate", "-q"]
        self.words += self.changeable_toolchain()
        self.flags = ["--", "-isystem", "system", "-isystem", "fallback"]

    def changeable_toolchain(self):
        """A toolkit whose ptxas is a script that runs another, and a host compiler that reads its flags from a file."""
        kit = self.toolkit()
        (self.dir / "kit/bin").mkdir(parents=True)
        for name in "lib", "lib64":
            (self.dir / "kit" / name).symlink_to(kit / name)
        self.script("kit/bin/ptxas", f'exec "{self.dir}/inner" "$@"')
        self.script("inner", f'exec "{kit}/bin/ptxas" -O3 "$@"')
        host = self.script("bin/gcc", f'exec "{shutil.which("gcc")}" $(cat "{self.write("flags", "-DHOST=0")}") "$@"')
        return ["--host-compiler", host] if self.compiler == "nvcc" else ["--toolkit", self.dir / "kit"]

    def header(self):
        return self.chance.choice(["", "#pragma once\n"]) + f"*p = {self.chance.randrange(4)};\n"

    def edit(self):
        """One edit, as a shell command, so that a launcher can make it in the middle of a build."""
        choose = self.chance.choice
        path = f"{choose(FOLDERS)}/{choose([*NAMES, 'deep/opt.h'])}"
        present = sorted(str(p.relative_to(self.root)) for p in self.root.rglob("*.h") if p.name != "inner.h")
        other = choose(present)
        movable = choose([p for p in present if not p.startswith("fallback") and p != "late/e.h"] or [path])
        fresh = f"mkdir -p $(dirname {path}); rm -f {path}"
        folder = choose(["early", "system"])
        return choose([
            f"{fresh}; printf '%s' '{self.header()}' > {path}",
            f"{fresh}; printf '%s' '{self.header()}' > {path}",
            f"touch -r {other} time; printf '%s' '{self.header()}' > {other}; touch -r time {other}",
            f"rm -f {movable}",
            f"{fresh}; mv {movable} {path}",
            f"{fresh}; cp -p {other} {path}",
            f'{fresh}; ln -s "$PWD/{other}" {path}',
            f"touch -d @{self.chance.randrange(1, 10**9)} {other}",
            f"rm -rf {folder}; ln -s {choose(['late', 'sub', 'fallback'])} {folder}",
            f"sed -i 's/ -O[0-3] / -O{self.chance.randrange(4)} /' ../inner; echo -DHOST={self.chance.randrange(9)} > ../flags",
            "mv early swap; mv system early; mv swap system",
            f"printf '%s' '{SOURCE % choose(['', '// a comment', UNKNOWABLE])}' > k.cu",
        ])

    def outcome(self, out, *more):
        shutil.rmtree(self.dir / "fresh", ignore_errors=True)
        build = self.start(CUKILN, "build", *self.words, "-o", self.dir / out, *more, *self.flags, cwd="project")
        errors = build.communicate()[1]
        self.assertIn(build.returncode, (0, 1), errors)
        return self.files(out) if build.returncode == 0 else "it does not compile"

    def test_a_cached_build_equals_an_uncached_one(self):
        built = 0
        for _ in range(ROUNDS):
            self.history.append(self.edit())
            self.sh("sh", "-c", f"{self.history[-1]}; true", cwd="project")
            if self.chance.random() < 0.3:
                self.history.append(f"during the build: {(edit := self.edit())}")
                order = self.chance.choice(['{0}\n"$@"', '"$@" || exit\n{0}'])
                once = f"(cd '{self.root}' && rm ../armed && {{ {edit}; }}) 2>/dev/null"
                self.write("armed", "")
                launcher = self.script("meddle", order.format(once) + "\nexit 0")
                self.outcome("out", "--launcher", f"'{launcher}'")
            cached = self.outcome("out")
            self.assertTrue(cached == self.outcome("fresh", "--no-cache"), "\n".join(self.history))
            built += isinstance(cached, dict)
            if not isinstance(cached, dict):  # a link leads nowhere, or to itself
                self.sh("sh", "-c", "find . -type l -delete", cwd="project")
                for path in "late/e.h", *(f"fallback/{name}" for name in NAMES[:-1]):
                    self.write(f"project/{path}", self.header())
        self.assertGreater(built, ROUNDS // 2)


@needs_toolkit
class Nvcc(RandomEdits, Case):
    compiler = "nvcc"


@needs_toolkit
class Nvrtc(RandomEdits, Case):
    compiler = "nvrtc"


main()
