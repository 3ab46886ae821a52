"""Has setuptools link a project's extensions with `cukiln link`."""

from __future__ import annotations

import os
import shutil
import sysconfig
from typing import Any

from setuptools.command.build_ext import build_ext


def _find_command() -> str:
    """pip puts an isolated build's scripts first on PATH. An environment that was not activated is not there."""
    folders = os.pathsep.join([*os.get_exec_path(), sysconfig.get_path("scripts")])
    command = shutil.which("cukiln", path=folders)
    if not command:
        raise FileNotFoundError("there is no cukiln command on PATH, nor among this Python's scripts")
    return command


def linked(*options: str, base: type[build_ext] = build_ext) -> type[build_ext]:
    """A class for setup()'s cmdclass["build_ext"]. It builds as `base` does, which may be PyTorch's BuildExtension,
    and gives each link to `cukiln link` with these options."""

    class Linked(base):  # type: ignore[valid-type, misc]
        def build_extensions(self) -> None:
            launcher = [_find_command(), "link", *options, "--"]
            method = "call" if hasattr(self.compiler, "call") else "spawn"  # setuptools renamed it
            run = getattr(self.compiler, method)

            def run_linked(command: list[str], *more: Any, **named: Any) -> Any:
                return run(command if "-c" in command else [*launcher, *command], *more, **named)

            setattr(self.compiler, method, run_linked)
            super().build_extensions()

    Linked.__name__ = "build_ext"  # by which setuptools finds a command's options
    return Linked
