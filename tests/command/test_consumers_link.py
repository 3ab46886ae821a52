"""Each way into `cukiln link`, for the CUDA project in tests/consumers/link. Its programs run on the fake runtime."""

import importlib.util
import os
import shutil
import sys
import tempfile
import unittest
from pathlib import Path

from support import BUILD, CUKILN, FAKE, PTX, SOURCE, Case, main, needs_toolkit

sys.path.insert(0, str(SOURCE / "tests/link"))
from fake_runtime import build_fake_runtime  # noqa: E402

slow = unittest.skipUnless(os.environ.get("CUKILN_ALL_WAYS"), "ci/cmake runs it")


@needs_toolkit
class Ways(Case):
    @classmethod
    def setUpClass(cls):
        cls.runtime = Path(tempfile.mkdtemp())
        cls.addClassCleanup(shutil.rmtree, cls.runtime)
        for major in 12, 13:
            build_fake_runtime(cls.runtime, major)

    def setUp(self):
        super().setUp()
        shutil.copytree(SOURCE / "tests/consumers/link", self.dir / "app")
        self.nvcc = self.toolkit() / "bin/nvcc"

    def check(self, product, *program, manifest=None, table=None, foreign=("--forbid-foreign",)):
        """The product has a table, its manifest describes it, and its kernel is launched from it."""
        self.cukiln("audit", product, "--manifest", manifest or f"{product}.manifest.json", *foreign)
        (listed,) = self.json("list", product)["tables"]
        self.assertIn("fill", [area["name"] for area in listed["areas"]])
        if table:
            self.assertEqual(listed["name"], table)
        libraries = f"{self.runtime}:{FAKE['LD_LIBRARY_PATH']}"
        self.sh(*(program or [product]), env={"LD_LIBRARY_PATH": libraries, "CUKILN_LOG": "1"},
                says=["launch _Z4fillPi: sm_90", "fill.compute_90.sm_90.cubin"])

    def configure(self, generator, *options):
        self.sh("cmake", "-S", "app", "-B", "b", "-G", generator, f"-DCMAKE_CUDA_COMPILER={self.nvcc}",
                "-DCMAKE_CUDA_ARCHITECTURES=90-real", "-DCMAKE_CUDA_RUNTIME_LIBRARY=Shared", *options)

    def make(self, *options):
        return self.sh("cmake", "--build", "b", "-j2", *options)

    def test_a_makefile(self):
        make = ["make", "-C", "app", f"NVCC={self.nvcc}"]
        for command in ([*make, f"LINK='{CUKILN}' link -- c++", f"LDFLAGS=-L{self.runtime}", "LDLIBS=-lcudart"],
                        [*make, f"LINK='{CUKILN}' link -- $(NVCC) -cudart=shared"],
                        [CUKILN, "link", "--", *make]):
            self.sh(*command)
            self.check("app/app")
            (self.dir / "app/app").unlink()

    @unittest.skipUnless(importlib.util.find_spec("setuptools"), "it needs setuptools")
    def test_setuptools(self):
        self.sh("make", "-C", "app", f"NVCC={self.nvcc}", "fill.o")
        self.env |= {"LDFLAGS": f"-L{self.runtime}", "PYTHONPATH": f"{os.environ.get('PYTHONPATH', '')}:{SOURCE}/python",
                     "PATH": f"{CUKILN.parent}:{os.environ['PATH']}"}
        for way, launcher, table in ("command", [CUKILN, "link", "--"], None), ("class", [], "named"):
            self.sh(*launcher, sys.executable, "setup.py", "build_ext", "--build-lib", way, cwd="app", env={"WAY": way})
            (library,) = (self.dir / "app" / way).glob("*.so")
            self.check(library, sys.executable, "-c", f"import ctypes; exit(ctypes.CDLL('{library}').run())", table=table)

    def check_whole_project(self, generator, prefix):
        """Its first build is the plain one, as a user's would be."""
        self.configure(generator)
        self.make()
        self.configure(generator, f"-DCMAKE_PROJECT_INCLUDE={prefix}/share/cukiln-link/link-all.cmake")
        self.assertNotIn("Building", self.make())
        self.assertIn(f"CUKILN_EXECUTABLE:FILEPATH={prefix}/bin/cukiln", (self.dir / "b/CMakeCache.txt").read_text())
        self.check("b/lib/libshared.so.1.2", "b/app")
        self.check("b/separable", foreign=())
        self.assertFalse((self.dir / "b/app.manifest.json").exists())
        self.assertIn("env LAUNCHED=1", self.sh("grep", "-rh", "'link' '--'", "b", "--include=*.ninja", "--include=link.txt"))
        self.assertNotIn("Linking", self.make())
        self.make("--target", "clean")
        self.assertEqual(list((self.dir / "b").rglob("*.manifest.json")), [])

    def check_function(self, generator, *options, folder=""):
        self.configure(generator, *options)
        self.make()
        self.check(f"b/lib/{folder}libshared.so.1.2", f"b/{folder}app", manifest="b/it's $here/named.json", table="named")
        self.check(f"b/{folder}separable", foreign=())
        self.assertNotIn("Linking", self.make())
        self.sh("cmake", "--install", "b", "--prefix", "installed", *(["--config", folder[:-1]] if folder else []))
        self.assertTrue((self.dir / "installed/share/separable.manifest.json").exists())

    def install(self):
        self.sh("cmake", "--install", BUILD, "--prefix", "prefix")
        return self.dir / "prefix"

    def test_a_whole_cmake_project_from_the_build_tree(self):
        self.check_whole_project("Ninja", BUILD)

    @slow
    def test_a_whole_cmake_project_from_an_installed_prefix(self):
        self.check_whole_project("Unix Makefiles", self.install())

    @slow
    def test_cukiln_link_from_the_whole_package(self):
        self.check_function("Unix Makefiles", "-DWAY=cukiln", f"-DCMAKE_PREFIX_PATH={self.install()}")

    @slow
    def test_cukiln_link_from_the_command_on_path(self):
        """tests/ports/test_python.py runs this with the environment that has the wheel."""
        prefix = os.environ.get("CUKILN_WHEEL_PREFIX", BUILD)
        self.env["PATH"] = f"{prefix}/bin:{os.environ['PATH']}"
        self.check_function("Ninja", "-DWAY=cukiln-link")
        self.assertIn(f"={prefix}/share/cukiln-link\n", (self.dir / "b/CMakeCache.txt").read_text())

    @slow
    def test_cukiln_link_from_a_subdirectory(self):
        """A project file is read there too, before the build has made the command."""
        self.write("app/one.ptx", PTX % (90, "one"))
        self.write("app/cukiln.json", {"name": "listed", "areas": {"one": "one.ptx"}})
        with (self.dir / "app/CMakeLists.txt").open("a") as project:
            project.write("enable_language(C)\ncukiln_add_table(table PROJECT cukiln.json)\n")
        self.check_function("Ninja Multi-Config", "-DWAY=subdirectory", f"-DCUKILN={SOURCE}", folder="Debug/")
        self.cukiln("audit", "b/Debug/libtable.a", "--manifest", "b/table.table/Debug/listed.manifest.json")


class Misuse(Case):
    def test_what_cannot_work_is_refused(self):
        self.write("a.c", "")
        for call, says in (("archive", "does not link that target"), ("app NAME", "no value for NAME"),
                           ("app QUIET", "unknown keyword"), ("app NAME $<CONFIG>", "no generator expressions"),
                           ("app)\ncukiln_link(app", "called already")):
            self.write("CMakeLists.txt", f"""cmake_minimum_required(VERSION 3.22)
                project(app NONE)
                find_package(cukiln-link REQUIRED)
                add_library(archive STATIC a.c)
                add_executable(app a.c)
                cukiln_link({call})""")
            self.sh("cmake", "-B", "b", f"-DCMAKE_PREFIX_PATH={BUILD}", status=1, says=says)


main()
