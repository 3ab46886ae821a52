#!/usr/bin/env python3
"""Measures the loader's calls and its start on a GPU, beside its peers in the same run.

usage: bench/gpu.py prepare BUILD FOLDER   with a toolkit and a CMake build of cukiln; needs no GPU
       bench/gpu.py run FOLDER [PART...]   with a GPU; needs no toolkit. PART is calls or first
"""

import json
import shutil
import statistics
import sys
from pathlib import Path

from peers import BENCH, CORPUS, Word, compile_program, medians, report, run, same_artifacts, tier_of


def prepare(build: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(build / "bin/cukiln", folder)
    run(folder / "cukiln", "build", CORPUS / "cukiln.json", "-o", folder, "--embed", "incbin")
    for name in ("calls", "first"):
        compile_program(build, folder / name, "-DWITH_CUKILN", "-I", folder, BENCH / f"{name}.c", folder / "corpus.c")
    compile_program(None, folder / "first_driver", BENCH / "first.c")
    run("nvcc", "-x", "cu", "-O2", *same_artifacts(), BENCH / "first.c", "-o", folder / "first_runtime")


def calls(folder: Path) -> None:
    rows = [line.split() for line in run(folder / "calls").splitlines()]
    for key, name, scale, unit, target in [
        ("lookup", "warm lookup / cuCtxSetCurrent + cuModuleGetFunction", 1e9, "ns", 0.35),
        ("threads", "warm lookup, each of 16 threads / one thread", 1e9, "ns", 1.0),
        ("questions", "  control: cuCtxGetId alone, likewise", 1e9, "ns", None),
        ("arithmetic", "  control: a loop that shares nothing, likewise", 1e9, "ns", None),
        ("launch", "typed launch / cuLaunchKernel", 1e6, "us", 1.03),
        ("upload", "upload batch of 1 GB / pageable copies", 1e3, "ms", 0.8),
        ("upload_once", "the same, with the making of the uploader", 1e3, "ms", None),
        ("fill", "a fill of 1 GB with 8 bytes / with 4", 1e3, "ms", 3.0),
    ]:
        ours, peer = (statistics.median(float(row[i]) for row in rows if row[0] == key) for i in (1, 2))
        report(name, ours * scale, peer * scale, unit, target)


def cubin(folder: Path, area: str, sm: int) -> Path:
    return folder / "artifacts" / f"{area}.compute_{tier_of(sm)}.sm_{sm}.cubin"


def first(folder: Path, sm: int) -> None:
    commands: dict[str, list[Word]] = {
        "cukiln": [folder / "first"],
        "cukiln, preloading": [folder / "first", "preload"],
        "driver": [folder / "first_driver", cubin(folder, "unary", sm)],
        "CUDA runtime": [folder / "first_runtime"],
    }
    times = medians(commands, 25, True)
    jit: list[Word] = ["env", "CUKILN_FORCE_PTX_JIT=1", "CUDA_CACHE_DISABLE=1", folder / "first"]
    times |= medians({"cold JIT": jit}, 3, True)
    peer = times.pop("driver")
    for name, value in times.items():
        report(f"first result, {name} / a bare cubin", value, peer, "ms", 1.02 if "cukiln" in name else None)


def measure(folder: Path, parts: list[str]) -> None:
    doctor = json.loads(run(folder / "cukiln", "doctor", "--json"))
    device = doctor["devices"][0]
    print(f"{device['name']}, driver of CUDA {doctor['driver']['version']}")
    run(folder / "cukiln", "extract", folder / "first", "-o", folder / "artifacts")
    if "calls" in parts:
        calls(folder)
    if "first" in parts:
        first(folder, device["sm"])


if __name__ == "__main__":
    if len(sys.argv) == 4 and sys.argv[1] == "prepare":
        prepare(Path(sys.argv[2]).resolve(), Path(sys.argv[3]).resolve())
    elif len(sys.argv) >= 3 and sys.argv[1] == "run":
        measure(Path(sys.argv[2]).resolve(), sys.argv[3:] or ["calls", "first"])
    else:
        sys.exit(__doc__)
