"""Builds that do the least work, are never stale, and give the same bytes anywhere."""

import re

from support import *


@needs_toolkit
class Cache(Case):
    compiler = "nvcc"

    def ran(self, *words, **more):
        """The titles of the steps that did work."""
        self.manifest = self.build(*words, "--compiler", self.compiler, "-v", **more)
        self.steps = dict(re.findall(r"cukiln: (.*): ran in .* since (.*)", self.err))
        return sorted(self.steps)

    def assert_fresh(self, *words):
        cached = self.build(*words, "--compiler", self.compiler)
        self.assertEqual(cached, self.build(*words, "--compiler", self.compiler, "--no-cache", out="fresh"))
        return cached["digest"]

    def test_each_change_runs_only_its_steps(self):
        self.write("k.cu", '#include "a.h"\n' + KERNEL % "V")
        self.write("a.h", '#if __CUDA_ARCH__ >= 900\n#include "new.h"\n#else\n#include "old.h"\n#endif\n')
        old = self.write("old.h", "#define V 1\n")
        self.write("new.h", "#define V 2\n")
        words = ["k.cu", "--tiers", "80,90", "--sms", "80,90"]
        self.assertEqual(len(self.ran(*words)), 9)
        times = {path: path.stat().st_mtime_ns for path in (self.dir / "out").rglob("*.*")}
        self.assertEqual(self.ran(*words, env={"UNRELATED": "-DV=9"}), [])
        self.assertEqual(times, {path: path.stat().st_mtime_ns for path in times})

        before = old.stat()
        old.write_text("#define V 3\n")
        os.utime(old, ns=(before.st_atime_ns, before.st_mtime_ns))
        ran = self.ran(*words)
        self.assertEqual([title for title in ran if not title.endswith(".packed")], ['area "k"', "k.compute_80.ptx", "k.compute_80.sm_80.cubin"])
        self.assertIn("k.compute_80.sm_80.cubin.packed", ran)
        self.assertEqual(self.steps["k.compute_80.ptx"], "old.h changed")
        header = self.dir / "out/kernels.h"
        self.assertEqual(header.stat().st_mtime_ns, times[header])

        self.write("a.h", "// a comment\n" * 20 + (self.dir / "a.h").read_text())
        self.assertEqual(self.ran(*words), ["k.compute_80.ptx", "k.compute_90.ptx"])
        self.assertEqual("only preprocessed" in self.err, self.compiler == "nvcc")
        self.assert_fresh(*words)
        self.ran(*words, "-DUNUSED")
        self.assertIn("defines", self.steps["k.compute_80.ptx"])

    def test_what_can_see_its_line_is_compiled_again(self):
        cases = [(KERNEL % "__LINE__", []), (KERNEL % "__builtin_LINE()", []), (KERNEL % 1, ["--", "-lineinfo"]),
                 (KERNEL % 'sizeof(R"(\n)")', [])]
        for text, flags in cases:
            digests = set()
            for source in (text, text.replace("\n)", "\n\n)") if "R" in text[40:] else "\n" + text):
                self.write("k.cu", source)
                digests.add(self.build("k.cu", *ONE, "--compiler", self.compiler, *flags)["digest"])
            self.assertEqual(len(digests), 2, text)

    def test_what_can_see_the_clock_is_never_taken_as_unchanged(self):
        words = ["k.cu", *ONE, "--compiler", self.compiler]
        for macro in "__DATE__", "__TIME__":
            self.write("k.cu", KERNEL % f"{macro}[*p]")
            self.build(*words)
            self.assertIn("k.compute_80.ptx", self.ran(*words), macro)

    def test_a_header_that_appears_is_noticed(self):
        self.write("k.cu", '#include <v.h>\n#if __has_include("extra.h")\n#define W 10\n#else\n#define W 0\n#endif\n' + KERNEL % "V + W")
        self.write("late/v.h", "#define V 1\n")
        words = ["k.cu", *ONE, "-Iearly", "-Ilate", "--compiler", self.compiler]
        digests = {self.build(*words)["digest"]}
        for name, text in ("early/v.h", "#define V 2\n"), ("extra.h", ""):
            self.write(name, text)
            digests.add(self.build(*words)["digest"])
        self.assertEqual(len(digests), 3)

    def test_a_header_that_a_macro_names_can_be_shadowed_too(self):
        self.write("k.cu", "#include CONFIG\n" + KERNEL % "V")
        digests = set()
        for folder, value in ("late", 1), ("early", 2), (".", 3):
            self.write(f"{folder}/v.h", f"#define V {value}\n")
            digests.add(self.build("k.cu", *ONE, "-Iearly", "-Ilate", '-DCONFIG="v.h"', "--compiler", self.compiler)["digest"])
        self.assertEqual(len(digests), 3)

    def test_a_header_that_any_macro_tests_for_is_noticed(self):
        tests = [("#define HAS(x) __has_include(x)\n#define ASK(...) HAS(__VA_ARGS__)", 'ASK("new.h")', "new.h", True),
                 ("#define HAS __has_include", "HAS( /* a\n */ <deep/\\\nnew.h>)", "inc/deep/new.h", True),
                 ('#include "sub/test.h"', "FOUND", "beside.h", True),
                 ('#define NAME "named.h"', "__has_include(NAME)", "named.h", False),
                 ("#define HAS(x) __has_include(x)\n#define word other", "HAS(<word.h>)", "inc/other.h", False),
                 ("#define ASK(what, x) __has_##what(x)", 'ASK(include, "pasted.h")', "pasted.h", False)]
        self.write("inc/empty.h", "")
        self.write("sub/test.h", '#define FOUND __has_include("beside.h")\n')
        for macros, test, header, has_shortcut in tests:
            self.write("k.cu", f"{macros}\n#if {test}\n#define V 1\n#else\n#define V 2\n#endif\n" + KERNEL % "V")
            self.ran("k.cu", *ONE, "-Iinc")
            self.assertEqual(self.ran("k.cu", *ONE, "-Iinc"), [] if has_shortcut else ["k.compute_80.ptx"], test)
            before = self.manifest["digest"]
            self.write(header, "")
            self.assertNotEqual(self.assert_fresh("k.cu", *ONE, "-Iinc"), before, test)

    def test_a_header_whose_name_starts_with_a_space(self):
        self.write("k.cu", '#include "a.h"\n' + KERNEL % "V")
        self.write("a.h", '#include " v.h"\n')
        digests = set()
        for value in 1, 2:
            self.write(" v.h", f"#define V {value}\n")
            digests.add(self.assert_fresh("k.cu", *ONE))
        self.assertEqual(len(digests), 2)

    def test_real_headers_keep_both_shortcuts(self):
        source = "#include <cub/block/block_reduce.cuh>\n#include <thrust/iterator/counting_iterator.h>\n" + KERNEL % 1
        self.write("k.cu", source)
        self.ran("k.cu", *ONE)
        self.assertEqual(self.ran("k.cu", *ONE), [])
        self.assertEqual(list(self.manifest["areas"][0]["inputs"]), ["k.cu"])
        if self.compiler == "nvcc":
            self.write("k.cu", "// a comment\n" + source)
            self.ran("k.cu", *ONE, says="only preprocessed")

    def test_an_input_that_vanishes_during_its_compile_is_never_cached(self):
        self.write("h.h", "#define V 1\n")
        for name in "k.cu", "h.h":
            self.write("k.cu", '#include "h.h"\n' + KERNEL % f"V + {ord(name[0])}")
            launcher = self.script("remove", f'"$@"; rm -f "{self.dir / name}"')
            self.refused("k.cu", *ONE, "--compiler", self.compiler, "--launcher", f"'{launcher}'", says=[name, "while it was being compiled"])
            self.write("k.cu", KERNEL % 2)
            self.assert_fresh("k.cu", *ONE)

    def test_two_checkouts_give_the_same_bytes_and_share_the_cache(self):
        source = ('#include <assert.h>\n#include "inc.h"\nnamespace { __device__ int hidden; __global__ void k(int *p) '
                  "{ assert(p); *p = hidden + f(); } }\n__device__ auto keep = k;\n")
        for flags in ["-lineinfo"], ["-G"]:
            trees = []
            for n, root in enumerate(("one", "some/other place")):
                for name, text in ("src/k.cu", source), ("inc/inc.h", "static __device__ int f() { return __FILE__[0]; }\n"):
                    os.utime(self.write(f"{root}/{name}", text), (1e9 + n, 1e9 + n))
                project = self.write(f"{root}/cukiln.json", {"flags": flags, "areas": {"k": "src/k.cu"}})
                words = [project, *ONE, "-I", self.dir / root / "inc", "--compiler", self.compiler]
                self.build(*words, *(["--no-cache"] if n else []), out=f"{root}/out")
                trees.append(self.files(f"{root}/out"))
            self.assertEqual(trees[0], trees[1])
            self.assertNotIn(b'"/', trees[0]["kernels.manifest.json"])
            self.assertEqual(self.ran(*words), [])


