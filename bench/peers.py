"""What the benchmarks share: the corpus, nvcc making the same artifacts, and how a program is built and timed."""

import json
import os
import random
import shutil
import statistics
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Optional, Union

BENCH = Path(__file__).resolve().parent
CORPUS = BENCH / "corpus"
PROJECT = json.loads((CORPUS / "cukiln.json").read_text())
AREAS: list[str] = sorted(PROJECT["areas"])
JOBS = len(os.sched_getaffinity(0))
MODES = ("fast", "best", "smallest")
LOADER_ARCHIVES = ("_device", "_lzma", "", "_libcrypto", "_libzstd", "_liblzma")
Word = Union[str, Path]


def run(*words: Word, cwd: Optional[Path] = None, env: Optional[dict[str, str]] = None) -> str:
    return subprocess.run(
        words, cwd=cwd, env={**os.environ, **(env or {})}, check=True, text=True, stdout=subprocess.PIPE
    ).stdout


def tier_of(sm: int, project: dict[str, Any] = PROJECT) -> str:
    return str(max(int(tier) for tier in project["tiers"] if int(tier) <= sm))


def same_artifacts(project: dict[str, Any] = PROJECT) -> list[str]:
    """Each tier's PTX, and each SM's cubin from its best tier."""
    codes = {t: [f"sm_{sm}" for sm in project["sms"] if tier_of(int(sm), project) == t] for t in project["tiers"]}
    return [f"-gencode=arch=compute_{t},code=[{','.join(sms)},compute_{t}]" for t, sms in codes.items()]


def one_gencode_an_sm() -> list[str]:
    """As CMAKE_CUDA_ARCHITECTURES does it, with PTX only for the tiers."""
    return [
        f"-gencode=arch=compute_{sm},code=[sm_{sm}{f',compute_{sm}' if sm in PROJECT['tiers'] else ''}]"
        for sm in PROJECT["sms"]
    ]


def make_fatbins(folder: Path, gencodes: list[str]) -> list[Path]:
    """One nvcc an area, JOBS at once and the longest first, as a well-ordered make -j would."""
    folder.mkdir(parents=True, exist_ok=True)
    order = sorted(AREAS, key=["unary", "binary", "sort", "quant", "norm", "matmul", "stencil"].index)

    def make(area: str) -> Path:
        path = folder / f"{area}.fatbin"
        run("nvcc", "-fatbin", "--compress-mode=size", *gencodes, CORPUS / f"{area}.cu", "-o", path)
        return path

    with ThreadPoolExecutor(JOBS) as pool:
        return list(pool.map(make, order))


def compile_program(build: Optional[Path], program: Path, *words: Word) -> None:
    """Links the driver, and the loader of this build if there is one. Only what is called is linked."""
    toolkit = Path(str(shutil.which("nvcc"))).resolve().parent.parent
    libraries: list[Word] = ["-I", toolkit / "include", "-L", toolkit / "lib64/stubs", "-Wl,--as-needed", "-lcuda"]
    if build:
        libraries += [build / f"lib/libcukiln{name}.a" for name in LOADER_ARCHIVES]
        libraries += ["-I", BENCH.parent / "loader/include"]
    run("cc", "-O2", "-D_GNU_SOURCE", *words, *libraries, "-o", program)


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


def report(name: str, ours: float, peer: float, unit: str, target: Optional[float] = None) -> None:
    verdict = "" if target is None else f"  target {target}x: {'met' if ours / peer <= target else 'MISSED'}"
    print(f"{name:<58} {ours:>9.4g} / {peer:>9.4g} {unit:<2} = {ours / peer:.3g}x{verdict}", flush=True)
