"""What `cukiln link` makes of the ways to name a link's inputs."""

import json
import shutil

from linking import LinkCase
from support import CUKILN, main

BOTH = ["-Wl,-u,run_alpha,-u,run_beta"]


class Archives(LinkCase):
    def test_only_what_the_linker_takes_ships(self):
        self.sh("ar", "rcs", "libk.a", "alpha.o", "beta.o", "gamma.o")
        self.converts("-Wl,-u,run_beta", "libk.a", areas=["beta"])
        self.converts(*BOTH, "-L", ".", "-l", "k")
        self.converts("-Wl,--whole-archive", "-L.", "-l:libk.a", "-Wl,--no-whole-archive", areas=["alpha", "beta", "gamma"])
        self.link_both_ways("libk.a")
        self.assertEqual((self.dir / "app").read_bytes(), (self.dir / "plain").read_bytes())
        self.assertFalse((self.dir / "app.manifest.json").exists())

    def test_a_shared_library_comes_before_an_archive_unless_the_link_is_static(self):
        self.sh("ar", "rcs", "libk.a", "beta.o")
        self.sh(*self.line("beta.o", output="libk.so"))
        self.converts("alpha.o", "-Wl,-u,run_beta", "-L.", "-lk", areas=["alpha"])
        self.converts("alpha.o", "-Wl,-u,run_beta", "-L.", "-Wl,-Bstatic", "-lk", "-Wl,-Bdynamic")

    def test_thin_archives_and_response_files_with_spaces(self):
        (self.dir / "my objects/a lib").mkdir(parents=True)
        for name in "alpha", "beta", "gamma":
            shutil.move(self.dir / f"{name}.o", self.dir / f"my objects/{name} it's.o")
        self.sh("ar", "rcsT", "a lib/libthin.a", "gamma it's.o", "beta it's.o", cwd="my objects")
        self.write("inner list", "-L 'my objects/a lib'\r\n-lthin\r\n")
        self.write("outer", '"my objects/alpha it\'s.o" @inner\\ list')
        self.converts(*BOTH, "@outer")
        self.write("for the linker", '"my objects/alpha it\'s.o" "my objects/a lib/libthin.a"')
        self.converts(*BOTH, "-Wl,@for the linker")


class Objects(LinkCase):
    def test_an_object_of_several_modules_and_a_stripped_one(self):
        self.cukiln("link", "--", "cc", "-r", "-nostdlib", "alpha.o", "beta.o", "-o", "both.o")
        self.converts("both.o")
        self.sh("strip", "--strip-unneeded", "alpha.o", "beta.o")
        self.converts("alpha.o", "beta.o")

    def test_sources_of_one_name_are_told_apart_in_any_order(self):
        self.sh("objcopy", "--weaken", "alpha.o")
        areas = {"a/x/alpha.o": "a_x_alpha", "b/x/alpha.o": "b_x_alpha", "b/y/alpha.cu.o": "y_alpha",
                 "alpha-fp16.o": "alpha_fp16", "half.o": "half_alpha", "alpha.o": "alpha"}
        for path in areas:
            self.write(path, (self.dir / "alpha.o").read_bytes())
        self.link(*areas, output="3d-view.so")
        self.assertEqual(self.areas("3d-view.so"), sorted(areas.values()))
        self.link(*(self.dir / path for path in reversed(areas)), output="3d-view.so")
        self.assertEqual(self.areas("3d-view.so"), sorted(areas.values()))

    def test_what_cannot_be_moved_stays_and_is_pinned(self):
        self.sh("objcopy", "--globalize-symbol=fatbinData", "beta.o")
        self.write("script.ld", "INPUT(gamma.o)\n")
        self.link_both_ways("alpha.o", "beta.o", "script.ld", says=["2 fatbins", "beta.o: other objects", "CUDA_FORCE_PTX_JIT=1"])
        self.runs_as_plain("run_beta", "instance_beta", "run_gamma", "run_alpha")
        self.cukiln("audit", "app", "--manifest", "app.manifest.json")
        self.cukiln("audit", "app", "--manifest", "app.manifest.json", "--forbid-foreign", status=1)
        self.assertEqual(len(json.loads((self.dir / "app.manifest.json").read_text())["foreign"][0]["modules"]), 2)

        self.link_both_ways("beta.o", says="it has no table")
        self.assertEqual((self.dir / "app").read_bytes(), (self.dir / "plain").read_bytes())
        self.cukiln("audit", "app", "--manifest", "app.manifest.json")

    def test_a_library_may_leave_the_runtime_to_its_program(self):
        self.sh("c++", "-shared", "beta.o", "-o", "libk.so")
        self.link_both_ways("alpha.o", "-Wl,--no-as-needed", "-L.", "-lk")
        self.runs_as_plain("run_beta", "run_alpha", "copy_beta")


class Commands(LinkCase):
    def test_a_command_may_run_several_links_and_another_cukiln(self):
        lines = [" ".join(self.line(f"{name}.o", output=f"{name}.so")) for name in ("alpha", "beta")]
        self.script("both", f'set -e\n{lines[0]}\n"$@" {lines[1]}\n')
        self.cukiln("link", "--", "./both", CUKILN, "link", "--name=inner", "--")
        self.assertEqual(self.areas("alpha.so") + self.areas("beta.so"), ["alpha", "beta"])
        self.assertEqual([table["name"] for table in self.json("list", "beta.so")["tables"]], ["inner"])
        self.cukiln("link", "--manifest=one.json", "--", "./both", status=1, says="cannot share one manifest")
        self.cukiln("audit", "alpha.so", "--manifest", "one.json")

    def test_a_build_that_converts_nothing_says_so(self):
        self.script("build", f"[ -e app ] || {' '.join(self.line('alpha.o'))}\n")
        self.assertNotIn("warning", self.cukiln("link", "--", "./build"))
        self.cukiln("link", "--", "./build", says="nothing was converted")
        self.cukiln("link", "--", "env", "-i", f"PATH={self.env['PATH']}", *self.line("alpha.o"), status=1, says="could not move")
        self.assertEqual(list(self.dir.glob("app*")), [])
        self.assertEqual(self.link(), "")

    def test_the_linker_itself_may_be_the_command(self):
        self.cukiln("link", "--", "ld", "-shared", "alpha.o", "-o", "direct.so")
        self.assertEqual(self.areas("direct.so"), ["alpha"])

    def test_a_map_and_a_depfile_name_the_users_files(self):
        self.link("alpha.o", "-Wl,-Map=map,--dependency-file=deps,--trace", says="\nalpha.o\n")
        self.assertIn("LOAD alpha.o", (self.dir / "map").read_text())
        rule = (self.dir / "deps").read_text()
        self.assertTrue(rule.startswith("app:"))
        self.assertIn(" alpha.o", rule)
        self.assertNotIn("cukiln-cudart", rule)
        for given, written in ("%.list", "app.list"), ("runtime", "runtime/app.map"):
            self.link("alpha.o", f"-Wl,-Map={given}")
            self.assertIn("LOAD alpha.o", (self.dir / written).read_text())


main()
