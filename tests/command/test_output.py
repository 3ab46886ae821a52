"""What a build says, what it may replace, and what it tells make and ninja."""

import json
import os
import re
import shlex
import shutil

from support import CUKILN, KERNEL, ONE, PTX, Case, main, needs_toolkit

QUICK = ["a.ptx", "--sms", "80", "--quiet"]


@needs_toolkit
class Advice(Case):
    def test_archs_warn_of_every_sm_that_a_fatbin_would_serve(self):
        self.write("k.cu", KERNEL % 1)
        cases = {"80-virtual;86-real;89-virtual": "87 88", "80-real": "86 89", "8.0;8.6;9.0+PTX": "89", "100-real;100a-real": "103",
                 "80-virtual;90a-real": None, "80": None, "Ampere+Tegra": None}
        known = self.sh(self.toolkit() / "bin/nvcc", "--list-gpu-code")
        for archs, sms in cases.items():
            self.build("k.cu", "--archs", archs)
            expected = [" ".join(sm for sm in sms.split() if f"sm_{sm}\n" in known)] if sms else []
            self.assertEqual(re.findall(r"warning: .* nothing for SM ([\d ]+),", self.err), expected, archs)
        self.write("cukiln.json", {"archs": ["80-real"], "areas": {"a": "k.cu", "b": "k.cu"}})
        self.build(says=['area "a" has nothing for SM 86 89', "compatible_cubins", 'likewise for "b"'])
        self.assertNotIn("fatbin", self.cukiln("build", "-o", "out", "--sms", "80"))

    def test_pytorchs_names(self):
        self.write("k.cu", KERNEL % 1)
        for name, sms, ptx in ("ampere+tegra", "87", "none"), ("Ampere+Tegra+PTX", "87", "87"), ("Ampere+PTX", "80 86", "86"):
            requested = self.build("k.cu", "--archs", name)["areas"][0]["requested"]
            self.assertEqual((requested["sms"], requested["ptx"]), (sms, ptx))
        self.refused("k.cu", "--archs", "Kepler+Tesla", says="no target 37")

    def test_comments_and_literals_draw_no_message(self):
        text = 'k<<<1, 1>>>(0); __CUDA_ARCH__ >= 860'
        self.write("k.cu", f"""/* {text}\n {text} */\n// continued \\\n {text}\n#if 0\n#if 1\n#endif\n{text}\n#endif
            const char *a = "\\" {text}", *b = R"x()" \n {text})x", c = '"', *d = "{text}";
            const int thousand = 1'000; /* it's {text} */
            #define MY__CUDA_ARCH__ 1
            #if MY__CUDA_ARCH__ >= 860
            #endif
            void host() {{ (void)a; (void)b; (void)c; (void)d; (void)thousand; }}
            {KERNEL % 1}""")
        self.build("k.cu", "--tiers", "80", "--sms", "86")
        self.assertEqual(self.err, "")

    def test_a_shared_header_draws_each_message_once(self):
        self.write("h.h", '/* // */ __global__ void g() {}\nvoid host() { puts("//"); g<<<1, 1>>>(); }\n#if __CUDA_ARCH__ >= 860\n#endif\n')
        sources = [self.write(f"{name}.cu", '#include <stdio.h>\n#include "h.h"\n' + KERNEL % 1) for name in "abc"]
        self.build(*sources, "--tiers", "80", "--sms", "86", says=["h.h:3: SM 86", 'area "a" (likewise for "b", "c")'])
        self.assertEqual(len(self.err.splitlines()), 1)


