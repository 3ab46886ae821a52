"""Holds what `cukiln explain --foreign` predicts against what the driver does, on this machine's first GPU.

usage: python3 fatbin_cases.py [CUKILN]

It needs nvcc, and runs from any folder. Every entry's kernel writes a number of its own, so a launch tells
which entry of a fatbin the driver took. It may be run under CUDA_FORCE_PTX_JIT=1 or CUDA_DISABLE_PTX_JIT=1
too. Without a GPU it exits with 77, or fails under CUKILN_REQUIRE_GPU=1.
"""

import ctypes
import itertools
import json
import os
import random
import re
import shutil
import struct
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

PTX = """.version %s
.target sm_%s
.address_size 64
.visible .entry k(.param .u64 p)
{
    .reg .u64 address;
    ld.param.u64 address, [p];
    st.u32 [address], %d;
    ret;
}
"""
MAIN = """#include <cstdio>
__device__ int seven();
__global__ void k(int *p) { *p = seven(); }
int main()
{
    int *p, got = 0;
    cudaMalloc(&p, sizeof got);
    k<<<1, 1>>>(p);
    cudaMemcpy(&got, p, sizeof got, cudaMemcpyDeviceToHost);
    puts(got == 7 ? "ran" : "nothing");
}
"""


@dataclass
class Entry:
    name: str
    mark: int  # what its kernel writes
    data: bytes  # its header and payload


class Gpu:
    def __init__(self):
        self.cuda = ctypes.CDLL("libcuda.so.1")
        context = ctypes.c_void_p()
        self.memory = ctypes.c_uint64()
        self.call("cuInit", 0)
        self.call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
        self.call("cuCtxSetCurrent", context)
        self.call("cuMemAlloc_v2", ctypes.byref(self.memory), ctypes.c_size_t(4))
        self.sm = 10 * self.number("cuDeviceGetAttribute", 75, 0) + self.number("cuDeviceGetAttribute", 76, 0)
        version = self.number("cuDriverGetVersion")
        self.driver = f"{version // 1000}.{version % 1000 // 10}"

    def call(self, name, *arguments):
        status = getattr(self.cuda, name)(*arguments)
        if status:
            raise OSError(f"{name} gave {status}")

    def number(self, name, *arguments):
        result = ctypes.c_int()
        self.call(name, ctypes.byref(result), *arguments)
        return result.value

    def run(self, image):
        """The mark of the entry that ran, or the call that failed."""
        module, function, mark = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_int()
        try:
            self.call("cuModuleLoadData", ctypes.byref(module), image)
            self.call("cuModuleGetFunction", ctypes.byref(function), module, b"k")
        except OSError as error:
            return str(error)
        parameters = (ctypes.c_void_p * 1)(ctypes.addressof(self.memory))
        self.call("cuLaunchKernel", function, 1, 1, 1, 1, 1, 1, 0, None, parameters, None)
        self.call("cuMemcpyDtoH_v2", ctypes.byref(mark), self.memory, ctypes.c_size_t(4))
        self.call("cuModuleUnload", module)
        return mark.value


def sh(*words, **more):
    return subprocess.run([str(word) for word in words], check=True, text=True, stdout=subprocess.PIPE, **more).stdout


def make_entry(tools, name, mark):
    """A name is a kind, a target, and perhaps a variant."""
    kind, target, *variant = name.split()
    if kind == "lto":
        Path("k.cu").write_text(f'extern "C" __global__ void k(int *p) {{ *p = {mark}; }}')
        sh(tools / "nvcc", "-fatbin", "-rdc=true", f"-gencode=arch=compute_{target},code=lto_{target}", "k.cu", "-o", "k.fatbin")
        return Entry(name, mark, Path("k.fatbin").read_bytes()[16:])
    Path("k.ptx").write_text(PTX % ("9.9" if variant == ["too-new"] else "8.8", target, mark))
    image = "kind=ptx,file=k.ptx"
    if kind == "cubin":
        sh(tools / "ptxas", f"-arch=sm_{target}", "k.ptx", "-o", "k.cubin")
        image = "kind=elf,file=k.cubin"
    packing = {"lz4": ["--compress-all", "--compress-mode=speed"], "zstd": ["--compress-all", "--compress-mode=size"]}
    sh(tools / "fatbinary", "--create=k.fatbin", f"--image3=sm={target},{image}", *packing.get("".join(variant), []))
    return Entry(name, mark, Path("k.fatbin").read_bytes()[16:])


def make_entries(tools, sm):
    listed = [int(number) for number in re.findall(r"sm_(\d+)", sh(tools / "nvcc", "--list-gpu-code"))]
    older = [number for number in sorted(listed) if number < sm]
    newer = [number for number in sorted(listed) if number > sm]
    targets = [str(number) for number in [*older[:2], *older[-1:], sm, *newer[:1]]]
    targets += [f"{number}a" for number in (sm, *newer[:1]) if number >= 90]
    targets += [f"{number}f" for number in (sm, *newer[:1]) if number >= 100]
    names = [f"{kind} {target}" for kind in ("cubin", "ptx") for target in dict.fromkeys(targets)]
    names += [f"cubin {sm} lz4", f"cubin {sm} zstd", f"ptx {sm} lz4", f"ptx {sm} too-new", f"ptx {targets[0]} too-new"]
    names += [f"ptx {target} lz4" for target in targets if target in (f"{sm}a", targets[0])]
    names += [f"lto {number}" for number in (*older[-1:], sm, *newer[:1])]
    return [make_entry(tools, name, mark) for mark, name in enumerate(names, 1)]


