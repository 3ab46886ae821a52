"""Ways of linking the installed libraries, each run against the fake driver."""

import shutil

from support import BUILD, FAKE, SOURCE, Case, main, needs_toolkit

PROJECT = """cmake_minimum_required(VERSION 3.22)
project(app C)
find_package(cukiln REQUIRED)
cukiln_add_table(table GENERATED out)
add_executable(beside app.c)
target_link_libraries(beside PRIVATE table cukiln::device_shared)
add_library(layer STATIC app.c)
target_link_libraries(layer PRIVATE table cukiln::device_shared)
add_executable(layered empty.c)
target_link_libraries(layered PRIVATE layer)

find_package(PkgConfig REQUIRED)
pkg_check_modules(cukiln REQUIRED IMPORTED_TARGET cukiln-rtc)
add_executable(by_pkg_config app.c out/kernels.c compiles.c)
target_include_directories(by_pkg_config PRIVATE out)
target_link_libraries(by_pkg_config PRIVATE PkgConfig::cukiln)
"""


class Libraries(Case):
    @needs_toolkit
    def test_a_program_has_one_error_message_however_it_is_linked(self):
        self.sh("cmake", "--install", BUILD, "--prefix", self.dir / "prefix")
        for folder in "common", "embeds":
            shutil.copytree(SOURCE / "tests/consumers" / folder, self.dir / "app", dirs_exist_ok=True)
        self.write("app/CMakeLists.txt", PROJECT)
        self.write("app/empty.c", "")
        self.write("app/compiles.c", "#include <cukiln/rtc.h>\nint compile(void) { return cukiln_rtc_compile(0, 0); }\n")
        self.build("app/cukiln.json", out="app/out")
        self.sh("cmake", "-S", "app", "-B", "b", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={self.dir}/prefix")
        self.sh("cmake", "--build", "b")
        for program in "beside", "layered", "by_pkg_config":
            self.sh(f"b/{program}", env=FAKE, says="overrun a buffer of 4")
        self.assertNotIn("libcukiln", self.sh("readelf", "-d", "b/by_pkg_config", says="NEEDED"))


main()
