"""Launches the CUDA kernels of a cukiln table on arrays of PyTorch, CuPy and any other framework.

    table = cukiln_runtime.open("kernels.cukiln", digest)
    table.saxpy.run[blocks, 256](2.0, x, y)

Wherever a call takes a `device`, None is the thread's current one.
"""

from __future__ import annotations

from keyword import iskeyword

from . import _native
from ._error import Error
from ._types import Parameter

# Importing typing would take longer than all the rest, so __init__.pyi has the types that users see.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from inspect import Signature
    from os import PathLike
    from typing import Any

__all__ = ["Area", "Bytes", "Error", "Family", "Identity", "Kernel", "Pointer", "Table", "Variable", "area", "family", "image", "kernel", "open", "variable"]

Pointer = Bytes = object


def _ordinal(device: int | None) -> int:
    if device is not None and device < 0:
        raise ValueError(f"there is no device {device}")
    return -1 if device is None else device


class Identity:
    """What an area loaded: a tier such as "90a", the kind "cubin" or "ptx", a cubin's SM, and two hashes in hex."""

    def __init__(self, tier: tuple[int, int], kind: str, sm: int, sha256: bytes, ptx_sha256: bytes) -> None:
        number, suffix = tier
        self.tier = f"{number}{chr(suffix) if suffix else ''}"
        self.kind, self.sm, self.sha256, self.ptx_sha256 = kind, sm, sha256.hex(), ptx_sha256.hex()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Identity) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(self.sha256)

    def __repr__(self) -> str:
        return f"<compute_{self.tier}.{f'sm_{self.sm}.' if self.sm else ''}{self.kind} sha256 {self.sha256}>"


class Kernel(_native.Kernel):
    """kernel[grid, block, stream, shared_bytes](arguments...) queues it. The last two may be left out.

    A grid or a block is an integer, or up to three. The launch is on the arrays' device and, unless a stream is
    named, in their framework's current stream. With no array, that is PyTorch's or CuPy's, if one is in use.
    """

    _title: str
    _parameters: tuple[Parameter, ...]

    def __class_getitem__(cls, parameters: object) -> type:
        return cls  # it is generic in the stubs

    def configure(self, grid: Any, block: Any, stream: Any = None, shared_bytes: int = 0, *, cluster: Any = None,
                  cooperative: bool = False, programmatic_serialization: bool = False, priority: int = 0,
                  device: int | None = None) -> _native.Launch:
        """The same as kernel[grid, block, stream, shared_bytes], with the rest that a launch can set."""
        return self._configure(grid, block, stream, shared_bytes, cluster, cooperative, programmatic_serialization, priority, _ordinal(device))

    def best_size(self, shared_bytes: int = 0, device: int | None = None) -> tuple[int, int]:
        """The grid that fills the device, and the block that gives the best occupancy."""
        return self._block_size(_ordinal(device), shared_bytes)

    @property
    def __signature__(self) -> Signature:
        import inspect

        return inspect.Signature([inspect.Parameter(p.name, inspect.Parameter.POSITIONAL_OR_KEYWORD, annotation=p.type) for p in self._parameters])

    def __call__(self, *arguments: object, **named: object) -> None:
        raise TypeError(f"{self._title} needs a grid and a block: call kernel[grid, block](...)")

    def __repr__(self) -> str:
        return f"<kernel {self._title}({', '.join(map(str, self._parameters))})>"

    def _bind(self, arguments: tuple[object, ...], named: dict[str, object] | None) -> tuple[object, ...]:
        """The extension calls this for any call but one with exactly the positional arguments."""
        try:
            return self.__signature__.bind(*arguments, **named or {}).args
        except TypeError as error:
            raise TypeError(f"{self!r}: {error}") from None


class Family:
    """Calling it with a value for each axis, by position or by name, gives that instance's Kernel."""

    def __init__(self, owner: Area, axes: tuple[str, ...], instances: dict[tuple[object, ...], str]) -> None:
        self._owner, self._axes, self._instances = owner, axes, instances
        self.__doc__ = f"{self!r}\n\n{Family.__doc__}"

    def __class_getitem__(cls, parameters: object) -> type:
        return cls  # it is generic in the stubs

    def __call__(self, /, *values: object, **named: object) -> Kernel:
        values += tuple(named.pop(name) for name in self._axes[len(values):] if name in named)
        if named or len(values) != len(self._axes):
            raise TypeError(f"the family takes ({', '.join(self._axes)})")
        if values not in self._instances:
            raise ValueError(f"{values} is not in {self!r}")
        return getattr(self._owner, self._instances[values])

    def __repr__(self) -> str:
        return f"<family of ({', '.join(self._axes)}): {', '.join(map(str, self._instances))}>"


