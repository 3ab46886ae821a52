#!/usr/bin/env python3
"""Measures the loader on a GPU, beside its peers in the same run.

usage: bench/gpu.py prepare BUILD FOLDER   with a toolkit and a CMake build of cukiln; needs no GPU
       bench/gpu.py run FOLDER [PART...]   with a GPU; needs no toolkit. PART is calls, areas or first
"""

import json
import random
import shutil
import statistics
import sys
import time
from pathlib import Path

from peers import AREAS, BENCH, CORPUS, Word, make_fatbins, report, run, same_artifacts, tier_of


def prepare(build: Path, folder: Path) -> None:
    toolkit = Path(str(shutil.which("nvcc"))).resolve().parent.parent
    make_fatbins(folder, same_artifacts())
    shutil.copy(build / "bin/cukiln", folder)
    run(folder / "cukiln", "build", CORPUS / "cukiln.json", "-o", folder, "--embed", "incbin")
    compiler: list[Word] = ["cc", "-O2", "-D_GNU_SOURCE", "-I", folder, "-I", BENCH.parent / "loader/include"]
    driver: list[Word] = ["-I", toolkit / "include", "-L", toolkit / "lib64/stubs", "-lcuda"]
    loader: list[Word] = [folder / "corpus.c", build / "lib/libcukiln_device.a", build / "lib/libcukiln.a"]
    for name in ("calls", "areas", "first"):
        source = BENCH / f"{name}.c"
        run(*compiler, "-DWITH_CUKILN", source, *loader, *driver, "-lcrypto", "-lzstd", "-o", folder / name)
    run(*compiler, BENCH / "first.c", *driver, "-o", folder / "first_driver")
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
    ]:
        ours, peer = (statistics.median(float(row[i]) for row in rows if row[0] == key) for i in (1, 2))
        report(name, ours * scale, peer * scale, unit, target)


def medians(commands: dict[str, list[Word]], rounds: int, since_start: bool) -> dict[str, float]:
    """In milliseconds, of fresh processes in shuffled turns."""
    times: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(rounds):
        for name in random.sample(list(commands), len(commands)):
            start = time.monotonic() if since_start else 0
            times[name].append((float(run(*commands[name])) - start) * 1e3)
    for name, values in times.items():
        low, _, high = statistics.quantiles(values)
        print(f"  {name}: quartiles {low:.4g} and {high:.4g} ms, of {rounds}")
    return {name: statistics.median(values) for name, values in times.items()}


def cubin(folder: Path, area: str, sm: int) -> Path:
    return folder / "artifacts" / f"{area}.compute_{tier_of(sm)}.sm_{sm}.cubin"


def areas(folder: Path, sm: int) -> None:
    manifest = json.loads((folder / "corpus.manifest.json").read_text())
    kernels = {a["name"]: [k["name"] for k in a["kernels"] if tier_of(sm) in k["tiers"]] for a in manifest["areas"]}
    program = folder / "areas"
    commands: dict[str, list[Word]] = {"cukiln": [program], "fatbins": [program], "cubins": [program]}
    for area in AREAS:
        commands["fatbins"] += [folder / f"{area}.fatbin", *kernels[area]]
        commands["cubins"] += [cubin(folder, area, sm), *kernels[area]]
    times = medians(commands, 11, False)
    report("every area usable / --compress-mode=size fatbins", times["cukiln"], times["fatbins"], "ms", 0.7)
    report("every area usable / bare cubins, unhashed", times["cukiln"], times["cubins"], "ms")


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
    if "areas" in parts:
        areas(folder, device["sm"])
    if "first" in parts:
        first(folder, device["sm"])


if __name__ == "__main__":
    if len(sys.argv) == 4 and sys.argv[1] == "prepare":
        prepare(Path(sys.argv[2]).resolve(), Path(sys.argv[3]).resolve())
    elif len(sys.argv) >= 3 and sys.argv[1] == "run":
        measure(Path(sys.argv[2]).resolve(), sys.argv[3:] or ["calls", "areas", "first"])
    else:
        sys.exit(__doc__)
