#!/usr/bin/env python3
"""What a launch from Python costs the host, beside CuPy's RawKernel and Triton, and what importing a table costs.

usage: bench/python.py [CUKILN], with a GPU, and with cukiln-runtime, PyTorch, CuPy and Triton installed
"""

import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cukiln_runtime
import cupy
import numpy
import torch
import triton
import triton.language as tl

ROOT = Path(__file__).resolve().parent.parent
THREADS = 256
LAUNCHES = 500  # in a round: too few to fill the driver's queue, so the host never waits for the GPU
ROUNDS = 101
SOURCE = """
extern "C" __global__ void blend(int count, float a, const float *x, const float *y, float *out)
{
    if (threadIdx.x < count)
        out[threadIdx.x] = a * x[threadIdx.x] + y[threadIdx.x];
}
"""
IMPORT = """
import sys, time
start = time.perf_counter()
import cukiln_runtime
cukiln_runtime.open(*sys.argv[1:]).blend.blend
print(time.perf_counter() - start)
"""


@triton.jit
def blend(count, a, x, y, out):  # type: ignore[no-untyped-def]  # Triton would act on annotations
    i = tl.arange(0, 256)
    tl.store(out + i, a * tl.load(x + i, mask=i < count) + tl.load(y + i, mask=i < count), mask=i < count)


def make_launches(table: Any) -> dict[str, tuple[Callable[[], object], Any]]:
    """Each one's launch, as its own documentation writes it, and the array that it writes."""
    x, y, out = (torch.ones(THREADS, device="cuda") for _ in range(3))
    cx, cy, cout = (cupy.ones(THREADS, "f4") for _ in range(3))
    raw = cupy.RawKernel(SOURCE, "blend")
    count, a = numpy.int32(THREADS), numpy.float32(2)  # made in advance, which favours CuPy
    return {
        "cukiln, PyTorch tensors": (lambda: table.blend.blend[1, THREADS](THREADS, 2.0, x, y, out), out),
        "cukiln, CuPy arrays": (lambda: table.blend.blend[1, THREADS](THREADS, 2.0, cx, cy, cout), cout),
        "CuPy's RawKernel": (lambda: raw((1,), (THREADS,), (count, a, cx, cy, cout)), cout),
        "Triton": (lambda: blend[(1,)](THREADS, 2.0, x, y, out), out),
    }


def median_microseconds(launches: dict[str, tuple[Callable[[], object], Any]]) -> dict[str, float]:
    for name, (launch, out) in launches.items():
        out[:] = 0
        launch()
        if out.tolist() != [3] * THREADS:
            sys.exit(f"{name} gave a wrong result")
    times: dict[str, list[float]] = {name: [] for name in launches}
    for _ in range(ROUNDS):
        for name in random.sample(list(launches), len(launches)):
            launch = launches[name][0]
            torch.cuda.synchronize()
            start = time.perf_counter()
            for _ in range(LAUNCHES):
                launch()
            times[name].append((time.perf_counter() - start) / LAUNCHES * 1e6)
    return {name: statistics.median(each) for name, each in times.items()}


def main() -> None:
    cukiln = sys.argv[1] if sys.argv[1:] else ROOT / "build/bin/cukiln"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "blend.cu").write_text(SOURCE)
        subprocess.run([cukiln, "build", f"{folder}/blend.cu", "--embed", "file", "-o", folder], check=True)
        table = f"{folder}/kernels.cukiln", json.loads(Path(folder, "kernels.manifest.json").read_text())["digest"]
        times = median_microseconds(make_launches(cukiln_runtime.open(*table)))
        imports = [float(subprocess.check_output([sys.executable, "-c", IMPORT, *table])) for _ in range(15)]
    print(f"{torch.cuda.get_device_name()}, Python {sys.version.split()[0]}, PyTorch {torch.__version__}, "
          f"CuPy {cupy.__version__}, Triton {triton.__version__}")
    print("| launch | µs | of RawKernel's | of Triton's |\n| --- | --- | --- | --- |")
    raw_time, triton_time = times["CuPy's RawKernel"], times["Triton"]
    for name, each in times.items():
        print(f"| {name} | {each:.2f} | {each / raw_time:.2f} | {each / triton_time:.2f} |")
    print(f"import, open a table and find a kernel: {statistics.median(imports) * 1e3:.1f} ms")


if __name__ == "__main__":
    main()
