from setuptools import setup
from setuptools.command.build_py import build_py


class BuildWithKernels(build_py):
    """Puts the table and its module in the package. The manifest stays in build/kernels, for the audit."""

    def run(self) -> None:
        super().run()
        self.spawn(["cukiln", "build", "saxpy.cu", "--embed", "file", "--bindings", "python", "-o", "build/kernels"])
        package = "saxpy" if self.editable_mode else f"{self.build_lib}/saxpy"
        for name in "kernels.cukiln", "kernels.py":
            self.copy_file(f"build/kernels/{name}", package)


setup(cmdclass={"build_py": BuildWithKernels})
