#!/usr/bin/env python3
"""What a typed header of 1,000 kernels adds to compiling a file that includes it.

usage: bench/typed.py [CUKILN]
"""

import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TYPES = ["int", "float", "const float *", "float *", "long", "unsigned long", "bool", "double"]


def kernel(number: int) -> str:
    parameters = [f"{random.choice(TYPES)} p{i}" for i in range(random.randint(4, 20))]
    return f'extern "C" __global__ void k{number}({", ".join(parameters)}) {{}}\n'


def best_seconds(compiler: list[str], header: str, folder: Path) -> float:
    (folder / "use.c").write_text(f'#include "{header}"\n')
    command = [*compiler, "-O2", "-Wall", "-Wextra", f"-I{ROOT}/loader/include", "-c", "use.c"]
    times = []
    for _ in range(5):
        start = time.perf_counter()
        subprocess.run(command, cwd=folder, check=True)
        times.append(time.perf_counter() - start)
    return min(times)


def main() -> None:
    cukiln = Path(sys.argv[1]).resolve() if sys.argv[1:] else ROOT / "build/bin/cukiln"
    random.seed(1)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "k.cu").write_text("".join(kernel(number) for number in range(1000)))
        options = ["--compiler", "nvrtc", "--tiers", "80", "--sms", "none"]
        subprocess.run([str(cukiln), "build", "-q", "k.cu", "-o", ".", *options], cwd=folder, check=True)
        for compiler in ["cc", "-xc"], ["c++", "-xc++"]:
            plain = best_seconds(compiler, "kernels.h", folder)
            typed = best_seconds(compiler, "kernels_launch.h", folder)
            print(f"{compiler[0]}: {plain:.3f} s with the handles alone, {typed:.3f} s with the typed functions")


if __name__ == "__main__":
    main()
