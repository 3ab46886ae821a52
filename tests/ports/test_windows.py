"""Products for Windows, built against an installed cukiln and run under wine. ci/ports prepares all that."""

import os
import re
import shutil
from pathlib import Path

from support import CUKILN, SOURCE, Case, main, needs_toolkit

PORTS = Path(os.environ["CUKILN_PORTS_DIR"])
TOOLCHAINS = {"windows": SOURCE / "cmake/toolchains/mingw.cmake", "msvc": SOURCE / "tests/windows/clang-cl.cmake"}
DRIVER = Path(os.environ["WINEPREFIX"]) / "drive_c/windows/system32/nvcuda.dll"
DEMO = PORTS / "windows/bin/demo.exe"


class Windows(Case):
    def imports(self, program):
        return {name.lower() for name in re.findall(r"DLL Name: (\S+)", self.sh("x86_64-w64-mingw32-objdump", "-p", program))}

    def build_products(self, port):
        for folder in "common", "embeds":
            shutil.copytree(SOURCE / "tests/consumers" / folder, self.dir / "app", dirs_exist_ok=True)
        for embed, compress in ("array", "fast"), ("incbin", "smallest"), ("file", "smallest"):
            self.build("app/cukiln.json", "--embed", embed, "--compress", compress, out=f"app/{embed}")
        self.sh("cmake", "--install", PORTS / port, "--prefix", self.dir / "prefix")
        self.sh("cmake", "-S", "app", "-B", "b", "-G", "Ninja", "--toolchain", TOOLCHAINS[port], "-DCMAKE_BUILD_TYPE=Release",
                f"-DCMAKE_FIND_ROOT_PATH={PORTS}/windows-libraries/Library", f"-DCMAKE_PREFIX_PATH={self.dir}/prefix")
        self.assertNotIn("warning", self.sh("cmake", "--build", "b"))
        shutil.copytree(self.dir / "prefix/bin", self.dir / "b", dirs_exist_ok=True)
        shutil.copy(self.dir / "app/file/kernels.cukiln", self.dir)

    def every_product_runs_and_is_audited(self, port):
        self.build_products(port)
        for embed in "array", "incbin", "file":
            for linkage in "static", "dll":
                program = f"b/{embed}_{linkage}.exe"
                self.sh("wine", program, env={"CUKILN_LOG": "1"}, says="loaded vector.compute_80.sm_90.cubin")
                self.assertIn("overrun a buffer of 4", self.out)
                self.assertEqual("cukiln.dll" in self.imports(program), linkage == "dll")
                self.assertNotIn("nvcuda.dll", self.imports(program))
                self.cukiln("audit", "kernels.cukiln" if embed == "file" else program, "--manifest", f"app/{embed}/kernels.manifest.json")
        self.sh("wine", "b/array_dll.exe", env={"CUKILN_LOG": "1", "CUKILN_FORCE_PTX_JIT": "1"}, says="loaded vector.compute_80.ptx")

    @needs_toolkit
    def test_mingw(self):
        self.every_product_runs_and_is_audited("windows")

    @needs_toolkit
    def test_msvcs_dialect(self):
        self.every_product_runs_and_is_audited("msvc")

    def test_the_dlls_export_what_linuxs_libraries_do(self):
        released = (SOURCE / "tests/interface.txt").read_text()
        for port in TOOLCHAINS:
            for library in "cukiln", "cukiln_device":
                listing = self.sh("x86_64-w64-mingw32-objdump", "-p", PORTS / port / f"bin/{library}.dll")
                exported = re.findall(r"^\t\[ *\d+\] (\w+)$", listing, re.MULTILINE)
                self.assertGreater(len(exported), 10)
                self.assertCountEqual(exported, re.findall(rf"^lib{library}\.so\.2 (cukiln_\w+)", released, re.MULTILINE))

    def test_the_driver_comes_from_system32_alone(self):
        self.sh("wine", DEMO, status=1, says="Fake 0, sm_90")  # the fake runs no kernel, so the sums are wrong
        self.addCleanup(shutil.copy, PORTS / "windows/fake/nvcuda.dll", DRIVER)
        shutil.move(DRIVER, self.dir)
        shutil.copy(DEMO, self.dir)
        self.sh("wine", "demo.exe", says=["No kernel ran", "no NVIDIA driver: nvcuda.dll in System32"])

    def test_audit_reads_a_stripped_program_and_finds_a_changed_byte(self):
        manifest = SOURCE / "generated/demo.manifest.json"
        self.sh("x86_64-w64-mingw32-strip", "-o", "demo.exe", DEMO)
        self.cukiln("audit", "demo.exe", "--manifest", manifest)
        program = bytearray((self.dir / "demo.exe").read_bytes())
        digest = bytes.fromhex(self.json("list", "demo.exe")["tables"][0]["areas"][0]["digest"])
        program[program.index(digest) + 1000] ^= 1
        self.sh(CUKILN, "audit", self.write("demo.exe", bytes(program)), "--manifest", manifest, status=1)


main()
