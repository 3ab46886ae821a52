from math import prod
from typing import Any

from .kernels import table


def saxpy(a: float, x: Any, y: Any) -> None:
    """Adds a * x to y. They are float32 arrays on a GPU, such as PyTorch's or CuPy's."""
    if x.shape != y.shape:
        raise ValueError("x and y have different shapes")
    if count := prod(x.shape):
        table.saxpy.run[(count + 255) // 256, 256](count, a, x, y)
