"""What the benchmarks share: the corpus, and nvcc making the same artifacts."""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Optional, Union

BENCH = Path(__file__).resolve().parent
CORPUS = BENCH / "corpus"
PROJECT = json.loads((CORPUS / "cukiln.json").read_text())
AREAS: list[str] = sorted(PROJECT["areas"])
JOBS = len(os.sched_getaffinity(0))
Word = Union[str, Path]


def run(*words: Word, cwd: Optional[Path] = None, env: Optional[dict[str, str]] = None) -> str:
    return subprocess.run(
        words, cwd=cwd, env={**os.environ, **(env or {})}, check=True, text=True, stdout=subprocess.PIPE
    ).stdout


def tier_of(sm: int) -> str:
    return str(max(int(tier) for tier in PROJECT["tiers"] if int(tier) <= sm))


def same_artifacts() -> list[str]:
    """Each tier's PTX, and each SM's cubin from its best tier."""
    codes = {t: [f"sm_{sm}" for sm in PROJECT["sms"] if tier_of(int(sm)) == t] for t in PROJECT["tiers"]}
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


def report(name: str, ours: float, peer: float, unit: str, target: Optional[float] = None) -> None:
    verdict = "" if target is None else f"  target {target}x: {'met' if ours / peer <= target else 'MISSED'}"
    print(f"{name:<58} {ours:>9.4g} / {peer:>9.4g} {unit:<2} = {ours / peer:.3g}x{verdict}", flush=True)