@needs_toolkit
class UsersFiles(Case):
    def setUp(self):
        super().setUp()
        self.write("a.ptx", PTX % (80, "k"))

    def test_only_the_files_of_the_previous_manifest_are_removed(self):
        self.build(*QUICK, "--name", "extra", "--embed", "file", out="out/kernels")
        self.build(*QUICK, self.write("b.ptx", PTX % (80, "k")), self.write("c.ptx", PTX % (80, "k")))
        shutil.copy(self.dir / "out/kernels/extra.cukiln", self.dir / "out/kernels.cukiln")
        shutil.copy(self.dir / "out/kernels/a.inc", self.dir / "out/kernels/a.saved.inc")
        self.write("out/kernels/c.inc", "now the user's")
        before = self.files("out")
        self.build(*QUICK)
        self.assertEqual(set(before) - set(self.files("out")), {"kernels/b.inc"})

    def test_a_manifest_cannot_have_other_files_removed(self):
        manifest = self.build(*QUICK)
        self.build(*QUICK, out="other")
        manifest["files"]["kernels/../../other/kernels.c"] = manifest["files"]["kernels.c"]
        self.write("out/kernels.manifest.json", manifest)
        self.build(*QUICK, "--embed", "file")
        self.assertIn("kernels.c", self.files("other"))
        self.assertFalse((self.dir / "out/kernels").exists())

    def test_what_a_killed_build_put_in_place_is_removed_by_the_next(self):
        self.build(*QUICK, "--embed", "incbin")
        clean = self.files("out")
        self.build(self.write("b.ptx", PTX % (80, "k")), *QUICK[1:], "--embed", "incbin", out="killed")
        shutil.copytree(self.dir / "killed/kernels", self.dir / "out/kernels", dirs_exist_ok=True)
        self.write("out/.cukiln-work-kernels-killed/manifest", (self.dir / "killed/kernels.manifest.json").read_bytes())
        self.build(*QUICK, "--embed", "incbin")
        self.assertEqual(self.files("out"), clean)

    def test_a_users_manifest_is_kept_and_a_broken_one_of_ours_is_replaced(self):
        ours = json.dumps(self.build(*QUICK), indent=2)
        for text in '{"format": "onnx"}', '{"format": 1, "name": "kernels", "areas": []}', '"format" notes':
            path = self.write("out/kernels.manifest.json", text)
            self.refused(*QUICK, says="not generated by cukiln")
            self.assertEqual(path.read_text(), text)
        for text in ours[:300], "\ufeff" + ours.replace("\n", "\r\n"), ours.replace('  "digest"', '<<<<<<< HEAD\n  "digest"', 1):
            self.write("out/kernels.manifest.json", text)
            self.assertEqual(self.build(*QUICK), json.loads(ours))

    def test_another_tables_files_and_a_users_launch_header_are_kept(self):
        for folder, (first, second) in enumerate([("foo", "foo_launch"), ("foo_launch", "foo"), ("foo", "Foo")]):
            self.build(*QUICK, "--name", first, out=str(folder))
            before = self.files(str(folder))
            self.refused(*QUICK, "--name", second, out=str(folder), says=f'overwrite those of the table "{first}"')
            self.assertEqual(self.files(str(folder)), before)
        self.write("out/kernels_launch.h", "int mine;")
        self.refused(*QUICK, says="kernels_launch.h was not generated by cukiln")
        self.assertEqual(self.files("out"), {"kernels_launch.h": b"int mine;"})

    def test_the_depfile_and_the_stamp_overwrite_nothing(self):
        self.write("cukiln.json", {"sms": [80], "areas": {"a": "a.ptx"}})
        self.write("Makefile", "all: \\\n  app\n\napp:\n\tcc main.c\n")
        (self.dir / "link").symlink_to("a.ptx")
        self.build()

        def all_files():
            return {name: content for name, content in self.files(".").items() if not name.startswith("cache/")}

        before = all_files()
        for path in before:
            self.refused("--depfile", path, "--stamp", "new.stamp", says=path)
            if path in ("a.ptx", "link", "cukiln.json"):
                self.refused("--stamp", path, says="name of the input")
            else:
                self.build("--stamp", path)
            self.assertEqual(all_files(), before, path)
        self.refused("--depfile", "fresh/kernels.c", out="fresh", says="not a depfile")
        for stamp in "new/folder/one", "new/folder/two":
            self.build("--depfile", "deps/a.d", "--stamp", stamp)
            self.assertIn(stamp, self.files("."))

    def test_a_link_to_the_depfile_the_stamp_or_the_compile_commands_stays(self):
        self.write("k.cu", KERNEL % 1)
        self.write("real/commands.json", "[]").chmod(0o600)
        names = {"--compile-commands": "commands.json", "--depfile": "rule", "--stamp": "stamp"}
        for name in names.values():
            (self.dir / name).symlink_to(f"real/{name}")
        self.build("k.cu", "--tiers", "80", "--sms", "none", *(word for pair in names.items() for word in pair))
        self.assertTrue(all((self.dir / name).is_symlink() for name in names.values()))
        self.assertEqual({name: b"k.cu" in text for name, text in self.files("real").items()},
                         {"commands.json": True, "rule": True, "stamp": False})
        self.assertEqual((self.dir / "commands.json").stat().st_mode & 0o777, 0o600)

    def test_a_depfile_that_the_c_compiler_would_overwrite_is_refused(self):
        for depfile in "./out/kernels.d", "objects/kernels.d", "kernels.o.d":
            self.refused(*QUICK, "--depfile", depfile, "--stamp", "out/kernels.stamp", says="kernels.stamp.d")
        self.refused(*QUICK, "--depfile", "kernels.d", env={"MAKELEVEL": "1"}, says="kernels.stamp.d")
        self.assertFalse((self.dir / "out").exists())
        self.write("build.ninja", "")
        self.build(*QUICK, "--depfile", "kernels.d", env={"MAKELEVEL": "1"})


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
