"""Launches saxpy.cu's kernel on PyTorch tensors, in PyTorch's stream. usage: python with_torch.py FILE DIGEST"""

import sys
from ctypes import c_float, c_int, c_void_p

import torch
from table import Table

THREADS = 256

table = Table(sys.argv[1], sys.argv[2])
table.start(torch.cuda.current_device())
kernel = table.kernel("saxpy", "saxpy")


def saxpy(a: float, x: torch.Tensor, y: torch.Tensor) -> None:
    """Adds a * x to y. Both are contiguous float32 tensors of one size, on the table's device."""
    blocks = (x.numel() + THREADS - 1) // THREADS
    stream = torch.cuda.current_stream().cuda_stream
    table.launch(kernel, blocks, THREADS, stream, c_int(x.numel()), c_float(a), c_void_p(x.data_ptr()), c_void_p(y.data_ptr()))


# The stream alone orders the kernel between PyTorch's own.
with torch.cuda.stream(torch.cuda.Stream()):
    x = torch.arange(1 << 20, dtype=torch.float32, device="cuda")
    y = torch.ones_like(x)
    saxpy(2, x, y)
    right = torch.equal(y, 2 * x + 1)
table.close()
print("right" if right else "WRONG")
sys.exit(not right)