class Variable:
    """A __device__, __constant__ or __managed__ variable. Each device has its own, and a pointer parameter takes it."""

    def __init__(self, owner: _Contents, name: str) -> None:
        self._catalog, self._area, self._name = owner.catalog, owner.name, name

    def _find(self, device: int | None) -> tuple[int, int]:
        return self._catalog.find_variable(_ordinal(device), self._area, self._name)

    def address(self, device: int | None = None) -> int:
        return self._find(device)[0]

    def read(self, device: int | None = None) -> bytes:
        """Waits for all of the device's work first."""
        return self._catalog.read(_ordinal(device), *self._find(device))

    def write(self, value: object, device: int | None = None) -> None:
        """Takes bytes, or a ctypes or NumPy value, of the variable's size. Waits for all of the device's work first."""
        from ._convert import bytes_of

        address, size = self._find(device)
        self._catalog.write(_ordinal(device), address, bytes_of(value, size))

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        """Its bytes on the current device, for torch.as_tensor or cupy.asarray."""
        address, size = self._find(None)
        return {"version": 3, "shape": (size,), "typestr": "|u1", "data": (address, False), "strides": None, "stream": None}

    def __repr__(self) -> str:
        return f"<variable {self._area}.{self._name}>"


class _Contents:
    """All that an Area keeps. It is apart, so that a kernel's attribute can have almost any name."""

    def __init__(self, catalog: _native.Catalog, index: int, name: str) -> None:
        self.catalog, self.index, self.name = catalog, index, name
        self.entries = catalog.kernels(index)
        self.positions = {entry[0]: i for i, entry in reversed(list(enumerate(self.entries)))}
        self.found: dict[str, Kernel] = {}
        self.attributes: dict[str, tuple[bool, str]] = {}  # whether each is a kernel, and its name in the table

    def name_attributes(self) -> None:
        """For a table with no generated module. ns::name becomes ns_name, unless that could mean two things."""
        members = [(name, False, name) for name in self.catalog.variables(self.index)]
        for name, symbol, signature in self.entries:
            plain = signature.replace("(anonymous namespace)::", "").partition("(")[0]
            members.append((plain if signature and name == symbol else name, True, name))
        meanings: dict[str, set[tuple[bool, str]]] = {}
        for title, is_kernel, name in members:
            meanings.setdefault(_attribute(title.replace("::", "_"), Area), set()).add((is_kernel, name))
        self.attributes = {name: found.pop() for name, found in meanings.items() if len(found) == 1 and name.isidentifier()}

    def make_kernel(self, name: str, names: Iterable[str] = (), declared: tuple[str, ...] = ()) -> Kernel:
        position = self.positions[name]
        _, symbol, signature = self.entries[position]
        title = f"{self.name}.{signature.rpartition('(')[0] if signature and name == symbol else name}"
        stored = self.catalog.parameters(self.index, position)
        names = names or [f"argument{i + 1}" for i in range(len(stored))]
        parameters = tuple(
            Parameter(title, own, type, known, size, is_pointer)
            for own, known, (type, size, is_pointer) in zip(names, declared or [""] * len(stored), stored, strict=True)
        )
        made = Kernel(self.catalog, self.index, position, parameters)
        made._title, made._parameters = title, parameters
        made.__doc__ = f"{title}({', '.join(map(str, parameters))})\n\n{Kernel.__doc__}"
        return made

    def find_kernel(self, name: str) -> Kernel:
        if name not in self.found:
            exact = name if name in self.positions else self.entries[self.catalog.find_kernel(self.name, name)][0]
            self.found[name] = self.make_kernel(exact)
        return self.found[name]

    def identify(self, device: int | None, loads: bool) -> Identity | None:
        found = self.catalog.identify(_ordinal(device), self.name, loads)
        return Identity(*found) if found else None


def _attribute(name: str, owner: type) -> str:
    """As in a generated module, a keyword or the name of a method gets an underscore."""
    return name + "_" if iskeyword(name) or name == "_cukiln" or name in vars(owner) else name


class Area:
    """One module of a table. Its kernels, families and variables are its attributes.

    area["ns::tile<float, 64>"] finds any kernel by its name in the source.
    """

    def __init__(self, catalog: _native.Catalog, index: int, name: str) -> None:
        self._cukiln = _Contents(catalog, index, name)
        if type(self) is Area:
            self._cukiln.name_attributes()

    def __getattr__(self, attribute: str) -> Any:
        contents = object.__getattribute__(self, "_cukiln")
        if attribute not in contents.attributes:
            raise AttributeError(f"area {contents.name!r} has no attribute {attribute!r}; area[name] finds any kernel")
        is_kernel, name = contents.attributes[attribute]
        return vars(self).setdefault(attribute, self[name] if is_kernel else Variable(contents, name))

    def __dir__(self) -> list[str]:
        return [*{*super().__dir__(), *self._cukiln.attributes}]

    def __getitem__(self, name: str) -> Kernel:
        return self._cukiln.find_kernel(name)

    def load(self, device: int | None = None) -> Identity | None:
        """Loads the area now, as its first launch would."""
        return self._cukiln.identify(device, True)

    def loaded(self, device: int | None = None) -> Identity | None:
        """What the area has loaded on the device, or None."""
        return self._cukiln.identify(device, False)

    def __repr__(self) -> str:
        return f"<area {self._cukiln.name}>"


