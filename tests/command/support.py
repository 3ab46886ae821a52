"""What the command's tests share. ctest sets CUKILN_BUILD_DIR, and CUKILN_WITH_TOOLKIT if there is one."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["CUKILN_BUILD_DIR"])
CUKILN = BUILD / "bin/cukiln"
GENERATED = SOURCE / "generated"
FAKE = {"LD_LIBRARY_PATH": str(BUILD / "fake")}
CFLAGS = shlex.split(os.environ.get("CUKILN_CFLAGS", ""))  # the sanitizers' flags, which the libraries need
LOADER = [f"-I{SOURCE}/loader/include", BUILD / "lib/libcukiln.a", "-lcrypto", "-lzstd", "-ldl", "-pthread"]
ONE = ["--tiers", "80", "--sms", "80"]
KERNEL = 'extern "C" __global__ void k(int *p) { *p = %s; }\n'
PTX = ".version 8.0\n.target sm_%s\n.address_size 64\n.visible .entry %s(.param .u32 a)\n{ ret; }\n"

needs_toolkit = unittest.skipUnless(os.environ.get("CUKILN_WITH_TOOLKIT"), "it needs the CUDA toolkit")


class Case(unittest.TestCase):
    def setUp(self):
        self.dir = Path(tempfile.mkdtemp(prefix="cukiln test ")).resolve()
        self.addCleanup(shutil.rmtree, self.dir)
        kept = {k: v for k, v in os.environ.items() if not k.startswith(("CUKILN_", "MAKE", "NVCC_"))}
        self.env = {**kept, "CUKILN_CACHE_DIR": str(self.dir / "cache"), "ASAN_OPTIONS": "exitcode=99", "TSAN_OPTIONS": "exitcode=99"}

    def write(self, name, content):
        path = self.dir / name
        path.parent.mkdir(parents=True, exist_ok=True)
        content = json.dumps(content, indent=1, ensure_ascii=False) if isinstance(content, dict) else content
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def script(self, name, text):
        path = self.write(name, "#!/bin/sh\n" + text)
        path.chmod(0o755)
        return path

    def start(self, *words, env=None, cwd=".", **more):
        return subprocess.Popen(
            [str(word) for word in words], cwd=self.dir / cwd, env={**self.env, **(env or {})}, text=True,
            errors="replace", stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **more,
        )

    def sh(self, *words, status=0, says=(), **more):
        """Checks the status, and that the two outputs together hold each of `says`. Returns both."""
        process = self.start(*words, **more)
        self.out, self.err = process.communicate(timeout=900)
        both = self.out + self.err
        self.assertEqual(process.returncode, status, f"{words}\n{both[-3000:]}")
        for text in [says] if isinstance(says, str) else says:
            self.assertIn(text, both)
        return both

    def cukiln(self, *words, **more):
        return self.sh(CUKILN, *words, **more)

    def json(self, *words, **more):
        self.cukiln(*words, "--json", **more)
        return json.loads(self.out)

    def toolkit(self):
        return Path(self.json("doctor", env=FAKE)["toolkit"]["path"])

    def build(self, *words, out="out", **more):
        """Returns the manifest, unless the build is meant to fail."""
        self.cukiln("build", "-o", out, *words, **more)
        if not more.get("status"):
            return json.loads(next((self.dir / more.get("cwd", ".") / out).glob("*.manifest.json")).read_text())

    def refused(self, *words, says, status=1, **more):
        self.build(*words, status=status, says=says, **more)

    def files(self, folder):
        folder = self.dir / folder
        return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def keys(area):
    return [f"{a['tier']}:{a['sm']}" if a["kind"] == "cubin" else a["tier"] for a in area["artifacts"]]


def main():
    """Exits with ctest's code for a skip if no test could run."""
    result = unittest.main(exit=False, verbosity=2).result
    sys.exit(1 if not result.wasSuccessful() else 77 if len(result.skipped) >= result.testsRun else 0)
