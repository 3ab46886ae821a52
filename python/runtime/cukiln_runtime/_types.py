"""What a parameter takes, worked out from its C++ type."""

from __future__ import annotations

# The kinds of parameter, as native/arguments.h has them.
SIGNED, UNSIGNED, BOOL, FLOAT, POINTER, EITHER_SIGN, BYTES = "i", "u", "b", "f", "p", "e", "s"

# DLPack's codes for the types of an array's elements.
_CODES = {"int": 0, "uint": 1, "float": 2, "bfloat": 4, "complex": 5, "bool": 6, "float8_e4m3fn": 10, "float8_e5m2": 12}
ANY_ELEMENT = 0


def element(family: str, bits: int) -> int:
    """A type of element, as the extension compares them."""
    return _CODES[family] + 256 * bits


def element_name(number: int) -> str:
    bits, code = divmod(number, 256)
    family = next((name for name, known in _CODES.items() if known == code), f"DLPack type {code} of ")
    return family if "8" in family or family == "bool" else f"{family}{bits}" + " bits" * family.endswith(" ")


# The device has Linux's sizes.
_NUMBERS = {
    "bool": ("bool", 8), "float": ("float", 32), "double": ("float", 64),
    "char": ("int", 8), "signed char": ("int", 8), "unsigned char": ("uint", 8), "char8_t": ("uint", 8),
    "short": ("int", 16), "unsigned short": ("uint", 16), "char16_t": ("uint", 16),
    "int": ("int", 32), "unsigned int": ("uint", 32), "wchar_t": ("int", 32), "char32_t": ("uint", 32),
    "long": ("int", 64), "unsigned long": ("uint", 64), "long long": ("int", 64), "unsigned long long": ("uint", 64),
}
_KINDS = {"int": SIGNED, "uint": UNSIGNED, "bool": BOOL, "float": FLOAT}

# The classes of CUDA, PyTorch and CUTLASS that hold one number, without their namespaces.
_CLASSES = {
    "__half": ("float", 16), "_Float16": ("float", 16), "Half": ("float", 16), "half_t": ("float", 16),
    "__nv_bfloat16": ("bfloat", 16), "__bf16": ("bfloat", 16), "BFloat16": ("bfloat", 16), "bfloat16_t": ("bfloat", 16),
    "__nv_fp8_e4m3": ("float8_e4m3fn", 8), "Float8_e4m3fn": ("float8_e4m3fn", 8), "float_e4m3_t": ("float8_e4m3fn", 8),
    "__nv_fp8_e5m2": ("float8_e5m2", 8), "Float8_e5m2": ("float8_e5m2", 8), "float_e5m2_t": ("float8_e5m2", 8),
    "complex<float>": ("complex", 64), "complex<double>": ("complex", 128),
}

# CUDA's vectors, without their lengths. Those of integers are left out, since kernels use them to move any bytes.
_VECTORS = {"float": ("float", 32), "double": ("float", 64), "__half": ("float", 16), "__nv_bfloat16": ("bfloat", 16)}
_INTEGER_VECTORS = {"short": 2, "ushort": 2, "int": 4, "uint": 4, "char": 1, "uchar": 1, "long": 8, "ulong": 8, "longlong": 8, "ulonglong": 8}


def _unqualified(name: str) -> str:
    while name.endswith((" const", " volatile", " restrict")):
        name = name.rpartition(" ")[0]
    return name


def _class_of(name: str) -> tuple[str, int] | None:
    scope, _, last = name.rpartition("::")
    is_known_scope = scope.partition("::")[0] in ("", "c10", "cutlass", "cuda", "std", "thrust") and "<" not in scope
    return _CLASSES.get(last) if is_known_scope and (scope or last.startswith("_")) else None


def _pointee(name: str) -> tuple[tuple[int, int], int]:
    """The elements that an array for a pointer to this type may have, and the alignment of its address."""
    if name == "char":
        return (element("int", 8), element("uint", 8)), 1
    if name.endswith("*"):
        return (element("int", 64), element("uint", 64)), 8
    if number := _NUMBERS.get(name) or _class_of(name):
        return (element(*number), element(*number)), number[1] // (16 if number[0] == "complex" else 8)
    stem, length = name[:-1], name[-1:]
    if length not in ("1", "2", "3", "4") or (stem not in _VECTORS and stem not in _INTEGER_VECTORS):
        return (ANY_ELEMENT, ANY_ELEMENT), 1
    size = _VECTORS[stem][1] // 8 if stem in _VECTORS else _INTEGER_VECTORS[stem]
    alignment = size if length == "3" else min(size * int(length), 16)
    if stem not in _VECTORS:
        return (ANY_ELEMENT, ANY_ELEMENT), alignment
    one = element(*_VECTORS[stem])
    return (one, element("complex", 16 * size) if name in ("float2", "double2") else one), alignment


class Parameter:
    """`type` is the table's, and `declared` is what generated code knows beyond that. Either may be ""."""

    def __init__(self, kernel: str, name: str, type: str, declared: str, size: int, is_pointer: bool) -> None:
        self.kernel, self.name, self.size = kernel, name, size
        self.type = type or declared
        self.elements, self.alignment, self.is_written = (ANY_ELEMENT, ANY_ELEMENT), 1, False
        known = _unqualified(declared or type)
        number = _NUMBERS.get(known)
        self.half = _class_of(known) if size == 2 else None
        if is_pointer:
            self.kind = POINTER
            if known.endswith(("*", "&")):
                target = _unqualified(known[:-1])
                self.elements, self.alignment = _pointee(target)
                self.is_written = bool(type) and " const" not in known[len(target):]
        elif number and number[1] == 8 * size:
            self.kind = EITHER_SIGN if number[0] == "uint" and known != _unqualified(type) else _KINDS[number[0]]
        else:
            self.kind = BYTES
        # PTX and cubins do not always say which parameters are pointers.
        self.may_be_pointer = not type and size == 8 and self.kind in (EITHER_SIGN, BYTES)

    def __str__(self) -> str:
        return f"{self.type or f'<{self.size} bytes>'} {self.name}"

    # The extension calls the rest.

    def fields(self) -> tuple[str, int, tuple[int, int], int, bool]:
        return self.kind, self.size, self.elements, self.alignment, self.is_written

    def simplify(self, value: object) -> object:
        from ._convert import simplify

        return simplify(self, value)

    def refuse_element(self, given: int) -> None:
        wanted = " or ".join(dict.fromkeys(map(element_name, self.elements)))
        raise TypeError(f"the array has elements of {element_name(given)}, and must have {wanted}")

    def blame(self, error: BaseException) -> None:
        if type(error) in (TypeError, ValueError, OverflowError, BufferError):
            error.args = (f"{self.kernel}, parameter '{self}': {error}",)
