"""pip installs cukiln and a toolkit into a new environment, and the Python example runs there on the fake driver."""

import shutil
import sys
from urllib.parse import quote

from support import FAKE, SOURCE, Case, main

LAUNCH = """
import ctypes as c, sys
from table import Table
table = Table(*sys.argv[1:])
table.start(1)
kernel = table.kernel("saxpy", "saxpy")
table.launch(kernel, 2, 64, 0, c.c_int(1), c.c_float(2), c.c_void_p(), c.c_void_p())
print("launched")
try:
    table.launch(kernel, 2, 64, 0, c.c_int(1), c.c_double(2), c.c_void_p(), c.c_void_p())
except RuntimeError as error:
    print("refused:", error)
table.close()
"""

# Prints C assertions that hold if the example's structs are the headers' own.
LAYOUTS = """
import ctypes as c, table
print("#include <cukiln/catalog.h>")
for name, kind in dict(table_entry=table.TableEntry, area_entry=table.AreaEntry, kernel_entry=table.KernelEntry,
                       parameter_entry=table.ParameterEntry, variable_entry=table.VariableEntry,
                       launch_config=table.Config, argument=table.Argument, options=table.Options).items():
    if name != "options":
        print(f'_Static_assert(sizeof(cukiln_{name}) == {c.sizeof(kind)}, "{name}");')
    for field, _ in kind._fields_:
        if field != "reserved":
            print(f'_Static_assert(offsetof(cukiln_{name}, {field}) == {getattr(kind, field).offset}, "{field}");')
"""


class Python(Case):
    def install(self):
        """From a git URL, of the working tree's files as they are now."""
        for name in self.sh("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=SOURCE).splitlines():
            if (SOURCE / name).is_file():
                self.write(f"origin/{name}", (SOURCE / name).read_bytes())
        self.sh("sh", "-c", "git init -q && git add . && git -c user.name=test -c user.email=test@localhost commit -qm all", cwd="origin")
        self.sh(sys.executable, "-m", "venv", "env")
        self.sh("env/bin/python", "-m", "pip", "install", f"cukiln[cuda13] @ git+file://localhost{quote(str(self.dir))}/origin")
        shutil.rmtree(self.dir / "origin")

    def test_pip_install_then_build_list_and_launch(self):
        self.install()
        shutil.copytree(SOURCE / "examples/python", self.dir, dirs_exist_ok=True)
        for name in "CUDACXX", "CUDA_HOME", "CUDA_PATH", "PYTHONPATH":
            self.env.pop(name, None)
        version = self.sh("env/bin/python", "-c", "from importlib.metadata import version; print(version('cukiln'))")
        self.sh("env/bin/cukiln", "--version", says=version.strip())
        self.sh("env/bin/cukiln", "doctor", env=FAKE, says=[f"{self.dir}/env/lib/", "site-packages/nvidia/cu13"])

        self.sh("env/bin/cukiln", "build", "saxpy.cu", "--embed", "file", "--tiers", "80", "--sms", "90", "-o", "out")
        table = ["out/kernels.cukiln", self.json("list", "out/kernels.cukiln")["tables"][0]["digest"]]
        self.sh("env/bin/python", "table.py", *table)
        self.assertRegex(self.out, r"\Asaxpy: kernel saxpy\(int\w*, float, .*float.*\*, float ?\*\)\nsaxpy: variable launches, 4 bytes\n\Z")
        self.sh("env/bin/python", "table.py", table[0], "0" * 64, status=1, says="from another build")
        self.sh("env/bin/python", "-c", LAUNCH, *table, env={**FAKE, "FAKE_CUDA_SMS": "75,90", "CUKILN_LOG": "1"},
                says=["device 1", "loaded saxpy.compute_80.sm_90.cubin", "launched\nrefused:"])

        include = self.sh("env/bin/python", "-c", "import cukiln; print(cukiln.include_path())").strip()
        self.sh("cc", "-fsyntax-only", f"-I{include}", self.write("layouts.c", self.sh("env/bin/python", "-c", LAYOUTS)))
        for library in "cukiln_device", "cukiln_lzma":
            self.sh("env/bin/python", "-c", f"import ctypes, cukiln; ctypes.CDLL(cukiln.library_path('{library}'))")


main()
