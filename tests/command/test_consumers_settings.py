"""CMake's settings for CUDA reach a table, in a project that does not enable the language."""

import json
import shutil

from support import BUILD, KERNEL, Case, keys, main, needs_toolkit

START = "cmake_minimum_required(VERSION 3.22)\nproject(app C)\nfind_package(cukiln REQUIRED)\n"

LANGUAGE_TESTS = """
set(CMAKE_CUDA_ARCHITECTURES 90a-virtual)
set(CMAKE_CUDA_FLAGS "-DBY_FLAGS --fmad=false")
add_compile_options(-Wall "SHELL:-D BY_OPTIONS=a,b" $<$<COMPILE_LANGUAGE:CUDA>:--ftz=true> $<$<COMPILE_LANGUAGE:C>:-DONLY_C>)
add_compile_definitions($<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:BY_FOLDER>)
add_subdirectory(kernels)

add_library(linked INTERFACE)
target_compile_definitions(linked INTERFACE $<$<COMPILE_LANGUAGE:CXX,CUDA>:BY_LINK> $<$<NOT:$<COMPILE_LANGUAGE:CUDA>>:ONLY_C>)
target_include_directories(linked SYSTEM INTERFACE $<$<COMPILE_LANGUAGE:CUDA>:${CMAKE_SOURCE_DIR}/late>)
add_library(unlinked INTERFACE)
target_compile_definitions(unlinked INTERFACE $<$<COMPILE_LANGUAGE:CUDA>:ONLY_C>)
target_link_libraries(kernels PRIVATE $<$<CONFIG:Release>:linked> $<$<CONFIG:Debug>:unlinked>)
target_include_directories(kernels SYSTEM PRIVATE vendor)
target_include_directories(kernels PRIVATE own)
"""

KERNELS = """
add_library(seen::here INTERFACE IMPORTED)
target_compile_definitions(seen::here INTERFACE $<$<COMPILE_LANGUAGE:CUDA>:BY_IMPORT>)
cukiln_add_table(kernels SOURCES k.cu)
target_link_libraries(kernels PRIVATE seen::here)
"""

CHECKS = """#include <chosen.h>
#include <late.h>
#if defined(ONLY_C) || !(NDEBUG && BY_FLAGS && BY_FOLDER && BY_LINK && BY_IMPORT && CHOSEN == 2 && defined(BY_OPTIONS))
#error a setting is wrong
#endif
__global__ void k() {}
"""


