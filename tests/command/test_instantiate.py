"""Entries and families of "instantiate": what they leave unchanged, and what they refuse."""

from support import ONE, Case, main, needs_toolkit


@needs_toolkit
class Instantiate(Case):
    def test_the_source_stays_the_main_file_and_its_macros_reach_the_entries(self):
        self.write("k.cu", """#if __INCLUDE_LEVEL__ == 0
            #define SIZE 7000
            #else
            #define SIZE 1
            #endif
            template <int N> __global__ void fill(int *p) { *p = N + sizeof __BASE_FILE__ * (__INCLUDE_LEVEL__ + 1); }""")
        self.build("k.cu", *ONE, "--instantiate", "f=fill<SIZE + 100>", "--embed", "file")
        self.cukiln("extract", "out/kernels.cukiln", "-o", "x")
        self.assertIn(f", {7100 + len('k.cu') + 1};", (self.dir / "x/k.compute_80.ptx").read_text())


main()
