#!/usr/bin/env python3
"""cukiln list --foreign against cuobjdump, on one large library. usage: bench/foreign.py BUILD-FOLDER [LIBRARY]

The library is the toolkit's cublasLt unless one is named. cuobjdump must be on PATH or in build-cuobjdump/, where ci/test
puts it. It extracts into a folder under TMPDIR, which needs a few GB.
"""

import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from peers import BENCH, Word, report

TURNS = 3
HEAP_GOAL_MB = 300


@dataclass
class Cost:
    cpu: float
    wall: float


def measure(words: list[Word]) -> Cost:
    """In a folder of its own, whose removal is not timed."""
    with tempfile.TemporaryDirectory() as folder:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        start = time.perf_counter()
        subprocess.run(words, cwd=folder, stdout=subprocess.DEVNULL, check=True)
        wall = time.perf_counter() - start
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return Cost(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, wall)


def compare(name: str, ours: list[Word], theirs: list[Word], target: float) -> None:
    turns = [(measure(ours), measure(theirs)) for _ in range(TURNS)]
    for clock in "cpu", "wall":
        our_time, their_time = (statistics.median(getattr(turn[side], clock) for turn in turns) for side in (0, 1))
        report(f"{name}, {clock}", our_time, their_time, "s", target)


def fits_heap(words: list[Word], megabytes: int) -> bool:
    """The limit on data covers all that a process allocates, and not the file that it maps to read."""
    limit = megabytes * 1_000_000
    result = subprocess.run(
        words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=False,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (limit, limit)),
    )
    return result.returncode == 0


def find_cublas_lt() -> Path:
    nvcc = Path(shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc").resolve()
    found = sorted(nvcc.parents[1].glob("lib*/libcublasLt.so.*"))
    return found[0] if found else sys.exit("the toolkit has no cublasLt: name a library")


def main() -> None:
    cuobjdump = shutil.which("cuobjdump", path=f"{os.environ['PATH']}{os.pathsep}{BENCH.parent}/build-cuobjdump/bin")
    if len(sys.argv) not in (2, 3) or not cuobjdump:
        sys.exit(__doc__)
    library = Path(sys.argv[2]).resolve() if len(sys.argv) == 3 else find_cublas_lt()
    listing: list[Word] = [Path(sys.argv[1]).resolve() / "bin/cukiln", "list", "--foreign", library]
    print(f"{library.name}, {library.stat().st_size / 1e6:.0f} MB")
    measure(listing)  # so that the file is in memory for both
    compare("list / cuobjdump -lelf -lptx", listing, [cuobjdump, "-lelf", "-lptx", library], 0.25)
    hashing = [*listing, "--hashes"]
    compare("list --hashes / cuobjdump -xelf -xptx", hashing, [cuobjdump, "-xelf", "all", "-xptx", "all", library], 0.75)
    enough = next((size for size in (25, 50, 100, 200, HEAP_GOAL_MB) if fits_heap(hashing, size)), None)
    print(f"list --hashes runs in {enough} MB of heap  target {HEAP_GOAL_MB} MB: met" if enough else "heap target: MISSED")


main()
