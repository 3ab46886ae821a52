/* The command's verbs and options. The parser, the help, the man page and the completion all read these
 * lists. */
#ifndef OPTIONS_H
#define OPTIONS_H

#include "support/arena.h"

enum verb_id {
    VERB_BUILD,
    VERB_LINK,
    VERB_CHECK,
    VERB_LIST,
    VERB_AUDIT,
    VERB_EXTRACT,
    VERB_EXPLAIN,
    VERB_DIFF,
    VERB_DOCTOR,
    VERB_COUNT
};

#define IN(verb) (1U << VERB_##verb)
#define IN_BUILDS (IN(BUILD) | IN(CHECK))
#define IN_ALL ((1U << VERB_COUNT) - 1)

/* X(id, long name, short name, value, verbs, help). A value with a | lists all that it may be. */
/* clang-format off */
#define OPTIONS(X) \
    X(OUTPUT, "output", 'o', "DIR", IN_BUILDS | IN(EXTRACT), "the folder of the generated or extracted files") \
    X(NAME, "name", 0, "NAME", IN_BUILDS, "the table's name (default: kernels)") \
    X(TABLE_NAME, "name", 0, "NAME", IN(LINK), "the table's name (default: the output's, up to its first dot)") \
    X(WRITE_MANIFEST, "manifest", 0, "FILE", IN(LINK), "where the manifest goes (default: OUTPUT.manifest.json)") \
    X(AT_START, "at-start", 0, NULL, IN(LINK), "register every module at start-up, for a product that hands a kernel's address to another library") \
    X(RUNTIME, "runtime", 0, "DIR", IN(LINK), "for another machine's product: the folder of that machine's cukiln-cudart.o") \
    X(TIERS, "tiers", 0, "LIST", IN_BUILDS, "PTX targets, for SMs to share (default: each SM is its own)") \
    X(SMS, "sms", 0, "LIST", IN_BUILDS, "SMs that get a cubin, or all, none or native (default: 75,80,86,89,90,100,120, if the toolkit has them)") \
    X(PTX, "ptx", 0, "LIST", IN_BUILDS, "tiers whose PTX ships, or all or none (default: all)") \
    X(ARCHS, "archs", 0, "LIST", IN_BUILDS, "those three at once, as CMake (80-real;90) or PyTorch (8.0;9.0+PTX) lists them") \
    X(CUBINS, "cubins", 0, "best-tier|every-tier", IN_BUILDS, "which tiers give an SM a cubin (default: best-tier)") \
    X(MIN_DRIVER, "min-driver", 0, "VERSION", IN_BUILDS, "fail unless a driver of this CUDA version can load the cubins") \
    X(INCLUDE, "include", 'I', "DIR", IN_BUILDS, "look for headers here") \
    X(DEFINE, "define", 'D', "MACRO", IN_BUILDS, "define a macro, as NAME or NAME=VALUE") \
    X(INHERIT, "inherit", 0, "FILE", IN_BUILDS, "take what the table does not set from the CUDA settings that CMake wrote here") \
    X(DESCRIBE, "describe", 0, NULL, IN(BUILD), "build nothing, and print what a build system must know beforehand, as JSON") \
    X(INSTANTIATE, "instantiate", 0, "[AREA.]NAME=KERNEL", IN_BUILDS, "name a template's instance, an overload or an entry; or a family, in JSON") \
    X(HOST_HEADER, "host-header", 0, "HEADER", IN_BUILDS, "NAME_launch.h includes this, and uses the types that it declares") \
    X(AREA, "area", 0, "NAME", IN_BUILDS, "with sources: make them one area, of this name") \
    X(LINK, "link", 0, NULL, IN_BUILDS, "with sources: link them as device code, into one area") \
    X(CUBIN_TARGET, "cubin-target", 0, "FILE=TARGET", IN_BUILDS, "with sources: the target of a cubin that does not say it") \
    X(ROOT, "root", 0, "DIR", IN_BUILDS, "with sources: record paths relative to this folder") \
    X(EMBED, "embed", 0, "array|incbin|file", IN_BUILDS, "how the product gets the bytes") \
    X(BINDINGS, "bindings", 0, "LIST", IN_BUILDS, "with --embed file: python and rust also write NAME.py and NAME.rs") \
    X(COMPRESS, "compress", 0, "best|fast|smallest|none", IN_BUILDS | IN(LINK), "how hard to pack") \
    X(COMPILER, "compiler", 0, "nvcc|nvrtc", IN_BUILDS, "the front end; nvrtc needs no host compiler") \
    X(TOOLKIT, "toolkit", 0, "DIR", IN_BUILDS | IN(DOCTOR), "the CUDA toolkit (default: by CUDACXX, CUDA_HOME, CUDA_PATH or PATH)") \
    X(HOST_COMPILER, "host-compiler", 0, "PROGRAM", IN_BUILDS, "what preprocesses for nvcc and reads host headers (default: by CUDAHOSTCXX, else nvcc's choice)") \
    X(JOBS, "jobs", 'j', "N", IN_BUILDS | IN(LINK), "steps at once (default: make's jobserver, else one a processor)") \
    X(CACHE, "cache", 0, "DIR", IN(BUILD) | IN(LINK), "the cache (default: CUKILN_CACHE_DIR, else $XDG_CACHE_HOME/cukiln)") \
    X(NO_CACHE, "no-cache", 0, NULL, IN(BUILD) | IN(LINK), "neither read nor write the cache") \
    X(LAUNCHER, "launcher", 0, "COMMAND", IN_BUILDS, "put this before each compiler step, such as sccache or 'srun -n1'") \
    X(KEEP_ENV, "keep-env", 0, "LIST", IN_BUILDS, "more variables to pass to the compilers and the launcher") \
    X(KEEP_PTX, "keep-ptx", 0, "DIR", IN(BUILD), "write the PTX that does not ship here, for forced JIT under CUKILN_PTX_DIR") \
    X(DEPFILE, "depfile", 0, "FILE", IN(BUILD), "write a make rule that lists every file read") \
    X(COMPILE_COMMANDS, "compile-commands", 0, "FILE", IN(BUILD), "add the sources to this compile_commands.json, for clangd") \
    X(STAMP, "stamp", 0, "FILE", IN(BUILD), "touch this after every good build, and make it the rule's target") \
    X(VERBOSE, "verbose", 'v', NULL, IN_BUILDS | IN(LINK), "say why each step runs, and with what command") \
    X(QUIET, "quiet", 'q', NULL, IN(BUILD) | IN(LINK), "print only warnings and errors") \
    X(REBUILD, "rebuild", 0, NULL, IN(CHECK), "also compile with no cache, and compare the bytes") \
    X(AGAINST_COMPILER, "against-compiler", 0, NULL, IN(CHECK), "also compile with plain nvcc or NVRTC calls, and compare the code") \
    X(FOREIGN, "foreign", 0, NULL, IN_ALL & ~(IN_BUILDS | IN(LINK) | IN(DOCTOR)), "take in the fatbins, cubins and PTX that cukiln did not build") \
    X(MANIFEST, "manifest", 0, "FILE", IN(AUDIT), "a manifest that FILE must match; give one for each table") \
    X(REQUIRE_SMS, "require-sms", 0, "LIST", IN(AUDIT), "SMs that every area must serve, by cubin or JIT") \
    X(REQUIRE_CUBINS, "require-cubins", 0, "LIST", IN(AUDIT), "SMs that every area must serve by cubin") \
    X(ALLOW_UNSERVED, "allow-unserved", 0, "LIST", IN(AUDIT), "areas, or foreign files and targets, made for some GPUs only, which may give a required SM nothing") \
    X(FORBID_PTX, "forbid-ptx", 0, NULL, IN(AUDIT), "fail if any PTX text ships, inside a cubin too") \
    X(FORBID_FOREIGN, "forbid-foreign", 0, NULL, IN(AUDIT), "fail if FILE holds device code outside its tables") \
    X(SM, "sm", 0, "LIST", IN(EXPLAIN), "the GPUs to show; with one, also why each other artifact lost") \
    X(TIER, "tier", 0, "TIER", IN(EXPLAIN), "a tier limit, as the loader's option sets it") \
    X(COMPATIBLE_CUBINS, "compatible-cubins", 0, NULL, IN(EXPLAIN), "as with the loader's option") \
    X(DRIVER, "driver", 0, "VERSION", IN(AUDIT) | IN(EXPLAIN), "the driver's CUDA version, such as 12.8 (default: new enough)") \
    X(HASHES, "hashes", 0, NULL, IN(LIST), "also unpack and hash each foreign entry") \
    X(KERNELS, "kernels", 0, NULL, IN(LIST), "also each foreign entry's hash and kernels; with --sizes, every kernel") \
    X(SIZES, "sizes", 0, NULL, IN(LIST), "show where the bytes go: by file or area, by target and by kernel") \
    X(PRINT_MANIFEST, "manifest", 0, NULL, IN(LIST), "print a manifest of all the device code, to which audit can hold a later file") \
    X(SHA256SUM, "sha256sum", 0, NULL, IN(LIST), "print what sha256sum -c checks in an extracted folder") \
    X(CYCLONEDX, "cyclonedx", 0, NULL, IN(LIST), "print a CycloneDX 1.6 bill of materials") \
    X(EVERY_LINE, "verbose", 'v', NULL, IN(AUDIT) | IN(EXPLAIN) | IN(DIFF), "print every line, even if that takes more than a screen") \
    X(JSON, "json", 0, NULL, IN_ALL & ~(IN(BUILD) | IN(LINK)), "print the result as JSON") \
    X(HELP, "help", 'h', NULL, IN_ALL, "print this help")
/* clang-format on */

#define OPTION_ID(id, ...) OPTION_##id,
enum option_id {
    OPTIONS(OPTION_ID) OPTION_COUNT
};

struct option_spec {
    const char *name;
    char letter;
    const char *value;
    unsigned verbs;
    const char *help;
};

extern const struct option_spec option_specs[OPTION_COUNT];

struct arguments {
    ck_strings values[OPTION_COUNT]; /* each time that an option was given */
    ck_strings operands;
    ck_strings compiler_flags; /* after -- */
};

bool option_given(const struct arguments *arguments, enum option_id option);

/* The last value given, or NULL. */
const char *option_value(const struct arguments *arguments, enum option_id option);

/* All the values given, as one list. */
const char *option_list(struct ck_arena *arena, const struct arguments *arguments, enum option_id option);

#endif
