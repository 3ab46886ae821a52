"""One plain call of NVRTC. usage: plain_nvrtc.py LIBRARY SOURCE OUTPUT-STEM FLAG...

It is a program of its own because NVRTC keeps -restrict for the rest of a process.
"""

import ctypes
import sys
from pathlib import Path

library, source, stem = map(Path, sys.argv[1:4])
flags = [flag.encode() for flag in sys.argv[4:]]
ctypes.CDLL(next(library.parent.glob("libnvrtc-builtins.so.*.*")))
nvrtc = ctypes.CDLL(library)
program = ctypes.c_void_p()


def strings(*items):
    return (ctypes.c_char_p * len(items))(*items)


def fetch(what):
    size = ctypes.c_size_t()
    getattr(nvrtc, f"nvrtcGet{what}Size")(program, ctypes.byref(size))
    data = ctypes.create_string_buffer(size.value)
    getattr(nvrtc, f"nvrtcGet{what}")(program, data)
    return data.raw


headers = strings(b"", b""), strings(b"assert.h", b"stdio.h")
nvrtc.nvrtcCreateProgram(ctypes.byref(program), source.read_bytes(), bytes(source), 2, *headers)
if nvrtc.nvrtcCompileProgram(program, len(flags), strings(*flags)) != 0:
    sys.exit(fetch("ProgramLog").decode())
stem.with_suffix(".ptx").write_bytes(fetch("PTX"))
stem.with_suffix(".cubin").write_bytes(fetch("CUBIN"))
