"""Reads the toolkit's declarations of the runtime, and writes C that makes and takes each call with an address."""

import re
import subprocess
from pathlib import Path

from linking import NVCC

ADDRESSES = {"func", "symbol", "symbolPtr", "entryFuncAddr"}  # the names of parameters that are a kernel's or a variable's
STRUCTS = {  # and for each struct that holds one, the struct's start and the member
    "cudaKernelNodeParams": ("0", "func"),
    "cudaGraphNodeParams": ("cudaGraphNodeTypeKernel", "kernel.func"),
}
HEADER = "#define CUDA_ENABLE_DEPRECATED\n#include <cuda_runtime_api.h>\n"
UNDECLARED = "cudaError_t __cudaGetKernel(cudaKernel_t *handle, const void *func);\n"  # nvcc's own stubs call it


def toolkit_folder(kind):
    """That which nvcc gives the host's compiler for INCLUDES or LIBRARIES."""
    said = subprocess.run([NVCC, "--dryrun", "-c", "x.cu"], capture_output=True, text=True, check=True).stderr
    return [Path(folder) for folder in re.findall(r'"-[IL]([^"]*)"', re.search(rf"#\$ {kind}=.*", said)[0])][-(kind == "LIBRARIES")]


def declarations():
    """Each call's parameters, as pairs of a type and a name, with the default stream and with one for each thread."""
    calls = {}
    for flags in [], ["-DCUDA_API_PER_THREAD_DEFAULT_STREAM"]:
        text = subprocess.run(["cc", "-E", "-P", *flags, f"-I{toolkit_folder('INCLUDES')}", "-"], input=HEADER + UNDECLARED,
                              capture_output=True, text=True, check=True).stdout
        for name, parameters in re.findall(r"cudaError_t\s+(_*cuda\w+)\(([^()]*)\);", text):
            calls[name] = re.findall(r"\s*([^,]*[^\w,])(\w+)\s*(?:,|$)", parameters)
    return calls


def struct_of(type_):
    return next((name for name in STRUCTS if re.search(rf"\b{name}\b", type_)), None)


def takes_address(name, parameters):
    return any((parameter in ADDRESSES and "const void" in type_) or (struct_of(type_) and not name.endswith("GetParams"))
               for type_, parameter in parameters)


def test_sources(calls):
    """Gives a caller, with a function `call_NAME` for each, and the runtime's side of them. That checks that every
    argument arrives, and then uses the address, which is alpha's kernel."""
    caller = [HEADER, UNDECLARED, "extern const void *kernel_of_alpha;"]
    runtime = [HEADER, "#include <assert.h>", "int fake_cudart_use(const char *verb, const void *address);"]
    for name, parameters in calls.items():
        setup, arguments, checks = [], [], []
        for place, (type_, parameter) in enumerate(parameters, 1):
            if struct := struct_of(type_):
                start, member = STRUCTS[struct]
                setup.append(f"struct {struct} nodes[2] = {{{{{start}}}}}; nodes[0].{member} = (void *)kernel_of_alpha;")
                arguments.append("nodes")
                address = f"{parameter}->{member}"
            elif parameter in ADDRESSES and "const void" in type_:
                arguments.append("kernel_of_alpha")
                address = parameter
            elif "dim3" in type_:
                arguments.append(f"(dim3){{{place}, {place + 10}, {place + 20}}}")
                checks.append(f"{parameter}.x == {place} && {parameter}.y == {place + 10} && {parameter}.z == {place + 20}")
            else:
                arguments.append(f"({type_}){place}")
                checks.append(f"{parameter} == ({type_}){place}")
        head = f"cudaError_t {name}({', '.join(type_ + parameter for type_, parameter in parameters)})"
        caller.append(f"{head};\nvoid call_{name}(void) {{ {' '.join(setup)} {name}({', '.join(arguments)}); }}")
        runtime.append(f'{head} {{ assert({" && ".join(checks) or 1}); return fake_cudart_use("{name}", {address}); }}')
    return "\n".join(caller), "\n".join(runtime)
