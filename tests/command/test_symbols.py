"""How a build demangles. tests/syntax/symbol.c has the reader's own tests."""

from support import CUKILN, PTX, Case, main, needs_toolkit

ENDLESS_NAME = "_Z1fI" + "Z1gI" * 20 + "i" + "EvT_T_T_T_E1A" * 20 + "Evv"  # each level repeats the one inside it
WORDS = ["k.ptx", "--tiers", "80", "--sms", "none"]


@needs_toolkit
class Symbols(Case):
    def test_a_name_that_demangles_to_terabytes_does_not_stall_a_build(self):
        self.write("k.ptx", PTX % (80, "k") + f".global .u32 {ENDLESS_NAME};")
        self.sh("sh", "-c", 'ulimit -t 5; exec "$0" build "$@" -o out', CUKILN, *WORDS)
        self.cukiln("list", "out/kernels.manifest.json", says=ENDLESS_NAME)

    def test_another_cpp_runtime_changes_no_file(self):
        self.write("k.ptx", PTX % (80, "_Z1ki"))
        self.write("other.c", '#include <string.h>\nchar *__cxa_demangle(void) { return strdup("other(long)"); }')
        self.sh("cc", "-shared", "-fPIC", "other.c", "-o", "other.so")
        self.build(*WORDS)
        other = {"LD_PRELOAD": "./other.so", "ASAN_OPTIONS": "verify_asan_link_order=0"}
        self.build(*WORDS, "--no-cache", out="other", env=other)
        self.assertEqual(self.files("other"), self.files("out"))
        self.cukiln("list", "other/kernels.manifest.json", says="k(int)")


main()
