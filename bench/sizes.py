#!/usr/bin/env python3
"""Measures the size of tables of real kernels, and what packing them costs. It needs no GPU.

usage: bench/sizes.py BUILD FOLDER [SET...]

BUILD is a CMake build of cukiln. Run bench/vllm/fetch first, and for the set "ggml" bench/ggml/fetch too.
A SET is one of the five below, which are the default, or the path of any library or folder of objects. With a
path of the form libk.so:89, only the cubins for that SM count.

Each fatbin is the source of one area. The peer packs the same cubins and PTX with fatbinary in size mode,
with and without --concat, and the smaller result counts.
"""

import json
import os
import re
import shutil
import statistics
import struct
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import real
from peers import BENCH, JOBS, MODES, Word, report, run

FETCHED = BENCH / "vllm/source"
CUBIN_ENTRY = 2  # its kind in a fatbin
Modules = list[dict[str, Any]]  # as `cukiln list --foreign --json` gives them
Choice = Callable[[Modules], Modules]


def numbered(*numbers: int) -> Choice:
    return lambda modules: [module for module in modules if module["number"] in numbers]


def smallest_52(modules: Modules) -> Modules:
    return sorted(modules, key=lambda module: sum(entry["size"] for entry in module["entries"]))[:52]


LIBRARY_SETS: dict[str, tuple[str, Choice]] = {
    "flash2": ("_vllm_fa2_C.abi3.so", numbered(5, 6, 7, 8)),
    "flash3": ("_vllm_fa3_C.abi3.so", numbered(*range(3, 27))),
    "vllm_small": ("_C_stable_libtorch.abi3.so", smallest_52),
    "vllm_large": ("_C_stable_libtorch.abi3.so", numbered(3, 17, 20)),
}
SETS = [*LIBRARY_SETS, "ggml"]


class Cost(NamedTuple):
    seconds: float  # of all the processors
    megabytes: float


def cost_of(*words: Word) -> Cost:
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as process:
        messages = process.stderr and process.stderr.read()
        _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        sys.exit(f"{words[0]} failed: {messages}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e3)


def cubins_for(sm: int, entries: bytes) -> bytes:
    kept = b""
    while entries:
        kind, header_size, payload_size, target = struct.unpack_from("<H2xIQ12xI", entries)
        size = header_size + payload_size
        kept += entries[:size] if (kind, target) == (CUBIN_ENTRY, sm) else b""
        entries = entries[size:]
    return kept


def cut_fatbins(cukiln: Path, binary: Path, choose: Choice, folder: Path, sm: int = 0) -> None:
    for index, file in enumerate(json.loads(run(cukiln, "list", "--foreign", "--json", binary))["foreign"]):
        with (binary / file["file"] if binary.is_dir() else binary).open("rb") as data:
            for module in choose(file["modules"]):
                if module["form"] != "fatbin":
                    continue
                data.seek(module["offset"])
                start, size = struct.unpack("<QQ", data.read(16))
                entries = cubins_for(sm, data.read(size)) if sm else data.read(size)
                if entries:
                    path = folder / f"m{index}_{module['number']}.fatbin"
                    path.write_bytes(struct.pack("<QQ", start, len(entries)) + entries)


def find_fatbins(cukiln: Path, name: str, folder: Path) -> list[Path]:
    """They are kept for the next run, since ggml's take minutes to compile."""
    if not folder.exists():
        partial = folder.with_suffix(".partial")
        partial.mkdir(parents=True, exist_ok=True)
        if name == "ggml":
            real.make_fatbins(partial)
        elif name in LIBRARY_SETS:
            cut_fatbins(cukiln, FETCHED / LIBRARY_SETS[name][0], LIBRARY_SETS[name][1], partial)
        else:
            path, _, sm = name.partition(":")
            cut_fatbins(cukiln, Path(path), list, partial, int(sm or 0))
        partial.rename(folder)
    return sorted(folder.glob("*.fatbin"))


class Peer(NamedTuple):
    size: int
    seconds: float  # of plain size mode


def pack_with_fatbinary(cukiln: Path, fatbin: Path) -> Peer:
    folder = fatbin.with_suffix(".entries")
    run(cukiln, "extract", "--foreign", fatbin, "-o", folder)
    images = []
    for entry in json.loads(run(cukiln, "list", "--foreign", "--json", fatbin))["foreign"][0]["modules"][0]["entries"]:
        path = next(folder.rglob(f"*.{entry['target']}.{entry['kind']}"))
        kind = "ptx" if entry["kind"] == "ptx" else "elf"
        images.append(f"--image3=kind={kind},sm={entry['target'].split('_')[1]},file={path}")
    packed = folder / "packed"
    command: list[Word] = [FETCHED / "fatbinary", f"--create={packed}", "-64", "--compress-mode=size", *images]
    seconds = cost_of(*command).seconds
    size = packed.stat().st_size
    if len(images) > 1:
        run(*command, "--concat")
        size = min(size, packed.stat().st_size)
    shutil.rmtree(folder)
    return Peer(size, seconds)


def measure(cukiln: Path, name: str, folder: Path) -> dict[str, float]:
    """Returns each mode's ratio of sizes."""
    title = re.sub(r"\.[^:]*", "", Path(name).name).replace(":", "_").replace("-", "_")
    fatbins = find_fatbins(cukiln, name, folder / title)
    with ThreadPoolExecutor(JOBS) as pool:
        peers = list(pool.map(lambda fatbin: pack_with_fatbinary(cukiln, fatbin), fatbins))
    peer = Peer(sum(one.size for one in peers), sum(one.seconds for one in peers))
    ratios = {}
    for mode in MODES:
        output = folder / f"{title}-{mode}"
        options: list[Word] = ["--compress", mode, "--embed", "file", "--no-cache", "-j", str(JOBS), "-o", output]
        cost = cost_of(cukiln, "build", "-q", *fatbins, *options)
        size = (output / "kernels.cukiln").stat().st_size
        report(f"{title}, size, {mode}", size / 1e3, peer.size / 1e3, "kB")
        report(f"{title}, processor time, {mode}", cost.seconds, peer.seconds, "s")
        print(f"  {len(fatbins)} areas, and {cost.megabytes:.0f} MB of memory with {JOBS} jobs")
        ratios[mode] = size / peer.size
    return ratios


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    cukiln, folder = Path(sys.argv[1]).resolve() / "bin/cukiln", Path(sys.argv[2]).resolve()
    ratios = [measure(cukiln, name, folder) for name in sys.argv[3:] or SETS]
    for mode in MODES:
        report(f"mean, size, {mode}", statistics.geometric_mean(one[mode] for one in ratios), 1, "")


if __name__ == "__main__":
    main()