def _parse_tier(tier: int | str | None) -> tuple[int, int]:
    text = str(tier or 0)
    number = text[:-1] if text.endswith(("a", "f")) else text
    if not number.isdecimal() or int(number) > 999:
        raise ValueError(f'{tier!r} is not a tier: write one like 80 or "90a"')
    return int(number), ord(text[-1]) if number != text else 0


class Table:
    """A NAME.cukiln, held to its digest. Its areas are its attributes, and table["name"] gives one too.

    It serves every GPU and thread, and does not start CUDA until a kernel or a variable is used. The options are
    those of cukiln_options. Keep the table, or one of its kernels, for as long as a CUDA graph may launch from it.
    """

    def __init__(self, path: str | PathLike[str], digest: str, *, tier_limit: int | str | None = None,
                 force_ptx_jit: bool = False, forbid_ptx_jit: bool = False, compatible_cubins: bool = False,
                 ignore_environment: bool = False, check_launches: bool = False) -> None:
        self.__catalog = _native.Catalog(path, digest, _parse_tier(tier_limit), force_ptx_jit, forbid_ptx_jit,
                                         compatible_cubins, ignore_environment, check_launches)
        self.__name, self.__names = self.__catalog.table()
        self.__areas: dict[str, Area] = {}

    def _cukiln(self, name: str, kind: type[Area]) -> Area:
        """Makes the area of this name. No area's attribute may have this method's name."""
        if name not in self.__names:
            raise KeyError(f"{self!r} has no area {name!r}")
        return kind(self.__catalog, self.__names.index(name), name)

    def __getitem__(self, name: str) -> Area:
        if name not in self.__areas:
            self.__areas[name] = self._cukiln(name, Area)
        return self.__areas[name]

    def __getattr__(self, attribute: str) -> Area:
        names = vars(self).get("_Table__names", ())
        for name in names:
            if _attribute(name, Table) == attribute:
                return vars(self).setdefault(attribute, self[name])
        raise AttributeError(f"the table has no area {attribute!r}; it has {', '.join(names)}")

    def __dir__(self) -> list[str]:
        return [*{*super().__dir__(), *(_attribute(name, Table) for name in self.__names)}]

    def report(self, device: int | None = None) -> str:
        """For a bug report: the driver, the device, the variables in force, and what each area loads."""
        return self.__catalog.report(_ordinal(device))

    def close(self) -> None:
        """Unloads the table from every device, once any call on another thread has ended."""
        self.__catalog.close()

    def __enter__(self) -> Table:
        return self

    def __exit__(self, *exception: object) -> None:
        self.__catalog.close()

    def __repr__(self) -> str:
        return f"<table {self.__name}: {', '.join(self.__names)}>"


def open(path: str | PathLike[str], digest: str, **options: Any) -> Table:
    """Opens a table that was built with --embed file. `digest` is its manifest's, and the options are Table's."""
    return Table(path, digest, **options)


def image(area: Area, sm: int, driver_version: int) -> tuple[bytes, Identity]:
    """The verified bytes that the area would load on a GPU of this SM (86) under this driver (12080), and their identity.

    They are for another library's loader, such as CuPy's or cuda-python's. It calls no driver.
    """
    data, identity = area._cukiln.catalog.image(area._cukiln.index, sm, driver_version)
    return data, Identity(*identity)


# The rest is for generated modules.


class _Member:
    """An attribute of a generated class, which is made at its first use."""

    def __init__(self, make: Callable[[Any], object], doc: str) -> None:
        self._make, self.__doc__ = make, doc

    def __set_name__(self, owner: type, attribute: str) -> None:
        self._attribute = attribute

    def __get__(self, instance: object, owner: type | None = None) -> object:
        return self if instance is None else vars(instance).setdefault(self._attribute, self._make(instance))

    def __repr__(self) -> str:
        return f"<{self._attribute}>"


def kernel(name: str, *types: str) -> Callable[[Any], _Member]:
    """Makes a method into the Kernel of this name, whose parameters are the method's, with these types."""

    def decorate(method: Any) -> _Member:
        names = method.__code__.co_varnames[1 : method.__code__.co_argcount]
        doc = f"[grid, block]({', '.join(f'{type} {own}'.strip() for type, own in zip(types, names))})"
        return _Member(lambda owner: owner._cukiln.make_kernel(name, names, types), doc)

    return decorate


def family(axes: tuple[str, ...], instances: dict[tuple[object, ...], str]) -> Callable[[Any], _Member]:
    """Makes a method into a Family. `instances` gives the attribute of each kernel in it."""
    return lambda method: _Member(lambda owner: Family(owner, axes, instances), f"({', '.join(axes)}) gives a kernel")


def variable(name: str) -> _Member:
    return _Member(lambda owner: Variable(owner._cukiln, name), f"the variable {name}")


def area(name: str, kind: type[Area]) -> _Member:
    return _Member(lambda table: table._cukiln(name, kind), f"the area {name}")
