"""A product needs only the C library and the driver, and cukiln's copies of its dependencies stay out of its way."""

import re

from support import BUILD, CFLAGS, FAKE, GENERATED, SOURCE, Case, main

OPEN = """#include "demo.h"
int cukiln_lzma_unpack(void); /* named so that the codec is linked, and never called */
int (*volatile codec)(void);
int run(void) {
    cukiln_runtime *runtime;
    codec = cukiln_lzma_unpack;
    return cukiln_open(&demo_table, NULL, &runtime) || cukiln_preload(runtime, (cukiln_area[]){DEMO_VECTOR}, 1);
}
"""
MAIN = "int run(void);\nint main(void) { return run(); }\n"

# libssl.so puts its error in its own libcrypto's queue, where a second OpenSSL would not find it.
WITH_OPENSSL = """#include <openssl/err.h>
#include <openssl/ssl.h>
int run(void);
int main(void) { return SSL_CTX_new(NULL) || !ERR_get_error() || run(); }
"""

PROJECT = f"""cmake_minimum_required(VERSION 3.22)
project(app C)
find_package(cukiln REQUIRED)
add_compile_options(-w)
add_link_options(LINKER:--no-as-needed)
cukiln_add_table(table GENERATED "{GENERATED}")
add_library(library SHARED open.c)
target_link_libraries(library PRIVATE table cukiln::lzma)
add_executable(program main.c open.c)
target_link_libraries(program PRIVATE table cukiln::lzma)
"""


class Dependencies(Case):
    def setUp(self):
        super().setUp()
        if "CUKILN_STATIC_DEPENDENCIES:BOOL=OFF" in (BUILD / "CMakeCache.txt").read_text():
            self.skipTest("this build links the shared dependencies")
        if any("sanitize" in flag for flag in CFLAGS):
            self.skipTest("its products link no sanitizer")
        self.sh("cmake", "--install", BUILD, "--prefix", "prefix")
        self.env |= {"CMAKE_PREFIX_PATH": str(self.dir / "prefix"), "PKG_CONFIG_PATH": "prefix/lib/pkgconfig"}
        self.write("open.c", OPEN)
        self.write("main.c", MAIN)
        self.write("CMakeLists.txt", PROJECT)

    def needed(self, path):
        names = re.findall(r"NEEDED.*\[(lib\w+)", self.sh("readelf", "-d", path))
        return sorted(set(names) - {"libc", "libdl", "libpthread"})

    def exported(self, path):
        return sorted(re.findall(r" [A-Z] (\w+)", self.sh("nm", "-D", "--defined-only", path)))

    def test_through_cmake(self):
        self.sh("cmake", "-B", "b", "-G", "Ninja")
        self.sh("cmake", "--build", "b")
        self.sh("b/program", env=FAKE)
        self.assertEqual(self.needed("b/program") + self.needed("b/liblibrary.so"), [])
        self.assertEqual(self.exported("b/liblibrary.so"), ["codec", "run"])

        self.sh("cmake", "-B", "b", "-DCUKILN_STATIC_DEPENDENCIES=OFF")
        self.sh("cmake", "--build", "b")
        self.sh("b/program", env=FAKE)
        self.assertEqual(self.needed("b/program"), ["libcrypto", "liblzma", "libzstd"])

    def test_through_pkg_config(self):
        flags = self.sh("pkg-config", "--cflags", "--libs", "cukiln-lzma").split()
        self.sh("cc", "-w", "-c", "-fPIC", "open.c", GENERATED / "demo.c", f"-I{GENERATED}", f"-I{SOURCE}/loader/include")
        link = ["cc", "-Wl,--no-as-needed", "open.o", "demo.o"]
        self.sh(*link, "-shared", *flags, "-o", "library.so")
        self.assertEqual((self.needed("library.so"), self.exported("library.so")), ([], ["codec", "run"]))
        self.sh(*link, "main.c", *flags)
        self.assertEqual(self.needed("a.out"), [])
        self.sh("./a.out", env=FAKE)

        self.write("tls.c", WITH_OPENSSL)
        for openssl in ["-lssl", "-lcrypto"], ["-l:libssl.a", "-l:libcrypto.a"]:
            self.sh(*link, "tls.c", *flags, *openssl)
            self.sh("./a.out", env=FAKE)

    def test_the_shared_libraries(self):
        for name, needs in ("cukiln", []), ("cukiln_lzma", []), ("cukiln_device", ["libcukiln"]):
            self.assertEqual(self.needed(f"prefix/lib/lib{name}.so"), needs)


main()
