"""`cukiln link` with each compiler, linker and runtime, and with the objects that unusual flags give. ci/link runs it."""

import itertools
import shutil

from linking import NVCC, LinkCase
from support import CUKILN, main


class Linkers(LinkCase):
    def test_each_linker_with_each_compiler_and_runtime(self):
        self.sh("ar", "rcs", "libk.a", "gamma.o")
        self.sh("ar", "rcsT", "libthin.a", "beta.o")
        self.sh(*self.line(output="host"))
        for compiler, linker in itertools.product(["c++", "clang++"], ["bfd", "gold", "lld"]):
            self.compiler = [compiler, f"-fuse-ld={linker}", "-Wl,--gc-sections,--as-needed,-z,now,-z,defs,--fatal-warnings"]
            for runtime, flags in ("-lcudart", ["-no-pie", "-s"]), ("-lcudart_static", []):
                with self.subTest(compiler=compiler, linker=linker, runtime=runtime):
                    self.converts(*flags, "alpha.o", "-Wl,-u,run_beta,-u,copy_beta", "-L.", "-lk", "-lthin", runtime=runtime)
                    self.link("alpha.o", output="k.so", runtime=runtime)
                    self.assertEqual(self.run_app("./k.so", "run_alpha", "close", program="./host"), self.run_app("run_alpha"))
                    self.assertNotRegex(self.sh("nm", "-D", "--defined-only", "k.so"), "ck_|cukiln|wrap|ZSTD|SHA")

    def test_clang_with_a_linker_of_its_own(self):
        self.compiler = ["clang++", f"--ld-path={shutil.which('ld.lld')}"]
        self.converts("alpha.o", "-Wl,--start-lib", "gamma.o", "-Wl,--end-lib", "beta.o", "-Wl,--time-trace")
        self.assertTrue((self.dir / "app.time-trace").exists())
        self.script("own/ld", 'exec ld.bfd "$@"\n')
        self.write("line", " ".join(self.line("alpha.o", "-Bown")[2:]))
        self.cukiln("link", "--", "clang++", "@line", status=1, says="not with -B")
        self.assertFalse((self.dir / "app").exists())

    def test_the_toolkits_own_runtimes_link(self):
        """They refuse the fake driver, so the program runs only as far as that."""
        for runtime, linker in ("static", "bfd"), ("static", "gold"), ("static", "lld"), ("shared", "bfd"):
            line = [NVCC, f"-cudart={runtime}", f"-Xcompiler=-rdynamic,-fuse-ld={linker}", "actions.o", "alpha.o", "beta.o", "-o"]
            self.sh(*line, "plain")
            self.cukiln("link", "--", *line, "app")
            self.assertEqual(self.areas(), ["alpha", "beta"])
            self.runs_as_plain("driver", "copy_beta", "merged_alpha")


class Objects(LinkCase):
    def test_link_time_optimisation_of_host_code(self):
        self.compile_module("delta", "-arch=sm_90", "-Xcompiler=-flto")
        self.compile_c("other", "extern const void *kernel_of_beta;\nint cudaMemcpyToSymbol(const void *);\n"
                       "void other(void) { cudaMemcpyToSymbol(kernel_of_beta); }\n", "-flto")
        self.link_both_ways("-flto", "alpha.o", "beta.o", "delta.o", "other.o", says="delta.o: its host code was compiled with -flto")
        self.runs_as_plain("other", "run_delta", "instance_delta", "run_alpha")
        self.cukiln("audit", "app", "--manifest", "app.manifest.json")

    def test_relocatable_code_stays_beside_the_table(self):
        self.compile_module("delta", "-arch=sm_90", "-rdc=true")
        self.sh(NVCC, "-arch=sm_90", "-dlink", "-Xcompiler=-fPIC", "-Xfatbin=-compress=false", "delta.o", "-o", "linked.o")
        self.link_both_ways("alpha.o", "delta.o", "linked.o", says=["delta.o: it is -rdc code", "linked.o: it is a device link"])
        self.runs_as_plain("run_delta", "instance_delta", "run_alpha")
        self.cukiln("audit", "app", "--manifest", "app.manifest.json")

    def test_the_artifacts_are_nvccs_own_whatever_the_flags(self):
        self.compile_module("debug", "-G", "-g", "-gencode=arch=compute_90a,code=[sm_90a,compute_90a]", "-Xptxas=-dlcm=cg", source="2 débug.v1.cu")
        self.compile_module("packed", "-lineinfo", "-Xfatbin=-compress=true,-compress-all", "-gencode=arch=compute_100f,code=[sm_100f,compute_100f]")
        self.sh(NVCC, "-c", "-Xcompiler=-fPIC", self.write("empty.cu", "").name)
        self.link_both_ways("debug.o", "packed.o", "empty.o")
        self.assertEqual(self.areas(), ["_2_d__bug_v1", "empty", "packed"])
        self.runs_as_plain("run_debug")
        self.runs_as_plain("run_debug", CUDA_FORCE_PTX_JIT="1")
        self.cukiln("extract", "app", "-o", "ours")
        self.cukiln("extract", "--foreign", "plain", "-o", "theirs")
        self.assertEqual(sorted(self.files("ours").values()), sorted(self.files("theirs").values()))

    def test_nvcc_may_compile_and_link_at_once(self):
        products = []
        for folder in "here", "there":
            self.write(f"{folder}/whole.cu", "__global__ void k() {}\nint main() { k<<<1, 1>>>(); }\n")
            self.sh(CUKILN, "link", "--", NVCC, "whole.cu", cwd=folder)
            self.assertEqual(self.areas(f"{folder}/a.out"), ["whole"])
            products.append(self.json("list", f"{folder}/a.out")["tables"][0]["digest"])
        self.assertEqual(*products)


main()
