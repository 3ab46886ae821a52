"""A Triton kernel, and its compilation ahead of time, which needs no GPU and no CUDA toolkit.

usage: softmax.py FOLDER
"""

import sys
from pathlib import Path

import triton
import triton.language as tl

SMS = [80, 90, 100]
COLUMNS = 1024
WARPS = 4


@triton.jit
def rows(source: tl.tensor, result: tl.tensor, width: tl.tensor, COLUMNS: tl.constexpr) -> None:
    """The softmax of each row. One program takes a row, of at most COLUMNS numbers."""
    columns = tl.arange(0, COLUMNS)
    inside = columns < width
    places = tl.program_id(0) * width + columns
    values = tl.load(source + places, mask=inside, other=-float("inf"))
    powers = tl.exp(values - tl.max(values, axis=0))
    tl.store(result + places, powers / tl.sum(powers, axis=0), mask=inside)


def main(folder: Path) -> None:
    signature = {"source": "*fp32", "result": "*fp32", "width": "i32", "COLUMNS": "constexpr"}
    source = triton.compiler.ASTSource(rows, signature, {"COLUMNS": COLUMNS})
    shared = 0
    for sm in SMS:
        target = triton.backends.compiler.GPUTarget("cuda", sm, 32)
        kernel = triton.compile(source, target=target, options={"num_warps": WARPS})
        if kernel.metadata.global_scratch_size or kernel.metadata.profile_scratch_size:
            sys.exit("The kernel needs scratch memory, and main.c gives it none.")
        shared = max(shared, kernel.metadata.shared)
        (folder / f"softmax_{sm}.cubin").write_bytes(kernel.asm["cubin"])
        if sm == SMS[0]:  # the driver compiles this for any GPU that has no cubin here
            (folder / f"softmax_{sm}.ptx").write_text(kernel.asm["ptx"])

    # A cubin does not say how much dynamic shared memory its kernel needs.
    sizes = {"COLUMNS": COLUMNS, "THREADS": WARPS * 32, "SHARED_BYTES": shared}
    (folder / "softmax_sizes.h").write_text("".join(f"#define SOFTMAX_{name} {size}\n" for name, size in sizes.items()))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
