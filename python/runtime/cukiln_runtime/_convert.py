"""The conversions that the extension leaves to Python: each is made once for a type, or is for an uncommon value."""

from __future__ import annotations

import struct
import sys
from collections.abc import Callable
from numbers import Integral, Real
from operator import index, methodcaller

from . import Variable
from ._types import ANY_ELEMENT, BOOL, BYTES, FLOAT, Parameter, element

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    # The address; whether it is an array's; its element; whether it is contiguous and read-only; its stream.
    Description = tuple[int, bool, int, bool, bool, int | None]
    Reader = tuple[object, Callable[[Any, int], object] | None, Callable[[Any], Description] | None, Callable[[int], int] | None]

_FAMILIES = {"i": "int", "u": "uint", "f": "float", "c": "complex", "b": "bool"}
_OTHER_ELEMENT = 3  # DLPack's code for an opaque type, which only an untyped pointer takes
_NO_WAIT = -1  # as the stream of __dlpack__


def _is_from(value: object, package: str) -> bool:
    return any(base.__module__.partition(".")[0] == package for base in type(value).__mro__)


def _is_address(value: object) -> bool:
    ctypes = sys.modules.get("ctypes")
    return ctypes is not None and isinstance(value, ctypes.c_void_p)


def _describe_interface(value: Any) -> Description:
    interface = value.__cuda_array_interface__
    order, letter, size = interface["typestr"][0], interface["typestr"][1], int(interface["typestr"][2:])
    if interface.get("mask") is not None or (order == ">" and size > 1):
        raise ValueError("the array is masked or big-endian")
    shape, step, is_contiguous = interface["shape"], size, True
    for length, stride in zip(reversed(shape), reversed(interface.get("strides") or ())):
        is_contiguous &= length == 1 or stride == step
        step *= length
    address, is_read_only = interface["data"]
    kind = element(_FAMILIES[letter], 8 * size) if letter in _FAMILIES else _OTHER_ELEMENT + 256 * 8 * size
    if str(getattr(value, "dtype", "")) == "bfloat16":  # the interface has no letter for it
        kind = element("bfloat", 16)
    return address or 0, True, kind, is_contiguous or 0 in shape, is_read_only, interface.get("stream")


def _export(value: Any, stream: int) -> object:
    """Its producer makes that stream wait for it. To DLPack, the default stream is None."""
    try:
        return value.__dlpack__(stream=stream or None, max_version=(1, 0))
    except TypeError:  # a producer from before DLPack 1.0
        return value.__dlpack__(stream=stream or None)


def reader_for(value: Any) -> Reader:
    """How to read values of this type as pointers. native/arrays.c names the four items."""
    exchange = getattr(type(value), "__dlpack_c_exchange_api__", None)
    if type(exchange).__name__ == "PyCapsule":
        return exchange, None, None, None
    if _is_from(value, "torch"):  # before it had that interface
        torch = sys.modules["torch"]
        return None, lambda tensor, stream: torch.utils.dlpack.to_dlpack(tensor), None, lambda device: torch.cuda.current_stream(device).cuda_stream
    if _is_from(value, "cupy") and hasattr(value, "__dlpack__"):
        return _cupy_reader()
    if _is_from(value, "numpy") and hasattr(value, "__dlpack__"):  # its export would only complain of the stream
        raise ValueError("the array is not on a CUDA device")
    if isinstance(value, Variable):
        return None, None, None, None
    if _is_address(value):
        return None, None, lambda pointer: (pointer.value or 0, False, ANY_ELEMENT, True, False, None), None
    if "__cuda_array_interface__" in dir(value):  # its getter may fail for this one array
        return None, None, _describe_interface, None
    if hasattr(value, "__dlpack__"):
        return None, _export, None, lambda device: 0
    raise TypeError(f"it takes an array on a GPU, a ctypes.c_void_p or None, and not {type(value).__name__}")


