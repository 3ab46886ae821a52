#include "cli/verbs.h"

#include "cli/run.h"

const struct verb verbs[VERB_COUNT] = {
    [VERB_BUILD] =
        {"build", "[PROJECT.json | SOURCE...] -o DIR [-- COMPILER FLAGS]", 0, SIZE_MAX,
         "compile kernels into a C table",
         "Compiles each area to PTX and a cubin for every SM, and writes NAME.h, NAME_launch.h, NAME.c,\n"
         "NAME.manifest.json and the data under NAME/. With no source named, it reads ./cukiln.json.\n"
         "The compiler's flags mean what they mean to nvcc.",
         "cukiln build vector.cu gemm.cu --name demo --sms 80,86,90 -o out", run_build},
    [VERB_LINK] =
        {"link", "-- LINK COMMAND", 1, SIZE_MAX,
         "link an unedited CUDA project, with a table in place of its fatbins",
         "Runs the command, which links with GCC, Clang or nvcc. Each fatbin in the link becomes an area\n"
         "of one table, and is unpacked and verified at its first use. The manifest goes beside the\n"
         "output. It exits as the command does.",
         "cukiln link -- c++ -shared a.o b.o libk.a -lcudart -o libfoo.so", run_link},
    [VERB_CHECK] = {"check", "[PROJECT.json | SOURCE...] -o DIR [-- COMPILER FLAGS]", 0, SIZE_MAX,
                    "tell whether a generated table is up to date and untouched",
                    "Compares DIR with the sources and settings, given as they were to build. It needs no\n"
                    "toolkit, except with --rebuild.",
                    "cukiln check kernels/cukiln.json -o generated", run_check},
    [VERB_LIST] =
        {"list", "FILE", 1, 1, "list the artifacts and kernels in a file",
         "FILE is an executable, a library, an object, a table file, a manifest, a folder, or an archive\n"
         "such as a wheel. A table's hashes are those recorded; audit recomputes them.",
         "cukiln list ./app --json", run_list},
    [VERB_AUDIT] = {"audit", "FILE", 1, 1, "rehash every artifact in a file, and gate a release",
                    "Unpacks and rehashes every artifact, and requires the file's tables and the manifests\n"
                    "to be the same set. It reports every finding, and exits with 1 if there is any.",
                    "cukiln audit ./app --manifest demo.manifest.json --require-cubins 80,90", run_audit},
    [VERB_EXTRACT] = {"extract", "FILE -o DIR", 1, 1, "write out the PTX and cubins in a file",
                      "Writes AREA.compute_80.ptx and AREA.compute_80.sm_86.cubin, each verified. Several\n"
                      "tables get a folder each. Foreign code goes to FILE/FATBIN.ENTRY.sm_86.cubin.",
                      "cukiln extract ./app -o artifacts", run_extract},
    [VERB_EXPLAIN] = {"explain", "FILE", 1, 1, "show what each GPU would load, and why",
                      "Applies the loader's own rule, under the same environment variables, with no GPU.\n"
                      "To foreign code it applies the driver's rule.",
                      "cukiln explain ./app --sm 89 --driver 12.8", run_explain},
    [VERB_DIFF] = {"diff", "OLD NEW", 2, 2, "compare the device code of two files",
                   "Each is a binary or a manifest. It names the kernels that changed, and with two\n"
                   "manifests also the cause. It exits with 1 if they differ.",
                   "cukiln diff v1/demo.manifest.json v2/demo.manifest.json", run_diff},
    [VERB_DOCTOR] =
        {"doctor", "[FILE]", 0, 1, "check this machine's driver, GPUs and toolkit",
         "With a file, it loads every artifact that each GPU can run, and resolves every kernel.\n"
         "It launches nothing, and never runs the file.",
         "cukiln doctor ./app", run_doctor},
};
