"""An extension with a CUDA object in it, which the Makefile compiles."""

import os

from setuptools import Extension, setup

commands = {}
if os.environ.get("WAY") == "class":
    from cukiln.extensions import linked

    commands["build_ext"] = linked("--name", "named")

setup(name="fill", version="1", cmdclass=commands,
      ext_modules=[Extension("fill", ["main.cpp"], extra_objects=["fill.o"], libraries=["cudart"])])