@needs_toolkit
class Settings(Case):
    def setUp(self):
        super().setUp()
        self.sh("cmake", "--install", BUILD, "--prefix", "prefix")
        self.env["CMAKE_PREFIX_PATH"] = str(self.dir / "prefix")

    def area(self, folder):
        return json.loads(next((self.dir / folder).glob("*.manifest.json")).read_text())["areas"][0]

    def test_flags_conditions_and_system_folders(self):
        self.write("app/kernels/CMakeLists.txt", KERNELS)
        self.write("app/kernels/k.cu", CHECKS)
        self.write("app/late/late.h", "")
        for folder, value in ("vendor", 1), ("own", 2):
            self.write(f"app/{folder}/chosen.h", f"#define CHOSEN {value}\n")
        for generator in "Ninja", "Unix Makefiles":
            self.write("app/CMakeLists.txt", START + LANGUAGE_TESTS)
            self.sh("cmake", "-S", "app", "-B", "b", "-G", generator, "-DCMAKE_BUILD_TYPE=Release")
            self.sh("cmake", "--build", "b")
            area = self.area("b/kernels/kernels.table")
            self.assertEqual((keys(area), area["system_include"]), (["90a"], ["../vendor", "../late"]))
            self.assertEqual(area["flags"], ["-forward-unknown-to-host-compiler", "--fmad=false", "--ftz=true"])
            self.assertIn("BY_OPTIONS=a,b", area["define"])
            self.assertNotIn("kernel table", self.sh("cmake", "--build", "b"))

            # No property of the target changes with this.
            self.write("app/CMakeLists.txt", START + LANGUAGE_TESTS.replace("SYSTEM PRIVATE", "PRIVATE"))
            self.sh("cmake", "--build", "b", status=1 if generator == "Ninja" else 2, says="a setting is wrong")
            shutil.rmtree(self.dir / "b")

    def test_each_configuration_of_a_cross_config_build_has_its_own_table(self):
        self.write("app/k.cu", "__global__ void k(int *p) { *p = TILE; }\n")
        self.write("app/main.c", '#include "kernels.h"\nint main(void) { return TILE; }\n')
        self.write("app/CMakeLists.txt", START + """
            cukiln_add_table(kernels SOURCES k.cu COMPILER nvrtc TIERS 80 SMS none DEFINE TILE=7)
            target_compile_definitions(kernels PRIVATE IN_$<CONFIG>)
            add_executable(app main.c)
            target_link_libraries(app PRIVATE kernels)""")
        self.sh("cmake", "-S", "app", "-B", "b", "-G", "Ninja Multi-Config", "-DCMAKE_CONFIGURATION_TYPES=Debug;Release",
                "-DCMAKE_CROSS_CONFIGS=all")
        self.sh("ninja", "-C", "b", "-f", "build-Debug.ninja", "app:all")
        self.sh("b/Release/app", status=7)
        self.assertEqual(self.area("b/kernels.table/Debug")["define"], ["IN_Debug", "TILE=7"])
        self.assertEqual(self.area("b/kernels.table/Release")["define"], ["IN_Release", "NDEBUG", "TILE=7"])
        self.cukiln("audit", "b/Release/libkernels.a", "--manifest", "b/kernels.table/Release/kernels.manifest.json")

    def test_the_command_reads_a_project_file_for_cmake(self):
        self.write("CMakeLists.txt", START + """
            cukiln_add_table(target PROJECT cukiln.json)
            get_property(manifest TARGET target PROPERTY CUKILN_MANIFEST)
            get_property(libraries TARGET target PROPERTY LINK_LIBRARIES)
            message("${manifest} ${libraries}.")""")
        areas = {"areas": {"made": "generated later.cu"}}
        for content, says in ((json.dumps(areas), "/target.manifest.json cukiln::cukiln."),
                              ("\ufeff" + json.dumps({"name": "kernels", "compress": "Smallest", **areas}),
                               "/kernels.manifest.json cukiln::cukiln;cukiln::lzma.")):
            self.write("cukiln.json", content)
            self.sh("cmake", "-B", "b", says=says)
        self.write("cukiln.json", {"compres": "best", **areas})
        self.sh("cmake", "-B", "b", status=1, says="compres")

    def test_bindings_can_be_depended_on_and_withheld_ptx_is_kept(self):
        self.write("k.cu", KERNEL % 1)
        self.write("cukiln.json", {"compiler": "nvrtc", "archs": "9.0", "embed": "file", "bindings": "rust", "areas": {"k": "k.cu"}})
        self.write("CMakeLists.txt", START + """
            cukiln_add_table(one SOURCES k.cu BINDINGS python rust EMBED file COMPILER nvrtc ARCHS 9.0)
            cukiln_add_table(two PROJECT cukiln.json KEEP_PTX "kept ptx")""")
        self.sh("cmake", "-B", "b", "-G", "Ninja")
        self.sh("ninja", "-C", "b", "one.table/one.py", "one.table/one.rs", "one.table/one.cukiln", "two.table/two.rs")
        self.sh("ninja", "-C", "b", "one_generate", "two_generate", says="no work to do")
        self.sh("cmake", "-B", "m", "-G", "Unix Makefiles")
        for folder in "b", "m":
            build = ["cmake", "--build", folder, "--target", "two_generate"]
            for _ in range(2):
                self.sh(*build)
                self.assertEqual([path.name.split(".")[1] for path in self.dir.glob(f"{folder}/kept ptx/*.ptx")], ["compute_90"])
                self.assertNotIn("kernel table", self.sh(*build))
                shutil.rmtree(self.dir / folder / "kept ptx")

    def test_a_sources_properties_reach_its_area_and_the_tables_macros_precede_every_header(self):
        self.write("k.cu", '#include <v.h>\nstatic_assert(SRC + BY_FLAGS + V == 3 && sizeof TEXT == 4, "");\n' + KERNEL % 1)
        self.write("plain.cu", "#ifdef SRC\n#error\n#endif\n" + KERNEL % 1)
        self.write("first/v.h", "#define V 1\n")
        self.write("second/v.h", "#define V 2\n")
        self.write("main.c", '#ifdef BIG\nenum { SEEN = BIG };\n#else\nenum { SEEN };\n#endif\n#include "kernels.h"\n'
                   "int main(void) { return SEEN; }\n")
        self.write("cukiln.json", {"name": "kernels", "compiler": "nvrtc", "archs": "80-virtual", "define": "BIG=7",
                                   "areas": {"k": "k.cu"}})
        self.write("CMakeLists.txt", START + """
            cukiln_add_table(kernels SOURCES k.cu plain.cu COMPILER nvrtc ARCHS 80-virtual DEFINE BIG=7)
            cukiln_add_table(listed PROJECT cukiln.json)
            target_include_directories(kernels PRIVATE second)
            set_source_files_properties(k.cu PROPERTIES COMPILE_DEFINITIONS $<$<COMPILE_LANGUAGE:CUDA>:SRC=1>
              COMPILE_OPTIONS "--use_fast_math;-D;TEXT=\\\\\\"abc\\\\\\"" COMPILE_FLAGS -DBY_FLAGS INCLUDE_DIRECTORIES "${PROJECT_SOURCE_DIR}/first")
            foreach(program IN ITEMS app opted_out other)
              add_executable(${program} main.c)
              target_link_libraries(${program} PRIVATE kernels)
            endforeach()
            target_compile_definitions(opted_out PRIVATE CUKILN_NO_TABLE_MACROS)
            target_compile_definitions(other PRIVATE BIG=6)
            add_executable(by_file main.c)
            target_link_libraries(by_file PRIVATE listed)
            cukiln_add_table(above SOURCES plain.cu COMPILER nvrtc ARCHS 80-virtual)
            target_link_libraries(above PRIVATE listed)""")
        self.sh("cmake", "-B", "b", "-G", "Ninja")
        self.sh("ninja", "-C", "b", "app", "opted_out", "by_file", "above")
        self.assertEqual(self.area("b/above.table")["define"], ["BIG=7"])
        for program, seen in ("app", 7), ("by_file", 7), ("opted_out", 0):
            self.sh(f"b/{program}", status=seen)
        self.sh("ninja", "-C", "b", "other", status=1, says="BIG has another value")
        for table in "kernels", "listed":
            self.assertIn("--use_fast_math", self.area(f"b/{table}.table")["flags"])


main()
