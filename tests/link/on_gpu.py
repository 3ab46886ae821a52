#!/usr/bin/env python3
"""Holds `cukiln link` to plain nvcc on a real GPU, with the programs in program/.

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
WEAK_STUBS = ["-static-global-template-stub=false", "-device-entity-has-hidden-visibility=false"]
PROGRAM = {
    "late5": ["late.cu", "-DPART=5"],  # before main, so that its module outlives main's destructor
    "libraries": ["libraries.cu", "--extended-lambda"],
    "main": ["main.cu"],
    "first_use": ["first_use.cu"],
    "per_thread": ["first_use.cu", "--default-stream=per-thread", "-DLARGE"],
    **{f"late{part}": ["late.cu", f"-DPART={part}", "-DLARGE", *WEAK_STUBS] for part in range(1, 5)},
}
OBJECTS = {
    **PROGRAM,
    "managed": ["managed.cu"],
    "relocatable": ["relocatable.cu", "-rdc=true"],
    **{f"plugin{part}": ["plugin.cu", f"-DPART={part}", "-Xcompiler=-fPIC,-fno-gnu-unique", *WEAK_STUBS] for part in (1, 2)},
}
SETTINGS = [{}, {"CUDA_MODULE_LOADING": "EAGER"}, {"CUKILN_FORCE_PTX_JIT": "1"}]
WAYS = ("plain", "converted")


def in_parallel(function, items):
    with ThreadPoolExecutor(min(os.cpu_count(), 8)) as pool:
        return list(pool.map(function, items))


def compile_objects(nvcc):
    def compile_one(name):
        source, *flags = OBJECTS[name]
        if not Path(f"{name}.o").exists():
            subprocess.run([nvcc, "-c", "-arch=sm_90", "-w", *flags, SOURCES / source, "-o", f"{name}.o"], check=True)

    in_parallel(compile_one, OBJECTS)
    subprocess.run(["cc", SOURCES / "host.c", "-ldl", "-o", "host"], check=True)


def link_both_ways(cukiln, command, name, gates=("--forbid-foreign",), options=()):
    plain, converted = (f"./{way}-{name}" for way in WAYS)
    subprocess.run([*command, "-o", plain], check=True)
    subprocess.run([cukiln, "link", *options, "--", *command, "-o", converted], check=True)
    subprocess.run([cukiln, "audit", *gates, converted, "--manifest", f"{converted}.manifest.json"], check=True,
                   stdout=subprocess.DEVNULL)
    return plain, converted


def link_cases(cukiln, nvcc, runtime):
    """Each case is a plain command, a converted one, and a line that the plain one must print. A managed variable
    starts the runtime early, so there is also a program with none."""
    link = [nvcc, "-arch=sm_90", f"-cudart={runtime}"]
    program = [*link, *(f"{name}.o" for name in PROGRAM),
               *(shutil.copy(f"{name}.o", f"{name}.{i}.o") for name in ("first_use", "per_thread") for i in range(1, MODULES))]
    pairs = [link_both_ways(cukiln, program, f"{runtime}-lazy"),
             link_both_ways(cukiln, [*program, "managed.o"], f"{runtime}-managed"),
             link_both_ways(cukiln, [*program, "relocatable.o"], f"{runtime}-relocatable", ())]
    cases = [([plain], [converted], "libraries: -97152") for plain, converted in pairs]
    first, second = (link_both_ways(cukiln, [*link, "-shared", f"plugin{part}.o"], f"{runtime}-{part}.so") for part in (1, 2))
    # A plain plug-in that comes later would register the shared instance before a module that waits.
    _, early = link_both_ways(cukiln, [*link, "-shared", "plugin1.o"], f"{runtime}-early.so", options=["--at-start"])
    return cases + [(["./host", first[0], second[0]], ["./host", *pair], "plug-in 1: cudaSuccess, 11")
                    for pair in [(first[1], second[1]), (first[0], second[1]), (early, second[0])]]


def output_of(command, setting):
    result = subprocess.run(command, env={**os.environ, **setting}, capture_output=True, text=True, timeout=120)
    return f"{result.stdout}{result.stderr}exit {result.returncode}\n"


def compare(trial):
    (plain, converted, line), setting = trial
    expected, got = output_of(plain, setting), output_of(converted, setting)
    is_right = got == expected and line in expected and "too few" not in expected
    verdict = f"{'same' if is_right else 'DIFFERENT'} {' '.join(converted)} {setting} ({len(got.splitlines())} lines)"
    print(verdict if is_right else f"{verdict}\n--- plain\n{expected}--- converted\n{got}")
    return is_right


def main(cukiln, folder, nvcc="nvcc"):
    cukiln, nvcc = (os.path.abspath(shutil.which(program)) for program in (cukiln, nvcc))
    os.makedirs(folder, exist_ok=True)
    os.chdir(folder)
    compile_objects(nvcc)
    cases = link_cases(cukiln, nvcc, "static") + link_cases(cukiln, nvcc, "shared")
    if not Path("/dev/nvidiactl").exists():
        print("Skipped the runs, since there is no GPU.")
        return 77
    return int(not all(in_parallel(compare, [(case, setting) for case in cases for setting in SETTINGS])))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
