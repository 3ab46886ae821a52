#!/usr/bin/env python3
"""Measures `cukiln link` beside the plain link of the same objects, in alternating runs.

usage: bench/unedited.py prepare CUKILN FOLDER OBJECT...     with a toolkit; measures the links and the sizes
       bench/unedited.py run FOLDER                          with a GPU; measures launches and first uses

The objects should have been compiled with --compress-mode=size, as ggml's own build does.
"""

import shutil
import statistics
import sys
import time
from pathlib import Path

from peers import BENCH, Word, medians, report, run

NVCC: list[Word] = ["nvcc", "-c", "-O2", "-arch=sm_90", "--compress-mode=size", "-Xcompiler", "-fPIC"]
WAYS = ("plain", "converted")


def seconds(*command: Word) -> float:
    start = time.monotonic()
    run(*command)
    return time.monotonic() - start


def section_size(path: Path, name: str) -> int:
    rows = (line.split() for line in run("size", "-A", path).splitlines())
    return sum(int(row[1]) for row in rows if row[:1] == [name])


def make_objects(folder: Path, given: list[Path]) -> list[Path]:
    objects = [folder / f"{i}-{path.stem}.o" for i, path in enumerate(given)]
    for path, copy in zip(given, objects, strict=True):
        run("objcopy", "--redefine-sym=__cudaRegisterFunction=bench_register", path, copy)
    run(*NVCC, BENCH / "unedited.cu", "-o", folder / "kernel.o")
    run(*NVCC, "-Xcompiler", "-D_GNU_SOURCE", BENCH / "unedited.c", "-o", folder / "main.o")
    return objects


def measure_links(cukiln: Path, folder: Path, objects: list[Path]) -> None:
    def link(name: str, inputs: list[Path]) -> list[Word]:
        """The objects' host code is never run, so what it calls elsewhere may be missing."""
        toolkit = Path(shutil.which("nvcc") or "").resolve().parents[1]
        return ["c++", "-no-pie", "-s", folder / "main.o", folder / "kernel.o", *inputs, f"-L{toolkit}/lib64",
                "-lcudart_static", "-Wl,--unresolved-symbols=ignore-all", "-o", folder / name]

    def convert(cache: str, name: str, inputs: list[Path]) -> float:
        return seconds(cukiln, "link", "--cache", folder / cache, "--name", "bench", "--", *link(name, inputs))

    # An object of the median size is the one that changes. Before that, it has the benchmark's own fatbin.
    changed = sorted(objects, key=lambda path: section_size(path, ".nv_fatbin"))[len(objects) // 2]
    for name, path in ("old", folder / "kernel.o"), ("changed", changed):
        run("objcopy", "-O", "binary", "--only-section=.nv_fatbin", path, folder / f"{name}.fatbin")
    content = changed.read_bytes()
    run("objcopy", f"--update-section=.nv_fatbin={folder}/old.fatbin", changed)
    first = convert("cache", "converted", objects)
    changed.write_bytes(content)
    second = convert("cache", "converted", objects)
    plain = statistics.median(seconds(*link("plain", objects)) for _ in range(3))
    packing = seconds(cukiln, "build", "--no-cache", folder / "changed.fatbin", "--embed=file", "-o", folder / "alone")
    print(f"{len(objects)} objects; the first link took {first:.2f} s, and the plain link {plain:.2f} s")
    report("second link / plain link + the object's packing + 2 s", second, plain + packing + 2, "s", 1.0)

    table, fatbins = section_size(folder / "converted", ".cukiln"), section_size(folder / "plain", ".nv_fatbin")
    added = (folder / "converted").stat().st_size - table - ((folder / "plain").stat().st_size - fatbins)
    report("table / fatbins", table / 1e3, fatbins / 1e3, "kB", None)
    report("code added to the product / 300 kB", added / 1e3, 300, "kB", 1.0)


def prepare(cukiln: Path, folder: Path, given: list[Path]) -> None:
    folder.mkdir(parents=True)
    measure_links(cukiln, folder, make_objects(folder, given))


def columns(folder: Path, mode: str, rounds: int) -> dict[str, list[float]]:
    """For each way, the median of each line that the program prints."""
    runs: dict[str, list[list[float]]] = {way: [] for way in WAYS}
    for _ in range(rounds):
        for way in WAYS:
            runs[way].append([float(line) for line in run(folder / way, mode).split()])
    return {way: [statistics.median(column) for column in zip(*runs[way], strict=True)] for way in WAYS}


def measure(folder: Path) -> None:
    launches = columns(folder, "launch", 5)
    for i, name in enumerate(["<<<>>>", "cudaLaunchKernel"]):
        report(f"a launch by {name}", launches["converted"][i] * 1e6, launches["plain"][i] * 1e6, "us", 1.02)
    times = medians({way: [folder / way, "first"] for way in WAYS}, 15, True)
    report("a fresh process to its first result", times["converted"], times["plain"], "ms", 1.02)
    uses = columns(folder, "modules", 5)
    pairs = sorted(zip(uses["converted"], uses["plain"], strict=True), key=lambda pair: pair[0] / pair[1])
    for name, (ours, peer), target in [
        ("the median module", pairs[len(pairs) // 2], 1.3),
        ("the worst module", pairs[-1], None),
        (f"all {len(pairs)} modules", (sum(uses["converted"]), sum(uses["plain"])), 1.3),
    ]:
        report(f"first use, {name}", ours * 1e3, peer * 1e3, "ms", target)


if __name__ == "__main__":
    if len(sys.argv) >= 5 and sys.argv[1] == "prepare":
        prepare(Path(sys.argv[2]).resolve(), Path(sys.argv[3]).resolve(), [Path(path) for path in sys.argv[4:]])
    elif len(sys.argv) == 3 and sys.argv[1] == "run":
        measure(Path(sys.argv[2]).resolve())
    else:
        sys.exit(__doc__)
