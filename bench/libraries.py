#!/usr/bin/env python3
"""Measures the size of tables made from the kernels of NVIDIA's libraries, against the same artifacts in
--compress-mode=size fatbins. Needs the toolkit's fatbinary, and no GPU.

usage: bench/libraries.py BUILD LIBRARY...   BUILD is a CMake build of cukiln; a LIBRARY is such as libcurand.so
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from peers import MODES, report, run

SMS = {80, 86, 89, 90, 100, 120}  # as in the ggml set
MODULES = 4
SIZES = range(2_000_000, 8_000_000)  # unpacked: like the areas of a real project, and quick to pack


def is_wanted(entry: dict[str, Any]) -> bool:
    return bool(entry["kind"] == "ptx" or (entry["kind"] == "cubin" and entry["sm"] in SMS))


def choose_modules(cukiln: Path, library: Path) -> list[dict[str, Any]]:
    """The library's fatbins of a middling size."""
    modules = json.loads(run(cukiln, "list", "--foreign", "--json", library))["foreign"][0]["modules"]
    sizes = [sum(entry["size"] for entry in module["entries"] if is_wanted(entry)) for module in modules]
    return [module for module, size in zip(modules, sizes, strict=True) if size in SIZES]


def extract(cukiln: Path, library: Path, module: dict[str, Any], folder: Path) -> list[tuple[dict[str, Any], Path]]:
    """Each wanted entry of the fatbin, and its file."""
    folder.mkdir()
    with library.open("rb") as file:
        file.seek(module["offset"])
        header = file.read(16)
        (folder / "whole.fatbin").write_bytes(header + file.read(int.from_bytes(header[8:], "little")))
    run(cukiln, "extract", "--foreign", folder / "whole.fatbin", "-o", folder / "entries")
    return [
        (entry, next(folder.rglob(f"*.{entry['target']}.{entry['kind']}")))
        for entry in module["entries"]
        if is_wanted(entry)
    ]


def is_one_module(cukiln: Path, files: list[Path], output: Path) -> bool:
    """A library may give each SM other kernels or bounds, which one area cannot hold."""
    options = ["--area", "trial", "--compress", "none", "--embed", "file", "--no-cache", "-o"]
    return subprocess.run([cukiln, "build", *files, *options, output], capture_output=True, check=False).returncode == 0


def measure(cukiln: Path, library: Path, folder: Path) -> None:
    areas: dict[str, object] = {}
    fatbins = 0
    for module in choose_modules(cukiln, library):
        if len(areas) == MODULES:
            break
        name = f"module{module['number']}"
        files = extract(cukiln, library, module, folder / name)
        if not is_one_module(cukiln, [path for _, path in files], folder / "trial"):
            print(f"  {library.name}: passed over fatbin {module['number']}, which is not one module", flush=True)
            continue
        areas[name] = {"source": [str(path) for _, path in files]}
        images = [
            f"--image3=kind={'ptx' if entry['kind'] == 'ptx' else 'elf'},sm={entry['target'].split('_')[1]},file={path}"
            for entry, path in files
        ]
        run("fatbinary", f"--create={folder / name}.fatbin", "-64", "--compress-mode=size", *images)
        fatbins += (folder / f"{name}.fatbin").stat().st_size
    (folder / "cukiln.json").write_text(json.dumps({"name": "library", "embed": "file", "areas": areas}))
    title = library.name.removeprefix("lib").split(".")[0]
    for mode in MODES:
        run(cukiln, "build", folder / "cukiln.json", "-o", folder / mode, "--compress", mode, "--no-cache", "-q")
        size = (folder / mode / "library.cukiln").stat().st_size
        report(f"{title}, size, {mode}", size / 1e3, fatbins / 1e3, "kB")


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    for library in sys.argv[2:]:
        with tempfile.TemporaryDirectory() as folder:
            measure(Path(sys.argv[1]).resolve() / "bin/cukiln", Path(library), Path(folder))


if __name__ == "__main__":
    main()
