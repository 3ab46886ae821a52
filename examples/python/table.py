"""A table's kernels through ctypes, to copy into a project. `python table.py FILE DIGEST` lists the table."""

import ctypes as c
import sys
from typing import Any

import cukiln

loader = c.CDLL(cukiln.library_path())
loader.cukiln_error_message.restype = c.c_char_p
u32, u64, text = c.c_uint32, c.c_uint64, c.c_char_p


def struct(**fields: Any) -> Any:
    return type("Struct", (c.Structure,), {"_fields_": list(fields.items())})


# These follow cukiln/cukiln.h and cukiln/catalog.h, whose layouts never change.
Dim3 = u32 * 3
Handle = struct(area=u32, index=u32, check=u64)
TableEntry = struct(name=text, area_count=u32, reserved=u32 * 9)
AreaEntry = struct(name=text, handle=u32 * 2, tiers=c.c_void_p, tier_count=u32, kernel_count=u32, variable_count=u32, reserved=u32 * 7)
KernelEntry = struct(name=text, symbol=text, signature=text, handle=Handle, tiers=u64, parameter_count=u32,
                    max_threads=u32, required_block=Dim3, required_cluster=Dim3, reserved=u32 * 8)
ParameterEntry = struct(type=text, offset=u32, size=u32, is_pointer=c.c_bool, reserved=c.c_uint8 * 15)
VariableEntry = struct(name=text, symbol=text, tiers=u64, size=u64, is_constant=c.c_bool, reserved=c.c_uint8 * 31)
Options = struct(size=c.c_size_t, context=c.c_void_p, device=c.c_int32, tier_limit=c.c_uint16 * 2)  # `size` lets it end here
Config = struct(grid=Dim3, block=Dim3, cluster=Dim3, shared_bytes=u32, stream=c.c_void_p, cooperative=c.c_bool, reserved=c.c_uint8 * 39)
Argument = struct(value=c.c_void_p, size=c.c_size_t)


def check(status: int) -> None:
    if status:
        raise RuntimeError(loader.cukiln_error_message().decode(errors="replace"))


class Table:
    def __init__(self, path: str, digest: str) -> None:
        self.catalog = c.c_void_p()
        self.runtime = c.c_void_p()
        check(loader.cukiln_catalog_open_file(path.encode(), digest.encode(), c.byref(self.catalog)))

    def _ask(self, call: Any, kind: Any, *indexes: int) -> Any:
        entry = kind()
        check(call(self.catalog, *indexes, c.byref(entry)))
        return entry

    def describe(self) -> list[str]:
        """A line for each kernel and each variable. It needs no GPU."""
        lines = []
        for a in range(self._ask(loader.cukiln_catalog_table, TableEntry).area_count):
            area = self._ask(loader.cukiln_catalog_area, AreaEntry, a)
            for k in range(area.kernel_count):
                kernel = self._ask(loader.cukiln_catalog_kernel, KernelEntry, a, k)
                parameters = [self._ask(loader.cukiln_catalog_parameter, ParameterEntry, a, k, p) for p in range(kernel.parameter_count)]
                types = ", ".join(p.type.decode() or f"{p.size} bytes" for p in parameters)
                lines.append(f"{area.name.decode()}: kernel {kernel.name.decode()}({types})")
            for v in range(area.variable_count):
                variable = self._ask(loader.cukiln_catalog_variable, VariableEntry, a, v)
                lines.append(f"{area.name.decode()}: variable {variable.name.decode()}, {variable.size} bytes")
        return lines

    def start(self, device: int) -> None:
        """Uses the device's primary context, as PyTorch, CuPy and the CUDA runtime do."""
        options = Options(size=c.sizeof(Options), device=device)
        check(loader.cukiln_open_catalog(self.catalog, c.byref(options), c.byref(self.runtime)))

    def kernel(self, area: str, name: str) -> Any:
        handle = Handle()
        check(loader.cukiln_kernel_named(self.runtime, area.encode(), name.encode(), c.byref(handle)))
        return handle

    def launch(self, kernel: Any, blocks: int, threads: int, stream: int, *values: Any) -> None:
        """Each value is a ctypes object. The loader checks their number and sizes."""
        config = Config(grid=Dim3(blocks, 1, 1), block=Dim3(threads, 1, 1), stream=stream)
        arguments = (Argument * len(values))(*[(c.addressof(value), c.sizeof(value)) for value in values])
        check(loader.cukiln_launch(self.runtime, kernel, c.byref(config), arguments, c.c_size_t(len(values))))

    def close(self) -> None:
        """Wait for the kernels first."""
        loader.cukiln_close(self.runtime)
        loader.cukiln_catalog_close(self.catalog)
        self.runtime = self.catalog = c.c_void_p()


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit("usage: table.py TABLE.cukiln DIGEST")
    print(*Table(sys.argv[1], sys.argv[2]).describe(), sep="\n")
