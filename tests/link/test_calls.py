"""Holds the calls that `cukiln link` wraps, and those that it knows to be harmless, to the toolkit's own."""

import re

from fake_runtime import build_fake_runtime
from linking import LinkCase, toolkit_version
from runtime_header import ADDRESSES, declarations, takes_address, test_sources, toolkit_folder
from support import main

# The names of all other parameters that are a `const void *`. A new one must be put here or in ADDRESSES.
DATA = {"src", "srcs", "devPtr", "ptr", "code", "ppExportTable"}


class Calls(LinkCase):
    def test_each_call_with_an_address_can_be_a_first_use(self):
        calls = declarations()
        pointers = {name for parameters in calls.values() for type_, name in parameters if "const void" in type_}
        self.assertEqual(pointers - DATA, ADDRESSES)
        calls = {name: parameters for name, parameters in calls.items() if takes_address(name, parameters)}
        self.assertGreater(len(calls), 40)

        caller, runtime = test_sources(calls)
        flags = ["-w", f"-I{toolkit_folder('INCLUDES')}"]
        self.sh(f"{self.tools}gcc", "-c", "-fPIC", *flags, self.write("caller.c", caller))
        build_fake_runtime(self.dir / "runtime", int(toolkit_version()[1]), f"{self.tools}gcc",
                           [*flags, "-DFAKE_CUDART_WITHOUT_USES", self.write("runtime.c", runtime)])
        self.assertNotIn("start-up", self.link("alpha.o", "caller.o"))
        for name in calls:
            self.assertRegex(self.run_app(f"call_{name}")[0], rf"^{name} \w*kernel_alpha")

    def test_every_call_of_the_runtime_is_known(self):
        library = next(toolkit_folder("LIBRARIES").glob("libcudart.so*"))
        names = set(re.findall(r" T (_*cuda\w+)", self.sh("nm", "-D", library)))
        headers = "".join(path.read_text(errors="replace") for path in toolkit_folder("INCLUDES").glob("cuda_*.h"))
        names = {name for name in names if name.startswith("__") or re.sub("_pt(sz|ds)$", "", name) in headers}
        self.assertGreater(len(names), 300)
        # No wrapper could stand in for these, so a product that makes one is registered at start-up.
        names -= {"__cudaGetProcAddress", "__cudaRegisterHostVar", "__cudaRegisterUnifiedTable",
                  "cudaLaunchCooperativeKernelMultiDevice"}
        self.compile_c("all", "".join(f"void {name}(void);\nvoid (*to_{name})(void) = {name};\n" for name in names))
        self.assertNotIn("start-up", self.link("alpha.o", "all.o", output="all.so"))


if __name__ == "__main__":
    main()
