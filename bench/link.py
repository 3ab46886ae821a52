#!/usr/bin/env python3
"""Measures a linked build beside nvcc's -rdc -dlto for the same SMs, in alternating runs. Needs nvcc.

usage: bench/link.py BUILD [ROUNDS [AREA...]]   BUILD is a CMake build of cukiln. The areas become one linked area
"""

import json
import os
import resource
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from peers import AREAS, CORPUS, JOBS, PROJECT, report, run, tier_of


def seconds(action: Callable[[], object]) -> tuple[float, float]:
    """Of the wall clock, and of the processors."""

    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    start, start_used = time.monotonic(), used()
    action()
    return time.monotonic() - start, used() - start_used


def link_command(sm: str, objects: list[str]) -> list[str]:
    """The nvlink line of nvcc -dlink -dlto. pip's toolkit has no libnvvm where that line says, so that is mended."""
    question = ["nvcc", "--dryrun", "-dlink", "-dlto", "-cubin", f"-arch=sm_{sm}", *objects, "-o", f"{sm}.cubin"]
    answer = subprocess.run(question, check=True, text=True, capture_output=True).stderr
    words = shlex.split(answer.splitlines()[-1])[1:]
    for at, word in enumerate(words):
        folder = Path(word.removeprefix("-nvvmpath="))
        if word.startswith("-nvvmpath=") and not (folder / "lib64/libnvvm.so").exists():
            Path("nvvm/lib64").mkdir(parents=True, exist_ok=True)
            if not Path("nvvm/lib64/libnvvm.so").exists():
                Path("nvvm/lib64/libnvvm.so").symlink_to(folder.parent / "lib/libnvvm.so.4")
            words[at] = "-nvvmpath=nvvm"
    return words


def peer(names: list[str]) -> Callable[[], None]:
    """One nvcc a file for the tiers' IR, with no host code, and then one link an SM; JOBS of each at once."""
    tiers = sorted({tier_of(int(sm)) for sm in PROJECT["sms"]})
    gencodes = [f"-gencode=arch=compute_{tier},code=lto_{tier}" for tier in tiers]
    compiles = [["nvcc", "-rdc=true", "-fatbin", *gencodes, f"corpus/{name}.cu", "-o", f"{name}.fatbin"] for name in names]
    links = [link_command(sm, [f"{name}.fatbin" for name in names]) for sm in PROJECT["sms"]]

    def make() -> None:
        for commands in compiles, links:
            with ThreadPoolExecutor(JOBS) as pool:
                list(pool.map(lambda words: run(*words), commands))

    return make


def main(cukiln: Path, rounds: int, names: list[str]) -> None:
    shutil.copytree(CORPUS, "corpus")
    project = {**PROJECT, "areas": {"linked": {"source": [f"{name}.cu" for name in names], "link": True}}}
    Path("corpus/cukiln.json").write_text(json.dumps(project))

    def build() -> None:
        run(cukiln, "build", "corpus/cukiln.json", "-o", "out", "--cache", "cache", "-j", str(JOBS))

    ours, theirs = [], []
    for _ in range(rounds):
        shutil.rmtree("cache", ignore_errors=True)
        ours.append(seconds(build))
        theirs.append(seconds(peer(names)))
    for column, clock in enumerate(["wall clock", "processor time"]):
        medians = [statistics.median(times[column] for times in side) for side in (ours, theirs)]
        report(f"cold, linked / nvcc -rdc -dlto, {clock}", medians[0], medians[1], "s", 1.0)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    command = Path(sys.argv[1]).resolve() / "bin/cukiln"
    print(f"{JOBS} jobs, {run('nvcc', '--version').splitlines()[3]}")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main(command, int(sys.argv[2]) if len(sys.argv) > 2 else 3, sys.argv[3:] or AREAS)
