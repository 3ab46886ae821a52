"""Where pip put cukiln's shared libraries and headers. The command `cukiln` is among the environment's scripts."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent


def library_path(name: str = "cukiln") -> str:
    """The file to give ctypes.CDLL. `name` is "cukiln" (the loader), "cukiln_device" or "cukiln_lzma"."""
    path = _PACKAGE / "lib" / f"lib{name}.so.2"
    if not path.exists():
        raise ValueError(f"cukiln has no library {name!r}")
    return str(path)


def include_path() -> str:
    """The folder to give a C compiler as -I."""
    return str(_PACKAGE / "include")
