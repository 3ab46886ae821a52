"""A PyTorch extension gives the same tensors with a table as with its fatbins, when its first use is inside a CUDA
graph's capture. usage: extension_cases.py CUKILN"""

import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent

CAPTURE = """
import hashlib, sys, torch
torch.ops.load_library(sys.argv[1])
torch.manual_seed(1)
inputs = [torch.randn(64, 1000, device="cuda", dtype=kind) for kind in (torch.float32, torch.float16)]
print("the capture begins", file=sys.stderr, flush=True)
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    outputs = [torch.ops.rows.normalize(x) for x in inputs]
for x in inputs:
    x.normal_()
graph.replay()
for x, y in zip(inputs, outputs):
    torch.testing.assert_close(y, torch.nn.functional.normalize(x.float()).to(x.dtype))
    print(hashlib.sha256(y.cpu().numpy().tobytes()).hexdigest())
"""


def run(*words, cwd=None, **variables):
    result = subprocess.run(words, cwd=cwd, env={**os.environ, **variables}, capture_output=True, text=True)
    if result.returncode:
        sys.exit(f"{words} failed:\n{result.stdout[-3000:]}{result.stderr[-3000:]}")
    return result


def build(folder, way, *launcher):
    """All ways share their objects, so only the link differs."""
    run(*launcher, sys.executable, "setup.py", "build_ext", "--build-temp", "objects", "--build-lib", way,
        cwd=folder, WAY=way, PYTHONPATH=str(HERE.parents[1] / "python"))
    return next((folder / way).glob("*.so"))


def check(library, expected, loads, **variables):
    result = run(sys.executable, "-c", CAPTURE, library, CUKILN_LOG="1", **variables)
    before, during = result.stderr.split("the capture begins")
    is_right = result.stdout == expected and loads in during and loads not in before
    print("same" if is_right else f"DIFFERENT\n{result.stdout}{result.stderr}", library.parent.name, variables)
    return is_right


def main(cukiln):
    has_gpu = Path("/dev/nvidiactl").exists()
    if not has_gpu or not importlib.util.find_spec("torch"):
        print("Skipped, since it needs PyTorch and a GPU.")
        return 1 if os.environ.get("CUKILN_REQUIRE_GPU") and not has_gpu else 77
    os.environ["PATH"] = f"{Path(cukiln).resolve().parent}:{os.environ['PATH']}"
    os.environ.pop("TORCH_CUDA_ARCH_LIST", None)  # PyTorch then builds a cubin and PTX for this GPU
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(HERE / "extension", Path(scratch) / "extension"))
        expected = run(sys.executable, "-c", CAPTURE, build(folder, "plain")).stdout
        by_command, by_class = build(folder, "command", "cukiln", "link", "--"), build(folder, "class")
        for library in by_command, by_class:
            run("cukiln", "audit", "--forbid-foreign", library, "--manifest", f"{library}.manifest.json")
        return int(not all([check(by_command, expected, ".cubin"), check(by_class, expected, ".cubin"),
                            check(by_class, expected, ".ptx", CUKILN_FORCE_PTX_JIT="1")]))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
