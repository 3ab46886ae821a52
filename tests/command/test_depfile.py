"""The depfile, as make and ninja read it."""

import os
import shlex

from support import CUKILN, KERNEL, ONE, PTX, Case, main, needs_toolkit


@needs_toolkit
class Depfile(Case):
    def test_make_reads_the_depfile(self):
        self.write("k.cu", '#include "h.h"\n' + KERNEL % 1)
        for folder in ("a b#c$d:e'核", "x=y", "50%"):
            header = self.write(f"{folder}/h.h", "")
            self.build("k.cu", *ONE, "-I", folder, "--depfile", "k.d", "--stamp", "k.stamp")
            self.write("Makefile", "k.stamp:\n\ttouch $@\ninclude k.d\n")
            self.sh("make", "-q")
            os.utime(header, (4e9, 4e9))
            self.sh("make", "-q", status=1)
            if folder[0] == "a":
                header.unlink()
            self.sh("make")
        self.write("a;b/h.h", "")
        self.refused("k.cu", *ONE, "-I", "a;b", "--depfile", "k.d", says="a depfile cannot name a;b/h.h")


@needs_toolkit
class BuildTools(Case):
    def rules(self, *words):
        """Writes one rule for make and three for ninja: plain, as Meson has it, and as CMake has it."""
        def command(name):
            return shlex.join(map(str, [CUKILN, "build", "-o", name, "-v", *words, "--depfile", f"{name}.d", "--stamp", f"{name}.stamp"])).replace("$", "$$")

        self.write("Makefile", f"make.stamp:\n\t{command('make')}\n-include make.d\n")
        text = ""
        for name, more in ("plain", ""), ("meson", "  deps = gcc\n  restat = 1\n"), ("cmake", "  restat = 1\n"):
            outputs = f"{name}.stamp {name}/kernels.h" if more else f"{name}.stamp"
            text += f"rule {name}\n  command = {command(name)}\n  depfile = {name}.d\n{more}build {outputs}: {name}\n"
        self.write("build.ninja", text)
        return [["make", "make.stamp"]] + [["ninja", f"{name}.stamp"] for name in ("plain", "meson", "cmake")]

    def runs(self, tool):
        return "steps ran" in self.sh(*tool)

    def test_any_character_in_a_path_builds_once_and_follows_edits(self):
        sources = [f"a{character}b/k{i}.ptx" for i, character in enumerate("&'\"`*?<>^#$ :=%!,@~+([{\u00e9")]
        sources += ["a[1]/pattern.ptx", "~/home.ptx"]
        for source in [*sources, "a1/pattern.ptx"]:
            self.write(source, PTX % (80, "k"))
        tools = self.rules(*sources, "--sms", "80")
        for tool in tools:
            self.assertEqual([self.runs(tool), self.runs(tool)], [True, False], tool)
        for source in sources:
            (self.dir / source).touch()
            self.sh("make", "-q", "make.stamp", status=1)
            self.assertIn("cukiln build", self.sh("ninja", "-n", "-v", "plain.stamp"), source)
            os.utime(self.dir / source, (1, 1))
        self.assertEqual([self.runs(tool) for tool in tools], [False] * 4)

    def test_an_edit_during_the_build_is_built_by_the_next(self):
        # ptxas runs after the source has been read, so its launcher edits at the worst moment.
        self.script("edit", f'(cd "{self.dir}" && [ -e edited.ptx ] && mv edited.ptx a.ptx); exec "$@"')
        for i, tool in enumerate(self.rules("a.ptx", "--sms", "80", "--no-cache", "--launcher", "./edit")):
            self.write("a.ptx", PTX % (80, "k"))
            self.sh(*tool)
            self.write("a.ptx", PTX % (80, "k") + "// changed\n")
            self.write("edited.ptx", PTX % (80, f"late{i}"))
            self.assertEqual([self.runs(tool) for _ in range(3)], [True, True, False], tool)
            self.assertIn(f"LATE{i}", (self.dir / tool[1].removesuffix(".stamp") / "kernels.h").read_text())

    def test_a_header_of_a_cuda_source_is_followed_through_its_link(self):
        self.write("k.cu", '#include "v.h"\n' + KERNEL % "V")
        header = self.write("R&D/v.h", "#define V 1\n")
        ninja = self.rules("k.cu", *ONE, "-IR&D")[1]
        self.assertEqual([self.runs(ninja), self.runs(ninja)], [True, False])
        header.unlink()
        self.sh(*ninja, status=1, says="v.h")


main()