def _cupy_reader() -> Reader:
    """CuPy's __dlpack__ is quicker than its array interface, but knows no array of structs."""
    export = methodcaller("__dlpack__", stream=_NO_WAIT)
    current_stream = sys.modules["cupy"].cuda.get_current_stream

    def export_any(array: Any, stream: int) -> object:
        if array.dtype.kind != "V" or not array.flags.c_contiguous or array.dtype.name == "bfloat16":
            return export(array)
        return export(array.reshape(-1).view("u1"))

    return None, export_any, None, lambda device: current_stream(device).ptr


def stream_in_use(device: int) -> int:
    """For a launch with no array to ask. The default stream would not wait for a framework's side stream."""
    streams = {0}
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if torch is not None and torch.cuda.is_initialized():
        streams.add(torch.cuda.current_stream(device).cuda_stream)
    if cupy is not None:
        streams.add(cupy.cuda.get_current_stream(device).ptr)
    if len(streams) > 2:
        raise ValueError("PyTorch and CuPy each have a current stream of their own: name the launch's stream")
    return max(streams)


def refuse_conjugate(array: Any) -> None:
    """PyTorch conjugates by setting a flag, which its C interface does not pass on."""
    if _is_from(array, "torch") and array.is_conj():
        raise ValueError("the tensor is a conjugate view: pass its resolve_conj()")


def stream_handle(stream: Any) -> int:
    if hasattr(stream, "__cuda_stream__"):
        protocol = stream.__cuda_stream__
        return int((protocol() if callable(protocol) else protocol)[1])
    for name in "cuda_stream", "ptr":  # PyTorch's and CuPy's, from before that protocol
        if hasattr(stream, name):
            return int(getattr(stream, name))
    if _is_address(stream):
        return stream.value or 0
    if type(stream).__name__ == "CUstream":  # of cuda-python
        return int(stream)
    raise TypeError(f"a stream is a framework's object for one, its handle or None, and not {type(stream).__name__}")


def _pack_half(family: str, number: float) -> bytes:
    if family == "float":
        return struct.pack("<e", number)
    bits = struct.unpack("<I", struct.pack("<f", number))[0]
    rounded = 0x7FC0 if number != number else (bits + 0x7FFF + (bits >> 16 & 1)) >> 16  # to the nearest, or to even
    if rounded & 0x7FFF == 0x7F80 and abs(number) != float("inf"):
        raise OverflowError(f"{number!r} is out of its range")
    return struct.pack("<H", rounded)


def _plain_number(value: Any) -> int | float | None:
    """The int or float that a scalar of NumPy or ctypes holds."""
    if _is_from(value, "_ctypes") and not _is_address(value):
        value = getattr(value, "value", None)
    elif _is_from(value, "numpy") and type(value).__name__ in ("bool", "bool_"):
        value = bool(value)
    if isinstance(value, Integral) or (hasattr(value, "__index__") and not hasattr(value, "__dlpack__")):
        return index(value)
    return float(value) if isinstance(value, Real) else None


def bytes_of(value: Any, size: int) -> bytes:
    try:
        data = memoryview(value).tobytes()
    except TypeError:
        raise TypeError(f"it takes a ctypes or NumPy value of {size} bytes, and not {type(value).__name__}") from None
    if len(data) != size:
        raise ValueError(f"the value has {len(data)} bytes, and must have {size}")
    return data


def simplify(parameter: Parameter, value: Any) -> object:
    """Gives a plain number, the argument's bytes, or what is to be read as a pointer."""
    number = _plain_number(value)
    if number is not None and parameter.half:
        return _pack_half(parameter.half[0], number)
    if number is not None and parameter.kind != BYTES and (parameter.kind == FLOAT or isinstance(number, int)):
        return number
    if parameter.may_be_pointer and number is None and (value is None or _is_address(value) or _is_device_array(value)):
        return value
    if parameter.kind == BYTES:
        return bytes_of(value, parameter.size)
    wanted = "a number" if parameter.kind == FLOAT else "a bool" if parameter.kind == BOOL else "an integer"
    raise TypeError(f"it takes {wanted}, and not {type(value).__name__}")


def _is_device_array(value: object) -> bool:
    return not _is_from(value, "numpy") and (hasattr(value, "__dlpack__") or "__cuda_array_interface__" in dir(value))