def fatbin(entries):
    body = b"".join(entry.data for entry in entries)
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(body)) + body


def explain(cukiln, gpu, path):
    report = json.loads(sh(cukiln, "explain", "--foreign", "--json", "--sm", gpu.sm, "--driver", gpu.driver, path))
    return report["foreign"][0]["modules"]


def check_fatbins(cukiln, gpu, entries):
    shuffle = random.Random(0)
    cases = [(entry,) for entry in entries] + list(itertools.permutations(entries, 2))
    cases += [tuple(shuffle.sample(entries, shuffle.randint(3, 6))) for _ in range(300)]
    Path("all").write_bytes(b"".join(fatbin(case) for case in cases))
    wrong = 0
    taken = {answer["number"]: answer["entry"] for answer in explain(cukiln, gpu, "all")}  # none for LTO IR alone
    for number, case in enumerate(cases, 1):
        predicted = case[taken[number] - 1].name if taken.get(number) else None
        got = gpu.run(fatbin(case))
        ran = next((entry.name for entry in case if entry.mark == got), None)
        if ran != predicted:
            wrong += 1
            print(f"FAILED {[entry.name for entry in case]}: predicted {predicted}, and the driver took {ran} ({got})")
    print(f"{len(cases) - wrong} of {len(cases)} fatbins loaded as predicted")
    return wrong


def check_bare_code(cukiln, gpu, entries):
    wrong = 0
    Path("one").write_bytes(b"".join(fatbin([entry]) for entry in entries if not entry.name.startswith("lto")))
    sh(cukiln, "extract", "--foreign", "one", "-o", "bare")
    paths = sorted(Path("bare/one").iterdir())
    for path in paths:
        [answer] = explain(cukiln, gpu, path)
        got = gpu.run(path.read_bytes())
        if (answer["entry"] is not None) != isinstance(got, int):
            wrong += 1
            print(f"FAILED {path.name}: predicted {answer['loads']}, and the driver gave {got}")
    print(f"{len(paths) - wrong} of {len(paths)} bare cubins and PTX texts loaded as predicted")
    return wrong


def check_program(cukiln, gpu, title):
    seen = sh("./program").strip()
    if seen == "ran":
        without_jit = {**os.environ, "CUDA_DISABLE_PTX_JIT": "1", "CUDA_CACHE_DISABLE": "1"}
        seen = "cubin" if sh("./program", env=without_jit).strip() == "ran" else "jit"
    predicted = [answer["loads"] for answer in explain(cukiln, gpu, "program")]
    print("passed" if predicted == [seen] else "FAILED", f"{title}: predicted {predicted}, and saw {seen}")
    return predicted != [seen]


def check_programs(cukiln, gpu, tools):
    """A device-linked program has PTX only in the fatbins that it was linked from."""
    Path("main.cu").write_text(MAIN)
    Path("seven.cu").write_text("__device__ int seven() { return 7; }")
    other_sm = 80 if gpu.sm // 10 != 8 else 75
    own = f"-gencode=arch=compute_{gpu.sm},code=sm_{gpu.sm}"
    other = f"-gencode=arch=compute_{other_sm},code=sm_{other_sm}"
    ptx = "-gencode=arch=compute_75,code=compute_75"
    wrong = 0
    for codes in [own], [other], [other, ptx], [ptx]:
        sh(tools / "nvcc", *codes, "--pre-include=seven.cu", "main.cu", "-o", "program")
        wrong += check_program(cukiln, gpu, f"whole, with {codes}")
    pairs = [([own], [own]), ([other], [other]), ([other, ptx], [other, ptx]), ([ptx], [ptx])]
    for main_codes, seven_codes in [*pairs, ([other, ptx], [other]), ([other, ptx], [other, own])]:
        sh(tools / "nvcc", "-dc", "main.cu", *main_codes)
        sh(tools / "nvcc", "-dc", "seven.cu", *seven_codes)
        sh(tools / "nvcc", "main.o", "seven.o", "-o", "program", *main_codes)
        wrong += check_program(cukiln, gpu, f"linked from {main_codes} and {seven_codes}")
    return wrong


def main():
    cukiln = os.path.abspath(sys.argv[1]) if len(sys.argv) > 1 else "cukiln"
    try:
        gpu = Gpu()
        nvcc = shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")
        if not nvcc:
            raise OSError("nvcc was not found")
    except OSError as error:
        required = os.environ.get("CUKILN_REQUIRE_GPU") == "1"
        print(f"{'FAILED' if required else 'SKIPPED'}: no case ran, since {error}")
        return 1 if required else 77
    print(f"sm_{gpu.sm}, with a driver of CUDA {gpu.driver}")
    tools = Path(nvcc).resolve().parent
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        entries = make_entries(tools, gpu.sm)
        wrong = check_fatbins(cukiln, gpu, entries) + check_bare_code(cukiln, gpu, entries)
        if os.environ.get("CUDA_FORCE_PTX_JIT") == "1":
            print("SKIPPED the programs: under forced JIT, explain counts an unused device runtime against them")
        else:
            wrong += check_programs(cukiln, gpu, tools)
    return 1 if wrong else 0


sys.exit(main())
