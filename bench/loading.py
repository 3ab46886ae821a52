#!/usr/bin/env python3
"""Measures how soon a table's kernels are usable on a GPU, against size-mode fatbins of the same artifacts.

usage: bench/loading.py prepare BUILD FOLDER    with a toolkit and a CMake build of cukiln; needs no GPU
       bench/loading.py run FOLDER [ROUNDS]     with a GPU of SM 90, which FlashAttention 3 needs

The kernels are the sets "ggml" and "flash3" of bench/sizes.py, and FOLDER may be the same as for that.
"""

import json
import re
import sys
from pathlib import Path
from typing import Any

import sizes
from peers import BENCH, MODES, Word, compile_program, medians, report, run

SM = 90
SETS = ("ggml", "flash3")
NEGATE = "15unary_op_kernel.*op_negEfEEfE"  # in the symbol of the kernel that is run


def prepare(build: Path, folder: Path) -> None:
    cukiln = build / "bin/cukiln"
    compile_program(None, folder / "load-fatbins", BENCH / "loading.c")
    compile_program(build, folder / "unpacking", BENCH / "unpacking.c", f"-I{BENCH.parent}/loader")
    for name in SETS:
        fatbins = sizes.find_fatbins(cukiln, name, folder / name)
        for mode in MODES:
            table = folder / f"{name}-{mode}-incbin"
            sizes.cost_of(cukiln, "build", "-q", *fatbins, "--compress", mode, "--embed", "incbin", "--no-cache", "-o", table)
            sources: list[Word] = [BENCH / "loading.c", table / "kernels.c", f"-I{table}", "-DTABLE=kernels_table"]
            compile_program(build, folder / f"load-{name}-{mode}", *sources)
            blobs = [next(table.glob(f"kernels/{area}.*bin")).read_bytes() for area in read_areas(folder, name, mode)]
            (table / "whole.cukiln").write_bytes(b"".join(blobs))
            (table / "unpacking.log").write_text(run(folder / "unpacking", table / "whole.cukiln"))


def read_areas(folder: Path, name: str, mode: str = "best") -> dict[str, dict[str, Any]]:
    manifest = json.loads((folder / f"{name}-{mode}-incbin/kernels.manifest.json").read_text())
    return {area["name"]: area for area in manifest["areas"]}


def cubin_of(area: dict[str, Any]) -> dict[str, Any]:
    return next(artifact for artifact in area["artifacts"] if artifact.get("sm") == SM)


def symbols_of(area: dict[str, Any]) -> list[str]:
    tier = cubin_of(area)["tier"]
    return sorted(kernel.get("symbol", kernel["name"]) for kernel in area["kernels"] if tier in kernel["tiers"])


def leaning_areas(folder: Path, name: str) -> set[str]:
    """Those whose code for this GPU is packed against another area's."""
    rows = map(str.split, (folder / f"{name}-best-incbin/unpacking.log").read_text().splitlines())
    return {label.split(".")[0] for _, _, leans, label in rows if leans == "1" and label.endswith(f"sm_{SM}.cubin")}


def compare(folder: Path, name: str, title: str, words: list[Word], files: list[Word], rounds: int) -> None:
    commands: dict[str, list[Word]] = {mode: [folder / f"load-{name}-{mode}", *words] for mode in MODES}
    commands["fatbins"] = [folder / "load-fatbins", *words, *files]
    times = medians(commands, rounds, since_start=words[0] == "result")
    for mode in MODES:
        report(f"{name}, {title}, {mode}", times[mode], times["fatbins"], "ms")


def compare_first_use(folder: Path, name: str, title: str, areas: list[dict[str, Any]], rounds: int) -> None:
    area = max(areas, key=lambda area: cubin_of(area)["size"])
    symbol = symbols_of(area)[0]
    print(f"{area['name']}, whose cubin has {cubin_of(area)['size'] / 1e6:.1f} MB")
    compare(folder, name, title, ["one", area["name"], symbol], [folder / name / f"{area['name']}.fatbin", symbol], rounds)


def measure(folder: Path, rounds: int) -> None:
    print(run("nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"), end="")
    ggml, flash3 = (read_areas(folder, name) for name in SETS)
    compare_first_use(folder, "ggml", "one kernel on first use", list(ggml.values()), rounds)
    leaning = [flash3[area] for area in sorted(leaning_areas(folder, "flash3"))]
    compare_first_use(folder, "flash3", "the same, packed against another area", leaning, rounds)

    files: list[Word] = []
    for name, area in ggml.items():
        files += [folder / "ggml" / f"{name}.fatbin", *symbols_of(area)]
    negate = next(symbol for symbol in symbols_of(ggml["unary"]) if re.search(NEGATE, symbol))
    compare(folder, "ggml", "every kernel usable", ["all", "unary", negate], files, rounds)
    compare(folder, "ggml", "a fresh process to its first result", ["result", "unary", negate], files, rounds)


if __name__ == "__main__":
    if len(sys.argv) == 4 and sys.argv[1] == "prepare":
        prepare(Path(sys.argv[2]).resolve(), Path(sys.argv[3]).resolve())
    elif len(sys.argv) in (3, 4) and sys.argv[1] == "run":
        measure(Path(sys.argv[2]).resolve(), int(sys.argv[3]) if len(sys.argv) == 4 else 21)
    else:
        sys.exit(__doc__)
