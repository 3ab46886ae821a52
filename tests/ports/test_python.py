"""pip makes both wheels from a git URL, and the example's wheel with them. All then run on the fake driver."""

import os
import shutil
import sys
import zipfile
from urllib.parse import quote

from support import BUILD, FAKE, SOURCE, Case, main

TESTS = SOURCE / "tests/python"
RUN_EXAMPLE = """
from arrays import ByExchange
from saxpy import saxpy
x, y = ByExchange(), ByExchange()
x.shape = y.shape = (10, 100)
saxpy(2, x, y)
"""
# mypy must refuse each line that is marked, and no other.
TYPED = """
import numpy
from kernels import table
x = numpy.zeros(4)
table.kernels.blend[1, (2, 2)](4, 2.0, x, None, out=x)
table.kernels.fill("int", 3)[1, 1](x)
table.kernels.ns_gain.write(numpy.int32(1))
table.kernels.blend[1, 1](2.0, 4, x, x, x)  # type: ignore
table.kernels.blend[1, 1](4, 2.0, x, x)  # type: ignore
table.kernels.blend[1.5, 1](4, 2.0, x, x, x)  # type: ignore
table.kernels.blnd  # type: ignore
"""


class Python(Case):
    def python(self, environment, *words, **more):
        return self.sh(self.dir / environment / "bin/python", *words, **more)

    def commit_working_tree(self):
        """Gives the URL of a repository with the working tree's files as they are now."""
        for name in self.sh("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=SOURCE).splitlines():
            if (SOURCE / name).is_file():
                self.write(f"origin/{name}", (SOURCE / name).read_bytes())
        self.sh("sh", "-c", "git init -q && git add . && git -c user.name=test -c user.email=test@localhost commit -qm all", cwd="origin")
        return f"git+file://localhost{quote(str(self.dir))}/origin"

    def check_the_command(self):
        version = self.python("tools", "-c", "from importlib.metadata import version; print(version('cukiln'))")
        self.sh("cukiln", "--version", says=version.strip())
        self.sh("cukiln", "doctor", env=FAKE, says=[f"{self.dir}/tools/lib/", "site-packages/nvidia/cu13"])
        include = self.python("tools", "-c", "import cukiln; print(cukiln.include_path())").strip()
        self.sh("cc", "-fsyntax-only", f"-I{include}", self.write("use.c", "#include <cukiln/catalog.h>\n"))
        for library in "cukiln", "cukiln_device", "cukiln_lzma":
            self.python("tools", "-c", f"import ctypes, cukiln; ctypes.CDLL(cukiln.library_path('{library}'))")
        if os.environ.get("CUKILN_WITH_TOOLKIT"):
            self.sh(sys.executable, SOURCE / "tests/command/test_consumers_link.py", "-k", "on_path",
                    env={"CUKILN_BUILD_DIR": str(BUILD), "CUKILN_WITH_TOOLKIT": "1", "CUKILN_ALL_WAYS": "1",
                         "CUKILN_WHEEL_PREFIX": str(self.dir / "tools")})
        else:
            print("Skipped the wheel's CMake package, since it needs the CUDA toolkit.")

    def repair_the_runtime(self):
        self.sh("auditwheel", "repair", *self.dir.glob("built/cukiln_runtime-*.whl"), "-w", "wheels")
        (wheel,) = self.dir.glob("wheels/cukiln_runtime-*-abi3-manylinux*.whl")
        self.assertLess(wheel.stat().st_size, 1e6)
        with zipfile.ZipFile(wheel) as archive:
            names = archive.namelist()
            self.assertEqual([name for name in names if ".so" in name], ["cukiln_runtime/_native.abi3.so"])
            self.assertNotIn(b"Requires-Dist", archive.read(next(name for name in names if name.endswith("/METADATA"))))

    def build_and_audit_the_example(self):
        shutil.copytree(SOURCE / "examples/python", self.dir / "example", ignore=shutil.ignore_patterns("build"))
        self.python("tools", "-m", "pip", "wheel", "--no-build-isolation", "--no-deps", "./example", "-w", "wheels")
        self.sh("cukiln", "audit", "wheels/saxpy-1.0-py3-none-any.whl", "--manifest", "example/build/kernels/kernels.manifest.json",
                "--require-cubins", "80,90")
        shutil.rmtree(self.dir / "example")

    def test_from_a_git_url_to_a_launch(self):
        url = self.commit_working_tree()
        for name in "CUDACXX", "CUDA_HOME", "CUDA_PATH", "PYTHONPATH":
            self.env.pop(name, None)
        self.env["PATH"] = f"{self.dir}/tools/bin:{self.env['PATH']}"
        self.sh(sys.executable, "-m", "venv", "tools", "product")
        self.python("tools", "-m", "pip", "install", "--no-compile", f"cukiln[cuda13] @ {url}", "setuptools>=70.1", "auditwheel", "patchelf",
                    "mypy==1.18.*")
        self.python("tools", "-m", "pip", "wheel", f"cukiln-runtime @ {url}#subdirectory=python/runtime", "-w", "built")
        shutil.rmtree(self.dir / "origin")
        self.check_the_command()
        self.repair_the_runtime()
        self.build_and_audit_the_example()

        two_gpus = {**FAKE, "FAKE_CUDA_SMS": "80,90", "PYTHONPATH": str(TESTS)}
        self.python("product", "-m", "pip", "install", "--no-index", "--find-links", "wheels", "saxpy")
        self.python("product", "-c", RUN_EXAMPLE, env={**two_gpus, "CUKILN_LOG": "launches"},
                    says=["loaded saxpy.compute_80.sm_80.cubin", "grid 4x1x1, block 256x1x1", "(1000, 2, 0x"])

        self.python("product", "-m", "pip", "install", "--no-compile", "numpy")
        self.sh("cukiln", "build", TESTS / "cukiln.json", "--bindings", "python", "-o", "out")
        self.python("product", TESTS / "test_runtime.py", self.dir / "out", env=two_gpus)
        self.write("out/typed.py", TYPED)
        self.sh("mypy", "--python-executable", self.dir / "product/bin/python", "--warn-unused-ignores", "typed.py", cwd="out")


main()
