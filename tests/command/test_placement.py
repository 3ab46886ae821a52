"""Which source of a linked area an instance is compiled with."""

from support import KERNEL, Case, main, needs_toolkit

AREA = ["--tiers", "80", "--sms", "none", "--embed", "file", "--link", "--area", "k", "a.cu", "b.cu"]


def instances(**named):
    return [word for name, kernel in named.items() for word in ("--instantiate", f"{name}={kernel}")]


@needs_toolkit
class Placement(Case):
    def test_each_instance_goes_where_its_kernel_is_defined(self):
        self.write("a.cu", """
            template <class T> __global__ void commented(T *p);
            #if 0
            template <class T> __global__ void by_macro(T *p) { *p = 1; }
            #endif
            __device__ void plain(int *p) { *p = 1; }
            template <class T> __global__ void typed(T *p) { *p = {}; }
            namespace ns { template <int N> __global__ void in_header(int *p); }
            __global__ void twice(float *p) { *p = 1; }""")
        self.write("b.cu", """
            #define DEFINE(name) template <class T> __global__ auto name(T *p) -> void { *p = 22; }
            DEFINE(by_macro)
            template <class T> __global__ void commented(T *p) // writes one value\r
            { *p = 33; }
            __global__ void twice(int *p) { *p = 44; }""")
        self.write("only_c.h", "namespace ns { template <int N> __global__ void in_header(int *p) { *p = N; } }")
        self.write("c.cu", '#include "only_c.h"\nstatic __global__ void plain(int *p) { *p = 55; }\n')
        family = '{"kernel": "ns::in_header<{N}>", "for": {"N": %s}}' % list(range(100, 210))  # cicc stops at 100 errors
        words = [*AREA, "c.cu", *instances(commented="commented<int>", macro="by_macro<int>",
                                         overload="twice(int *)", hidden="plain", family=family, last="typed<int>")]
        symbols = {kernel["name"]: kernel.get("symbol") for kernel in self.build(*words)["areas"][0]["kernels"]}
        self.assertNotIn("error:", self.err)
        self.cukiln("extract", "out/kernels.cukiln", "-o", "files")
        ptx = self.files("files")["k.compute_80.ptx"].decode()
        for name, value in {"macro": 22, "commented": 33, "overload": 44, "hidden": 55, "family_209": 209}.items():
            self.assertRegex(ptx.rsplit(f".entry {symbols[name]}(", 1)[1].split("}")[0], f", {value};")

        self.build(*words, says="0 of ")

    def test_an_instance_that_fits_nowhere_gets_each_sources_error(self):
        self.write("a.cu", KERNEL % 1)
        self.write("b.cu", "template <class T> __global__ void fill(T *p) { *p = 2; }")
        self.refused(*AREA, *instances(f="fill<flaot>"), says=['a.cu: error: identifier "fill" is', 'b.cu: error: identifier "flaot" is'])
        self.write("a.cu", KERNEL % "missing")
        self.refused(*AREA, *instances(f="fill<float>"), says='identifier "missing" is undefined')


main()
