"""A kernel never gets zeros in place of a variable that another file defines."""

from support import KERNEL, ONE, Case, main, needs_toolkit


@needs_toolkit
class ExternVariables(Case):
    def test_those_that_are_used_fail_the_build(self):
        # The compilers fold the constant to zero, and say nothing under -w or in a system header.
        self.write("system/gain.h", """namespace ns { extern __device__ int gain[2]; }
            extern __constant__ const int bias; extern __device__ int unused, later;""")
        self.write("bad.cu", "#include <gain.h>\n" + KERNEL % "ns::gain[0] + bias + later" + "__device__ int later;")
        self.write("good.cu", "#include <gain.h>\n" + KERNEL % "later" + "__device__ int later;")
        for compiler in "nvcc", "nvrtc":
            flags = [*ONE, "--compiler", compiler, "--", "-w", "-isystem", "system"]
            self.refused("bad.cu", *flags, says=["ns::gain", "bias", "are declared extern"])
            self.assertNotRegex(self.err, "unused|later")
            self.build("good.cu", *flags)


main()
