"""A kernel must have the same parameters in every tier, and one identifier must never move to another kernel."""

import re

from support import ONE, Case, main, needs_toolkit

HEAD = ".version 8.0\n.target sm_%s\n.address_size 64\n"
NVRTC = ["--compiler", "nvrtc"]


class Tiers(Case):
    @needs_toolkit
    def test_a_source_has_the_same_types_in_every_tier(self):
        for linkage, low, high in [('extern "C"', "int*", "float*"), ("", "int", "float")]:
            self.write("k.cu", f"#if __CUDA_ARCH__ < 900\n{linkage} __global__ void k({low} a) {{}}\n"
                       f"#else\n{linkage} __global__ void k({high} a) {{}}\n#endif\n")
            self.refused("k.cu", *NVRTC, "--tiers", "80,90", "--sms", "none", says=[f"tier 80: ({low})", f"tier 90: ({high})"])

    @needs_toolkit
    def test_ptx_files_agree_on_which_parameters_are_floats(self):
        def write(**types):
            for name, kind in types.items():
                self.write(f"{name}.ptx", HEAD % name[1:] + f".visible .entry k(.param {kind} a)\n{{ ret; }}\n")

        files = ["--area", "k", "k80.ptx", "k90.ptx", "k90.cubin"]
        write(k80=".u64", k90=".u64 .ptr .align 1")
        self.sh(self.toolkit() / "bin/ptxas", "-arch=sm_90", "k90.ptx", "-o", "k90.cubin")
        self.build(*files)
        write(k80=".f64")
        self.refused(*files, says=["(double) in k80.ptx", "(void*) in k90.ptx"])


class Handles(Case):
    def launched(self):
        """The type of the one parameter that each typed function has."""
        text = (self.dir / "out/kernels_launch.h").read_text()
        return dict(re.findall(r"cukiln_status kernels_k_(\w+)\(.*\*config, (\w+) \w+\)\n", text))

    @needs_toolkit
    def test_neither_of_two_kernels_gets_an_identifier_until_instantiate_says_which(self):
        self.write("k.cu", 'extern "C" __global__ void a_b(char) {}\nnamespace a { __global__ void b(float) {} }\n')
        self.build("k.cu", *ONE, *NVRTC, says=["no kernel is KERNELS_K_A_B", 'kernel "a_b"', "a::b(float)"])
        self.assertEqual(self.launched(), {})
        for kernel, parameter in ("a_b", "char"), ("a::b", "float"):
            self.build("k.cu", *ONE, *NVRTC, "--instantiate", f"a_b={kernel}")
            self.assertEqual(self.launched(), {"a_b": parameter})

    @needs_toolkit
    def test_abi_tags_are_no_part_of_an_identifier(self):
        self.write("k.ptx", HEAD % 80 + ".visible .entry _ZN8__main__4axpyB2v1B4cw51Ef(.param .f32 a)\n{ ret; }\n")
        self.build("k.ptx", "--sms", "none")
        self.assertEqual(self.launched(), {"__main___axpy": "float"})


if __name__ == "__main__":
    main()
