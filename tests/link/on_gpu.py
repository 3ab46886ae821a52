#!/usr/bin/env python3
"""Holds `cukiln link` to plain nvcc on a real GPU, with the program in program/.

    on_gpu.py CUKILN FOLDER [NVCC]

It compiles the objects that FOLDER lacks, links them both ways with each runtime, and compares what they print. With
no GPU it stops after the links, and exits with 77.
"""
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SOURCES = Path(__file__).resolve().parent / "program"
MODULES = 40  # copies of first_use.cu: more than it has calls
OBJECTS = {
    "libraries": ["libraries.cu", "--extended-lambda"],
    "main": ["main.cu"],
    "managed": ["managed.cu"],
    "first_use": ["first_use.cu"],
    "per_thread": ["first_use.cu", "--default-stream=per-thread"],
    **{f"late{part}": ["late.cu", f"-DPART={part}", "-static-global-template-stub=false"] for part in range(1, 5)},
}
SETTINGS = [{}, {"CUDA_MODULE_LOADING": "EAGER"}, {"CUKILN_FORCE_PTX_JIT": "1"}]


def compile_objects(nvcc, folder):
    def compile_one(name):
        source, *flags = OBJECTS[name]
        if not (folder / f"{name}.o").exists():
            subprocess.run([nvcc, "-c", "-arch=sm_90", "-w", *flags, SOURCES / source, "-o", folder / f"{name}.o"],
                           check=True)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(compile_one, OBJECTS))
    copies = [shutil.copy(folder / f"{name}.o", folder / f"{name}.{i}.o")
              for name in ("first_use", "per_thread") for i in range(1, MODULES)]
    return [*(folder / f"{name}.o" for name in OBJECTS), *copies]


def link_programs(cukiln, nvcc, objects, folder):
    """Gives pairs of a plain program and a converted one. A managed variable starts the runtime early, so each pair
    is also made with none."""
    (folder / "unmanaged.cpp").write_text("void run_managed() {}\n")
    unmanaged = [folder / "unmanaged.cpp" if path == folder / "managed.o" else path for path in objects]
    pairs = []
    for runtime in "static", "shared":
        for name, inputs in ("managed", objects), ("unmanaged", unmanaged):
            link = [nvcc, "-arch=sm_90", f"-cudart={runtime}", *inputs, "-o"]
            plain, converted = (folder / f"{way}-{runtime}-{name}" for way in ("plain", "converted"))
            subprocess.run([*link, plain], check=True)
            subprocess.run([cukiln, "link", "--", *link, converted], check=True)
            subprocess.run([cukiln, "audit", "--forbid-foreign", converted, "--manifest", f"{converted}.manifest.json"],
                           check=True)
            pairs.append((plain, converted))
    return pairs


def output_of(program, setting):
    result = subprocess.run([program], env={**os.environ, **setting}, capture_output=True, text=True, timeout=120)
    return f"{result.stdout}{result.stderr}exit {result.returncode}\n"


def compare(case):
    (plain, converted), setting = case
    expected, got = output_of(plain, setting), output_of(converted, setting)
    is_right = got == expected and "libraries: -97152" in expected and "too few" not in expected
    print("same" if is_right else "DIFFERENT", converted.name, setting, f"({len(got.splitlines())} lines)")
    if not is_right:
        print(f"--- plain\n{expected}--- converted\n{got}")
    return is_right


def main(cukiln, folder, nvcc="nvcc"):
    folder = Path(folder).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    pairs = link_programs(cukiln, nvcc, compile_objects(nvcc, folder), folder)
    if not Path("/dev/nvidiactl").exists():
        print("Skipped the runs, since there is no GPU.")
        return 77
    with ThreadPoolExecutor(6) as pool:
        return int(not all(list(pool.map(compare, [(pair, setting) for pair in pairs for setting in SETTINGS]))))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
