"""Builds fake_cudart.c, which says what it prints."""
import subprocess
from pathlib import Path

SOURCE = Path(__file__).resolve().parent / "fake_cudart.c"


def build_fake_runtime(folder, major=13, compiler="cc", extra=()):
    """Writes libcudart.so.MAJOR and libcudart_static.a in the folder. A program that was linked with the toolkit's
    shared runtime runs with this folder and the fake driver's on LD_LIBRARY_PATH; one may also link with -L here."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    soname = f"libcudart.so.{major}"
    (folder / "versions").write_text(f"{soname} {{ global: *; }};\n")
    common = [compiler, "-fPIC", "-pthread", f"-DFAKE_CUDART_VERSION={major}000", SOURCE, *extra]
    subprocess.run([*common, "-shared", f"-Wl,-soname,{soname},-Bsymbolic,--version-script=versions", "-o", soname],
                   cwd=folder, check=True)
    subprocess.run([*common, "-DFAKE_CUDART_STATIC", "-r", "-nostdlib", "-fvisibility=hidden", "-o", "cudart.o"], cwd=folder, check=True)
    subprocess.run(["ar", "rcs", "libcudart_static.a", "cudart.o"], cwd=folder, check=True)
    (folder / "libcudart.so").unlink(missing_ok=True)
    (folder / "libcudart.so").symlink_to(soname)
    return folder
