"""Holds `cukiln list --foreign` against cuobjdump, which is NVIDIA's reader of fatbins.

usage: python3 cuobjdump.py CUKILN FILE...

Each payload that cuobjdump extracts must be one of ours, byte for byte and as often.
"""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

FETCHED = Path(__file__).resolve().parents[2] / "build-cuobjdump/bin"  # where ci/test puts it


def find_cuobjdump():
    """Its path, or None."""
    return shutil.which("cuobjdump", path=os.pathsep.join([os.environ["PATH"], "/usr/local/cuda/bin", str(FETCHED)]))


def their_payloads(path):
    """Counts each (kind, size, hash)."""
    with tempfile.TemporaryDirectory() as folder:
        words = [find_cuobjdump(), "-xelf", "all", "-xptx", "all", Path(path).resolve()]
        result = subprocess.run(words, cwd=folder, capture_output=True, text=True, check=False)
        if result.returncode != 0 and "does not contain device code" not in result.stderr:
            raise OSError(f"cuobjdump failed on {path}: {result.stderr}")
        contents = ((file.suffix[1:], file.read_bytes()) for file in Path(folder).iterdir())
        return Counter((kind, len(data), hashlib.sha256(data).hexdigest()) for kind, data in contents)


def our_entries(cukiln, path, *options):
    output = subprocess.run([cukiln, "list", "--foreign", "--json", *options, path], stdout=subprocess.PIPE, check=True).stdout
    return [entry for file in json.loads(output)["foreign"] for module in file["modules"] for entry in module["entries"]]


def compare(cukiln, path):
    """How many payloads cuobjdump has, how many we have, and a list of faults."""
    theirs = their_payloads(path)
    entries = our_entries(cukiln, path, "--kernels")
    ours = Counter((entry["kind"], entry["size"], entry["sha256"]) for entry in entries)
    faults = [f"we lack {payload}" for payload in theirs - ours]
    for quick, full in zip(our_entries(cukiln, path), entries, strict=True):
        if not quick.items() <= full.items():
            faults.append(f"the headers alone give {quick}, and the payload gives other facts")
    return theirs.total(), len(entries), faults


def main():
    if len(sys.argv) < 3 or not find_cuobjdump():
        sys.exit(__doc__ + "\nIt needs cuobjdump, which conda-forge has as cuda-cuobjdump.")
    failed = False
    for path in sys.argv[2:]:
        theirs, ours, faults = compare(sys.argv[1], path)
        print(f"{'FAILED' if faults else 'passed'} {Path(path).name}: cuobjdump has {theirs}, and we have {ours}", *faults[:5], sep="\n  ", flush=True)
        failed |= bool(faults)
    sys.exit(failed)


if __name__ == "__main__":
    main()
