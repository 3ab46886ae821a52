#!/usr/bin/env python3
"""Measures cukiln on ggml's kernels, against nvcc's --compress-mode=size fatbins in the same run.

usage: bench/real.py build BUILD FOLDER   sizes and build times. Needs nvcc, and bench/ggml/fetch first
       bench/real.py load BUILD FOLDER    then the load times. Needs the toolkit's headers, cuobjdump and a GPU

BUILD is a CMake build of cukiln.
"""

import json
import os
import re
import resource
import shutil
import sys
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import peers
from peers import BENCH, JOBS, MODES, Word, compile_program, medians, report, run

PROJECT_FILE = BENCH / "ggml/cukiln.json"
PROJECT = json.loads(PROJECT_FILE.read_text())
LONGEST_FIRST = ["binbcast", "convert", "cpy", "norm", "getrows", "unary", "rope", "softmax"]


def timed(action: Callable[[], object]) -> tuple[float, float]:
    """Seconds by the clock, and seconds of all the processors."""

    def now() -> tuple[float, float]:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.monotonic(), usage.ru_utime + usage.ru_stime

    start = now()
    action()
    end = now()
    return end[0] - start[0], end[1] - start[1]


def make_fatbins(folder: Path) -> None:
    """One nvcc an area, as a well-ordered make -j would run them."""
    flags = [*PROJECT["flags"], *peers.same_artifacts(PROJECT), *(f"-I{path}" for path in PROJECT["include"])]
    flags += [f"-D{macro}" for macro in PROJECT["define"]]

    def make(area: str) -> None:
        command = ["nvcc", "-fatbin", "--compress-mode=size", *flags, PROJECT["areas"][area]]
        run(*command, "-o", folder / f"{area}.fatbin", cwd=PROJECT_FILE.parent / PROJECT["root"])

    with ThreadPoolExecutor(JOBS) as pool:
        list(pool.map(make, LONGEST_FIRST))


def build_table(build: Path, folder: Path, mode: str) -> None:
    options: list[Word] = ["--compress", mode, "--embed", "incbin", "--cache", folder / "cache", "-j", str(JOBS)]
    run(build / "bin/cukiln", "build", "-q", PROJECT_FILE, "-o", folder / mode, *options)


def measure_building(build: Path, folder: Path) -> None:
    shutil.rmtree(folder / "cache", ignore_errors=True)
    folder.mkdir(parents=True, exist_ok=True)
    print(f"{JOBS} jobs, {run('nvcc', '--version').splitlines()[3]}")
    peer = timed(lambda: make_fatbins(folder))
    ours = timed(lambda: build_table(build, folder, "best"))
    report("ggml, a cold build, best", ours[0], peer[0], "s", 0.9)
    report("ggml, its processor time, best", ours[1], peer[1], "s")

    fatbins = sum(path.stat().st_size for path in folder.glob("*.fatbin"))
    for mode, target in zip(MODES, (0.63, 0.55, 0.47), strict=True):
        build_table(build, folder, mode)
        table = b"".join(path.read_bytes() for path in sorted((folder / mode).glob("ggml/*.bin")))
        (folder / f"{mode}.cukiln").write_bytes(table)
        report(f"ggml, size, {mode}", len(table) / 1e3, fatbins / 1e3, "kB", target)


def measure_unpacking(build: Path, folder: Path) -> None:
    compile_program(build, folder / "unpacking", BENCH / "unpacking.c", f"-I{BENCH.parent}/loader")
    for mode in MODES:
        lines = run(folder / "unpacking", folder / f"{mode}.cukiln").splitlines()
        rows = [(float(time), int(frames), name) for time, frames, name in map(str.split, lines)]
        cubins = [row for row in rows if row[2].endswith(".cubin")]
        for title, row in (
            ("the deepest chain", max(cubins, key=lambda row: (row[1], row[0]))),
            ("the slowest cubin", max(cubins)),
            ("the slowest PTX", max(row for row in rows if row not in cubins)),
        ):
            print(f"ggml, unpacking {title}, {mode}: {row[0]:.1f} ms for {row[2]}, in {row[1]} frames")


def in_order(symbols: Iterable[str]) -> list[str]:
    """Sorts alike for nvcc and for cukiln, which put different hashes in the names of static functions."""
    return sorted(symbols, key=lambda symbol: re.sub(r"\d+_INTERNAL_\w+?_[0-9a-f]{8}", "", symbol))


def peer_symbols(fatbin: Path, sm: int) -> list[str]:
    return in_order(re.findall(r"Function (\S+):", run("cuobjdump", "-res-usage", "-arch", f"sm_{sm}", fatbin)))


def table_symbols(area: dict[str, Any], sm: int) -> list[str]:
    kernels = [kernel for kernel in area["kernels"] if peers.tier_of(sm, PROJECT) in kernel["tiers"]]
    return in_order({kernel.get("symbol", kernel["name"]) for kernel in kernels})


def measure_loading(build: Path, folder: Path) -> None:
    device = json.loads(run(build / "bin/cukiln", "doctor", "--json"))["devices"][0]
    print(device["name"])
    compile_program(None, folder / "fatbins", BENCH / "loading.c")
    for mode in MODES:
        table: list[Word] = ["-DTABLE=ggml_table", folder / mode / "ggml.c", f"-I{folder / mode}"]
        compile_program(build, folder / f"load-{mode}", BENCH / "loading.c", *table)

    areas = json.loads((folder / "best/ggml.manifest.json").read_text())["areas"]
    ours = {area["name"]: table_symbols(area, device["sm"]) for area in areas}
    theirs = {name: peer_symbols(folder / f"{name}.fatbin", device["sm"]) for name in ours}
    if any(len(ours[name]) != len(theirs[name]) for name in ours):
        sys.exit("the fatbins and the table have different kernels")
    every_kernel: list[Word] = []
    for name, symbols in theirs.items():
        every_kernel += [folder / f"{name}.fatbin", *symbols]
    largest = max(areas, key=lambda area: sum(artifact["size"] for artifact in area["artifacts"]))["name"]
    one_kernel: list[Word] = [folder / f"{largest}.fatbin", theirs[largest][0]]
    negate = next(n for n, symbol in enumerate(ours["unary"]) if re.search("15unary_op_kernel.*op_negEfEEfE", symbol))

    for title, what, area, kernel, files, rounds, target in (
        ("one kernel on first use", "one", largest, 0, one_kernel, 11, 1.25),
        ("every kernel usable", "all", "unary", negate, every_kernel, 9, 0.9),
        ("a fresh process to its first result", "result", "unary", negate, every_kernel, 15, 1.03),
    ):
        commands: dict[str, list[Word]] = {
            mode: [folder / f"load-{mode}", what, area, ours[area][kernel]] for mode in MODES
        }
        commands["fatbins"] = [folder / "fatbins", what, area, theirs[area][kernel], *files]
        to_result = what == "result"
        times = medians(commands, rounds, since_start=to_result)
        for mode in MODES:
            goal = target if to_result or mode != "smallest" else None
            report(f"ggml, {title}, {mode}", times[mode], times["fatbins"], "ms", goal)


def main() -> None:
    if len(sys.argv) != 4 or sys.argv[1] not in ("build", "load"):
        sys.exit(__doc__)
    build, folder = Path(sys.argv[2]).resolve(), Path(sys.argv[3]).resolve()
    os.environ["CUKILN_CACHE_DIR"] = str(folder / "cache")
    if sys.argv[1] == "build":
        measure_building(build, folder)
    else:
        measure_unpacking(build, folder)
        measure_loading(build, folder)


if __name__ == "__main__":
    main()
