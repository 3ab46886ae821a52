"""Every usual way into a product's build: each a tiny project outside the tree, run against the fake driver."""

import re

from support import *

CONSUMERS = SOURCE / "tests/consumers"
LOGGED = {**FAKE, "CUKILN_LOG": "1"}
WORK = "Building|Linking|Compiling|Generating|cukiln build|cc "


class Consumers(Case):
    def install(self):
        self.sh("cmake", "--install", BUILD, "--prefix", self.dir / "first place")
        self.prefix = (self.dir / "first place").rename(self.dir / "moved")
        self.env |= {"CMAKE_PREFIX_PATH": str(self.prefix), "PKG_CONFIG_PATH": str(self.prefix / "lib/pkgconfig")}

    def copy(self, name):
        for folder in "common", name:
            shutil.copytree(CONSUMERS / folder, self.dir / "app", dirs_exist_ok=True)

    def cmake(self, *options, generator="Ninja"):
        self.sh("cmake", "-S", "app", "-B", "b", "-G", generator, *options)
        return ["cmake", "--build", "b", "-j2"]

    def digest(self, program):
        self.sh(program, env=LOGGED, says="loaded vector.compute_80.sm_90.cubin")
        return re.search(r"digest (\w+)", self.err)[1]

    def follows_edits(self, build, program, compiles_main=r"main\.c\.o\b"):
        """Returns what the builds that did work printed."""
        first_log = self.sh(*build)
        self.assertRegex(first_log, WORK)
        first = self.digest(program)
        self.assertNotRegex(self.sh(*build), WORK)
        self.write("app/include/factor.h", "#define FACTOR 3\n")
        second_log = self.sh(*build)
        self.assertRegex(first_log, compiles_main)
        self.assertNotRegex(second_log, compiles_main)
        self.assertNotEqual(self.digest(program), first)
        self.assertNotRegex(self.sh(*build), WORK)
        return first_log + second_log

    @needs_toolkit
    def test_find_package(self):
        self.install()
        for generator in "Ninja", "Unix Makefiles":
            self.copy("cmake")
            self.assertNotIn("jobserver", self.follows_edits(self.cmake("-DWAY=package", generator=generator), "b/app"))
            self.digest("b/app_shared")
            area = self.json("list", "b/full.table/named.manifest.json")["tables"][0]["areas"][0]
            self.assertEqual((keys(area), area["define"], area["tier_define"], area["instantiate"]),
                             (["75:90", "80", "80:90"], ['TEXT="a, b"', "OWN=1"], {"75": ["OLD=1"]}, {"fill_i": "fill<int, 2>"}))
            self.cukiln("audit", "b/libfull.a", "--manifest", "b/full.table/named.manifest.json")
            shutil.rmtree(self.dir / "b")

    @needs_toolkit
    def test_the_targets_settings_reach_the_kernels(self):
        self.install()
        source = """#include <first.h>
            #include <cassert>
            static_assert(PAIR(1, 2) == 3 && sizeof TEXT == sizeof "a, 'b' $c", "the definitions arrive whole");
            extern "C" __global__ void NAME(int *p) { check(*p); }"""
        tables = {"from_sources": "_2d_", "from_area": "own", "from_project": "listed"}

        def manifests():
            return {table: json.loads((self.dir / f"b/kernels/{table}.table/{table}.manifest.json").read_text()) for table in tables}

        results = []
        for generator, checkout in ("Ninja", "app"), ("Unix Makefiles", "other/place"):
            shutil.copytree(CONSUMERS / "settings", self.dir / checkout)
            self.write(f"{checkout}/kernels/2d+.cu", source)
            self.write(f"{checkout}/kernels/cukiln.json", {"tiers": [80], "sms": [80], "areas": {"listed": "2d+.cu"}})
            # The assertion puts this header's path in the PTX.
            header = self.write(f"{checkout}/R&D's, #1/first.h", "#include <cassert>\n#include <second.h>\n#include <third.h>\n"
                                "__device__ void check(int x) { assert(x); }\n")
            self.write(f"{checkout}/system/second.h", "")
            self.write(f"{checkout}/imported/third.h", "")
            configure = ["cmake", "-S", checkout, "-B", "b", "-G", generator]
            build = ["cmake", "--build", "b", "-j2"]
            self.sh(*configure)
            self.sh(*build)
            results.append(manifests())
            for table, manifest in results[-1].items():
                (area,) = manifest["areas"]
                self.assertEqual((area["name"], area["kernels"][0]["name"]), (tables[table], "other"))
                self.assertEqual(area["include"], ["../R&D's, #1", *area["system_include"]])
                self.assertEqual(area["system_include"], ["../system", "../imported"])
                self.assertNotRegex(json.dumps(area), r"\.table|\$include")
            self.sh(*configure)
            self.assertNotRegex(self.sh(*build), WORK)
            header.touch()
            self.sh(*build, says="Building the kernel table")
            self.sh(*configure, "-DCMAKE_BUILD_TYPE=Debug")
            self.sh(*build, "--target", "from_project")
            self.assertEqual(manifests()["from_project"]["areas"][0]["kernels"][0]["name"], "debug")
            shutil.rmtree(self.dir / "b")
            self.env["CUKILN_CACHE_DIR"] += ".other"
        self.assertEqual(*results)

    @needs_toolkit
    def test_an_edit_during_a_cmake_build_is_built_by_the_next(self):
        self.install()
        self.write("R&D/CMakeLists.txt", """cmake_minimum_required(VERSION 3.22)
            project(app C)
            find_package(cukiln REQUIRED)
            cukiln_add_table(kernels SOURCES a.ptx SMS 80 OPTIONS --no-cache --launcher ../edit)""")
        self.script("edit", f'if [ -e "{self.dir}/late" ]; then mv "{self.dir}/late" "{self.dir}/R&D/a.ptx"; fi; exec "$@"')
        for generator in "Ninja", "Unix Makefiles":
            self.write("R&D/a.ptx", PTX % (80, "k"))
            self.sh("cmake", "-S", "R&D", "-B", "b", "-G", generator)
            self.sh("cmake", "--build", "b")
            self.write("R&D/a.ptx", PTX % (80, "k") + "// changed\n")
            self.write("late", PTX % (80, "late"))
            logs = [self.sh("cmake", "--build", "b") for _ in range(3)]
            self.assertEqual(["Building the kernel table" in log for log in logs], [True, True, False], generator)
            self.assertIn("KERNELS_A_LATE", (self.dir / "b/kernels.table/kernels.h").read_text())
            shutil.rmtree(self.dir / "b")

    @needs_toolkit
    def test_add_subdirectory_leaves_the_parent_alone(self):
        self.copy("cmake")
        self.follows_edits(self.cmake("-DWAY=subdirectory", f"-DCUKILN={SOURCE}", "-DCMAKE_CUDA_ARCHITECTURES=all"), "b/app")
        self.assertRegex((self.dir / "b/CMakeCache.txt").read_text(), "CMAKE_BUILD_TYPE:STRING=\n")
        self.assertNotIn("-Wconversion", (self.dir / "b/build.ninja").read_text())
        self.sh("cmake", "--install", "b", "--prefix", self.dir / "installed")
        self.assertFalse((self.dir / "installed").exists())

    @needs_toolkit
    def test_fetch_content_while_cross_compiling(self):
        for name in "cmake", "compiler", "loader", "tools":
            shutil.copytree(SOURCE / name, self.dir / "origin" / name)
        shutil.copy(SOURCE / "CMakeLists.txt", self.dir / "origin")
        self.sh("sh", "-c", "git init -qb main && git add . && git -c user.name=test -c user.email=test@localhost commit -qm all", cwd="origin")
        self.copy("cmake")
        self.sh(*self.cmake("-DWAY=fetch", f"-DCUKILN=file://{self.dir}/origin", "-DCMAKE_SYSTEM_NAME=Linux", f"-DCUKILN_EXECUTABLE={CUKILN}"))
        self.digest("b/app")
        self.assertEqual(list((self.dir / "b").rglob("*verbs.a")), [])

    def test_generated_needs_no_toolkit_and_no_jansson_and_plug_ins_keep_their_own(self):
        self.copy("plugin")
        self.env["CUDA_HOME"] = "/nowhere"
        self.sh(*self.cmake(f"-DCUKILN={SOURCE}", "-DCUKILN_JANSSON_INCLUDE=OFF"))
        self.sh("b/host", "b/libone.so", "b/libtwo.so", env=LOGGED, says=["loaded vector.compute_90.sm_90", "loaded one.compute_90a.sm_90"])
        self.assertEqual(re.findall(r"NEEDED.*\[(lib\w+)", self.sh("readelf", "-d", "b/libone.so")), ["libc"])
        self.assertEqual(re.findall(r" [A-Z] (\w+)", self.sh("nm", "-D", "--defined-only", "b/libone.so")), ["plugin_run"])

    @needs_toolkit
    def test_make_with_pkg_config(self):
        self.install()
        self.copy("make")
        self.assertNotIn("jobserver", self.follows_edits(["make", "-C", "app", "-j2"], "app/app", compiles_main=r"-o main\.o\b"))
        self.assertNotRegex(self.sh("nm", "app/app", says="cukiln_open"), "cukiln_(alloc|upload|rtc|device)")

    @needs_toolkit
    def test_meson(self):
        self.install()
        self.copy("meson")
        self.sh("meson", "setup", "b", "app", env={"PATH": f"{self.prefix}/bin:{os.environ['PATH']}"})
        self.follows_edits(["ninja", "-C", "b"], "b/app")

    @needs_toolkit
    def test_cpp_beside_the_cuda_runtime(self):
        self.install()
        self.copy("cpp")
        toolkit = self.toolkit()
        self.sh(*self.cmake(f"-DCUDA_INCLUDE={next(toolkit.rglob('cuda_runtime_api.h')).parent}",
                            f"-DCUDA_RUNTIME={next(toolkit.rglob('libcudart.so.*'))}"))
        self.digest("b/app")

    @needs_toolkit
    def test_packages_build_the_readmes_example(self):
        readme = (SOURCE / "README.md").read_text()
        for name, language in ("saxpy.cu", "cuda"), ("main.c", "c"), ("CMakeLists.txt", "cmake"):
            self.write(f"app/{name}", re.search(f"```{language}\n(.*?)```", readme, re.S)[1])
            self.assertEqual((self.dir / "app" / name).read_text(), (SOURCE / "examples/first" / name).read_text())
        self.sh("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", self.dir / "packages")
        self.sh("dpkg-deb", "-x", next(self.dir.glob("packages/*.deb")), "deb")
        self.sh("tar", "xf", next(self.dir.glob("packages/*.tar.gz")))
        for prefix in self.dir / "deb/usr", next(self.dir.glob("cukiln-*")):
            self.sh(*self.cmake(f"-DCMAKE_PREFIX_PATH={prefix}"))
            self.sh("b/app", env=LOGGED, says="loaded saxpy.compute_90.sm_90.cubin")
            self.sh(prefix / "bin/cukiln", "audit", "b/app", "--manifest", "b/kernels.table/kernels.manifest.json")
            self.assertTrue((prefix / "share/man/man1/cukiln.1").exists())
            shutil.rmtree(self.dir / "b")

    @needs_toolkit
    def test_generated_code_and_headers_compile_with_no_warning(self):
        self.copy("make")
        include = next(self.toolkit().rglob("nvrtc.h")).parent
        headers = ["cukiln/cukiln.h", "cukiln/device.h", "cukiln/rtc.h", "cuda.h"]
        for n, order in enumerate((headers, headers[::-1])):
            self.write(f"order{n}.c", "".join(f"#include <{name}>\n" for name in order) + "CUfunction f; struct CUfunc_st **p = &f;\n")
        for embed in "array", "incbin", "file":
            self.build("app/vector.cu", "-Iapp/include", "--tiers", "80", "--sms", "90", "--embed", embed)
            for compiler in "gcc -std=c11", "clang -std=c11", "g++ -xc++ -std=c++17", "clang++ -xc++ -std=c++17":
                flags = [*compiler.split(), "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-Iout", LOADER[0]]
                self.sh(*flags, "out/kernels.c", "app/main.c", "-xnone", *LOADER[1:])
                if embed == "file":
                    self.sh(*flags, f"-isystem{include}", f"-I{SOURCE}/compiler/include", "-fsyntax-only", "order0.c", "order1.c")
                else:
                    self.digest("./a.out")

    def test_the_interface_is_the_released_one(self):
        """A line may be added to the list, and never changed or removed."""
        header = (SOURCE / "loader/include/cukiln/cukiln.h").read_text()
        released = (SOURCE / "tests/interface.txt").read_text().splitlines()
        expressions = [line.split(" = ")[0] for line in released if " = " in line]
        statuses = set(re.findall(r"(CUKILN_ERROR_\w+) =", header))
        self.assertIn("CUKILN_ERROR_DAMAGED", statuses)
        self.assertLessEqual(statuses, set(expressions))
        prints = "".join(f'printf("{e} = %zu\\n", (size_t){e});\n' for e in expressions)
        includes = "".join(f"#include <{name}.h>\n" for name in ("cukiln/catalog", "cukiln/device", "cukiln/rtc", "stdio"))
        self.sh("cc", self.write("abi.c", f"{includes}int main(void) {{\n{prints}}}"), LOADER[0], f"-I{SOURCE}/compiler/include")
        found = self.sh("./a.out").splitlines()
        for library in "cukiln", "cukiln_device", "cukiln_lzma", "cukiln_rtc":
            path = BUILD / f"lib/lib{library}.so"
            soname = re.search(r"soname: \[(.*)\]", self.sh("readelf", "-d", path))[1]
            found += [f"{soname} {name}" for name in re.findall(r" [B-Z] (\S+)", self.sh("nm", "-D", "--defined-only", path))]
        self.assertEqual(sorted(found), sorted(released))

    def linked_by(self, *calls):
        """The object that a program with just these calls takes from the static libraries."""
        libraries = [BUILD / "lib/libcukiln_device.a", BUILD / "lib/libcukiln.a"]
        self.sh("ld", "-r", *(f"-ucukiln_{call}" for call in ("open", "close", *calls)), *libraries, "-o", "linked.o")
        return "linked.o"

    def test_each_part_is_linked_only_if_called(self):
        parts = ["launch", "kernel_named", "global", "kernel_query", "alloc", "event_create", "pinned_alloc", "fill", "copy_on_device", "upload",
                 "catalog_close"]
        for part in "function", *parts:
            defined = self.sh("nm", "--defined-only", self.linked_by(part))
            found = [other for other in parts if f" cukiln_{other}\n" in defined]
            self.assertEqual(found, [part] if part in parts else [])

    @needs_toolkit
    def test_a_driver_function_of_the_wrong_type_does_not_compile(self):
        include = next(self.toolkit().rglob("nvrtc.h")).parent
        self.write("entry.c", """#include <cuda.h>
            #include <cukiln/cukiln.h>
            typedef CUresult (*older)(unsigned *, unsigned);
            int main(void) {
                POINTER allocate;
                CUdeviceptr address;
                return CUKILN_DRIVER_FUNCTION(cuMemAlloc, &allocate) || allocate(&address, 4) != CUDA_ERROR_NOT_INITIALIZED;
            }\n""")
        for compiler in "gcc -std=c11", "clang -std=c11", "g++ -xc++ -std=c++17", "clang++ -xc++ -std=c++17":
            flags = [*compiler.split(), f"-isystem{include}", LOADER[0], "entry.c"]
            self.sh(*flags, "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-DPOINTER=CUKILN_DRIVER_TYPE(cuMemAlloc)", "-xnone", *LOADER[1:])
            self.sh("./a.out", env=FAKE)
            self.sh(*flags, "-fsyntax-only", "-DPOINTER=older", status=1, says="CUKILN_DRIVER_FUNCTION")

    def test_the_core_is_small_and_runs_nothing_by_itself(self):
        sizes = re.findall(r"^\.(?:text|rodata)\S* +(\d+)", self.sh("size", "-A", self.linked_by("function")), re.M)
        self.assertIn(sum(map(int, sizes)), range(1, 48 * 1024))
        code = re.findall(r"^\.text\S* +(\d+)", self.out, re.M)
        self.assertIn(sum(map(int, code)), range(1, 38000))
        self.assertNotRegex(self.sh("readelf", "-SW", BUILD / "lib/libcukiln.a", says=".text"), r"\.(init|fini)_array")
        self.assertNotRegex(self.sh("nm", "-u", BUILD / "lib/libcukiln.a", says=" U dlopen\n"), r" (_?exit|abort|atexit|getenv|cu[A-Z]\w+)\n")


main()