class CacheWithNvrtc(Cache):
    compiler = "nvrtc"


@needs_toolkit
class Threads(Case):
    def test_eight_jobs_give_the_files_of_one(self):
        self.write("shared.h", "#define V 1\n")
        sources = [self.write(f"k{n}.cu", '#include "shared.h"\n' + KERNEL % f"V + {n}").name for n in range(4)]
        words = [*sources, self.write("p.ptx", PTX % (80, "k")).name, "--tiers", "80,90", "--sms", "80,86,90"]
        for compiler in "nvcc", "nvrtc":
            self.build(*words, "--compiler", compiler, "-j8")
            self.build(*words, "--compiler", compiler, "-j8", out="warm")
            self.assertEqual(self.files("out"), self.files("warm"))
        self.build(*words, "--compiler", compiler, "-j1", "--no-cache", out="one")
        self.assertEqual(self.files("out"), self.files("one"))


@needs_toolkit
class Upkeep(Case):
    def test_another_toolkit_is_never_answered_from_the_cache(self):
        real = self.toolkit() / "bin/ptxas"
        self.write("p.ptx", PTX % (80, "k"))
        digests = set()
        for flag in "-O3", "-g":
            os.utime(self.script("kit/bin/ptxas", f'exec {real} {flag} "$@"'), (1e9, 1e9))
            digests.add(self.build("p.ptx", *ONE, "--toolkit", "kit")["digest"])
        self.assertEqual(len(digests), 2)

    def test_a_source_edited_during_its_compile_is_not_recorded(self):
        source = self.write("k.cu", KERNEL % 1)
        launcher = self.script("edit", f'echo >> "{source}"; exec "$@"')
        self.refused("k.cu", *ONE, "--launcher", f"'{launcher}'", says="k.cu changed while")

    def test_a_host_header_edited_during_the_build_is_not_recorded(self):
        header = self.write("t.h", "")
        self.write("k.cu", 'struct pair { int a, b; };\nextern "C" __global__ void k(pair p) {}\n')
        launcher = self.script("edit", f'echo "struct pair {{ int a, b; }};" > "{header}"; exec "$@"')
        self.refused("k.cu", *ONE, "--host-header", "t.h", "--launcher", f"'{launcher}'", says="t.h changed while")
        header.write_text("")
        self.build("k.cu", *ONE, "--host-header", "t.h")

    def test_a_busy_folder_fails_no_build(self):
        self.write("inc/h.h", "")
        self.write("k.cu", '#include "inc/h.h"\n' + KERNEL % 1)
        launcher = self.script("busy", f'(cd "{self.dir}"; touch log inc/other; touch -d @1 inc); exec "$@"')
        self.assertEqual(self.build("k.cu", *ONE, "--launcher", f"'{launcher}'"), self.build("k.cu", *ONE, "--no-cache"))

    def test_an_unchanged_build_still_mends_its_output_and_repeats_its_warnings(self):
        self.write("k.cu", KERNEL % 1)
        self.build("k.cu", *ONE)
        good = self.files("out")
        for name in good:
            (self.dir / "out" / name).write_bytes(good[name] + b" ")
            self.build("k.cu", *ONE, "--depfile", "k.d", says="1 file written")
            self.build("k.cu", *ONE, "--depfile", "again.d", says=["0 files written", "packed"])
            self.assertEqual(self.files("out"), good)
        self.assertEqual((self.dir / "k.d").read_text(), (self.dir / "again.d").read_text())
        self.write("k.cu", "#warning mind\n" + KERNEL % 1)
        for _ in range(2):
            self.build("k.cu", *ONE, says="mind")

    def test_the_depfile_lists_every_input_however_the_table_was_made(self):
        self.write("a.cu", '#include "h.h"\n' + KERNEL % 1)
        self.write("h.h", "")
        self.write("b.ptx", PTX % (80, "k"))
        for sources in ["a.cu"], ["a.cu", "b.ptx"]:
            for cache in ["--no-cache"], ["--cache", "/proc/none"], [], []:  # the last has nothing to do
                self.build(*sources, *ONE, *cache, "--depfile", "k.d")
                listed = re.findall(r"^  ([^/\s]+)", (self.dir / "k.d").read_text(), re.M)
                self.assertEqual(listed, [*sources, "h.h"], cache)

    def test_damaged_entries_are_misses(self):
        self.write("k.cu", KERNEL % 1)
        good = self.build("k.cu", *ONE)
        for damage in (lambda data: data[: len(data) // 2], lambda data: data[:-1] + bytes([data[-1] ^ 1])):
            for entry in (self.dir / "cache/entries").iterdir():
                entry.write_bytes(damage(entry.read_bytes()))
            self.assertEqual(self.build("k.cu", *ONE, says="5 of 5 steps ran"), good)

    def test_the_cache_is_bounded_and_goes_where_it_is_told(self):
        other = self.write("cache/entries/notes.txt", "mine")
        for n in range(6):
            self.write("p.ptx", PTX % (80, f"k{n}"))
            self.build("p.ptx", *ONE, env={"CUKILN_CACHE_SIZE": "10K"})
        self.assertLessEqual(sum(map(len, self.files("cache").values())), 10240 + 4)
        self.assertTrue(other.exists())
        self.refused("p.ptx", env={"CUKILN_CACHE_SIZE": "lots"}, says="CUKILN_CACHE_SIZE")
        self.build("p.ptx", *ONE, env={"CUKILN_CACHE_DIR": "", "XDG_CACHE_HOME": str(self.dir / "xdg")})
        self.assertTrue(self.files("xdg/cukiln"))
        self.build("p.ptx", *ONE, "--cache", "/proc/none", says="cannot write to the cache")


main()
