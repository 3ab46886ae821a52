#!/usr/bin/env python3
"""Measures the generator and the auditor beside their peers, in one run. Needs nvcc and xxd.

usage: bench/build.py BUILD [PART...]   BUILD is a CMake build of cukiln. PART is corpus, gencode, emitting,
                                        tenfold or limits
"""

import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Callable

from peers import AREAS, BENCH, CORPUS, JOBS, PROJECT, Word, make_fatbins, one_gencode_an_sm, report, run, same_artifacts

INCLUDE = f"-I{BENCH.parent}/loader/include"
PTX_HEAD = ".version 8.0\n.target sm_80\n.address_size 64\n"


def timed(action: Callable[[], object], rounds: int = 1) -> float:
    """The median, in seconds."""
    times = []
    for _ in range(rounds):
        start = time.monotonic()
        action()
        times.append(time.monotonic() - start)
    return statistics.median(times)


def watched(*words: Word) -> tuple[float, float]:
    """Seconds, and the peak in MB of the memory that is the process's own: not files', and not its children's."""
    start = time.monotonic()
    process = subprocess.Popen(words, stdout=subprocess.DEVNULL)
    peak = 0
    while process.poll() is None:
        status = Path(f"/proc/{process.pid}/status").read_text()
        peak = max([peak, *(int(line.split()[1]) for line in status.splitlines() if line.startswith("RssAnon"))])
        time.sleep(0.005)
    if process.returncode:
        sys.exit(f"{words[:2]} failed")
    return time.monotonic() - start, peak / 1e3


def build(folder: str, *more: Word) -> float:
    return timed(lambda: run("cukiln", "build", "corpus/cukiln.json", "-o", folder, "-j", str(JOBS), *more))


def corpus() -> None:
    shutil.copytree(CORPUS, "corpus", dirs_exist_ok=True)
    peer = timed(lambda: make_fatbins(Path("fatbins"), same_artifacts()))
    cold = build("out")
    report("cold, nvcc / nvcc making the same artifacts", cold, peer, "s", 1.0)
    report("cold, NVRTC", build("nvrtc", "--compiler", "nvrtc", "--cache", "cache-nvrtc"), peer, "s", 0.85)
    header = Path("corpus/common.cuh")
    header.write_text("// A new comment.\n" + header.read_text())
    report("a comment added to the shared header", build("out"), peer, "s", 0.05)
    report("an empty output folder, a warm cache", statistics.median(build(f"empty{n}") for n in range(5)), peer, "s", 0.02)
    report("nothing changed", statistics.median(build("out") for _ in range(15)), peer, "s", 0.002)


def emitting() -> None:
    """Ours starts from cached artifacts that were never packed; xxd starts from the same artifacts as files."""
    shutil.copytree(CORPUS, "corpus", dirs_exist_ok=True)
    unpacked = ["--cache", "cache-unpacked"]
    build("stored", "--compress", "none", *unpacked)
    ours = build("fast", "-j1", *unpacked) + timed(lambda: run("cc", "-O2", "-c", INCLUDE, "fast/corpus.c", "-o", "fast.o"))
    run("cukiln", "extract", "fast.o", "-o", "artifacts")
    peer = timed(lambda: run("sh", "-c", 'for f in artifacts/*; do xxd -i "$f"; done > xxd.c && cc -O2 -c xxd.c'))
    report("packing, emitting and cc / xxd -i and cc", ours, peer, "s", 0.1)
    auditing()


def auditing() -> None:
    with open("large", "wb") as file:
        for megabyte in range(1024):
            file.write(Path("fast.o").read_bytes() if megabyte == 512 else os.urandom(1 << 20))
    audit: list[Word] = ["cukiln", "audit", "large", "--manifest", "fast/corpus.manifest.json"]
    report("audit of a 1 GB file / sha256sum", timed(lambda: run(*audit), 3), timed(lambda: run("sha256sum", "large")), "s", 1.0)
    print(f"  its heap peaks at {watched(*audit)[1]:.0f} MB")
    os.remove("large")


def gencode() -> None:
    shutil.copytree(CORPUS, "corpus", dirs_exist_ok=True)
    peer = timed(lambda: make_fatbins(Path("each"), one_gencode_an_sm()))
    report("cold, nvcc / one -gencode an SM", build("cold", "--cache", "cache-cold"), peer, "s", 0.56)


def tenfold() -> None:
    results = []
    for copies in 1, 10:
        areas = {f"{area}{n}": str(CORPUS / f"{area}.cu") for area in AREAS for n in range(copies)}
        Path("many.json").write_text(json.dumps({**PROJECT, "areas": areas}))
        results.append(watched("cukiln", "build", "many.json", "-o", f"many{copies}", "--cache", f"cache{copies}"))
    report("ten times the corpus, cold / the corpus", results[1][0], results[0][0], "s", 10)
    print(f"  the generator's memory peaks at {results[1][1]:.0f} MB")


def entry(name: str) -> str:
    return f".visible .entry {name}(.param .u64 p)\n{{ ret; }}\n"


def sources(shape: str, size: int) -> list[str]:
    if shape == "areas":
        return [PTX_HEAD + entry("k")] * size
    if shape == "kernels":
        return [PTX_HEAD + "".join(entry(f"k{n}") for n in range(size))]
    noise = "".join(f"// {random.randbytes(500).hex()}\n" for _ in range(10000))
    return [PTX_HEAD + entry("k") + noise] * (size // 10)


def at_size(shape: str, size: int) -> dict[str, tuple[float, float]]:
    """The warm build is cukiln's own work, and ptxas alone, one file after another, is the rest."""
    with tempfile.TemporaryDirectory(dir=".") as name:
        folder = Path(name)
        paths = []
        for n, text in enumerate(sources(shape, size)):
            paths.append(folder / f"a{n}.ptx")
            paths[-1].write_text(text)
        command: list[Word] = ["cukiln", "build", *paths, "--sms", "80", "--embed", "file", "--cache", folder / "cache"]
        command += ["--compress", "none"] if shape == "MB" else []
        return {
            "cold build": watched(*command, "-o", folder / "cold"),
            "warm build": watched(*command, "-o", folder / "warm"),
            "audit": watched("cukiln", "audit", folder / "warm/kernels.cukiln", "--manifest", folder / "warm/kernels.manifest.json"),
            "ptxas alone": (timed(lambda: [run("ptxas", "-arch=sm_80", path, "-o", folder / "out.cubin") for path in paths]), 0),
        }


def limits() -> None:
    for shape, size in ("areas", 1000), ("kernels", 20000), ("MB", 500):
        small = at_size(shape, size // 10)
        for name, (seconds, memory) in at_size(shape, size).items():
            peaks = f" ({memory:.0f} / {small[name][1]:.0f} MB)" if memory else ""
            report(f"{size} {shape} / a tenth, {name}{peaks}", seconds, small[name][0], "s")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    os.environ["PATH"] = f"{Path(sys.argv[1]).resolve() / 'bin'}:{os.environ['PATH']}"
    print(f"{JOBS} jobs, {run('nvcc', '--version').splitlines()[3]}")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ["CUKILN_CACHE_DIR"] = f"{scratch}/cache"
        for part in sys.argv[2:] or ["corpus"]:
            {"corpus": corpus, "gencode": gencode, "emitting": emitting, "tenfold": tenfold, "limits": limits}[part]()
