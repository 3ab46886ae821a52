#!/usr/bin/env python3
"""Measures a cold build of ggml's kernels, against nvcc making fatbins of the same artifacts.

usage: bench/real.py BUILD FOLDER   BUILD is a CMake build of cukiln. Run bench/ggml/fetch first
"""

import json
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import peers
from peers import BENCH, JOBS, Word, report, run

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


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    cukiln, folder = Path(sys.argv[1]).resolve() / "bin/cukiln", Path(sys.argv[2]).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    print(f"{JOBS} jobs, {run('nvcc', '--version').splitlines()[3]}")
    options: list[Word] = ["--embed", "incbin", "--no-cache", "-j", str(JOBS), "-o", folder / "table"]
    peer = timed(lambda: make_fatbins(folder))
    ours = timed(lambda: run(cukiln, "build", "-q", PROJECT_FILE, *options))
    report("ggml, a cold build", ours[0], peer[0], "s")
    report("ggml, its processor time", ours[1], peer[1], "s")


if __name__ == "__main__":
    main()
