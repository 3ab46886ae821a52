/* A front end turns a source into one tier's PTX, or into an object to be linked, or takes it as it is. Each
 * is one file in this folder. */
#ifndef FRONTEND_H
#define FRONTEND_H

#include "cache/inputs.h"
#include "frontend/nvlink.h"
#include "project/project.h"

/* One source of an area, at one tier. */
struct unit {
    const struct area_spec *area;
    const struct source *source;
    cukiln_tier tier;
    struct ck_artifact artifact; /* which entry of a fatbin it is; otherwise zeros */

    /* Set by the front end's `plan`. */
    ck_strings preprocessor;       /* its command, if it runs apart from the compiler */
    ck_strings compiler;           /* its command, or NVRTC's flags */
    ck_strings packager;           /* the command that makes an object of the compiler's output, if any */
    ck_strings environment;        /* of those */
    ck_strings ptxas_flags;        /* a lone "-arch=" stands for the target */
    struct ck_digest compiler_key; /* of the compiler and its command */
    struct ck_digest ptxas_key;    /* likewise; set by the planner */
    ck_strings warnings;           /* about flags */
    struct linker linker;          /* of a linked area */
};

struct compiled {
    struct ck_bytes output;   /* PTX, an object or a cubin */
    const char *declarations; /* see code/declarations.h; NULL if it knows none */
    struct ck_trace trace;
};

/* The declarations and the output are cached as one result, with a NUL between them. */
struct ck_bytes compiled_join(struct ck_arena *arena, const struct compiled *compiled);
void compiled_split(struct ck_bytes joined, struct compiled *compiled);

/* What the compiler makes when it is called as its manual says, with none of cukiln's steps between. */
struct plain_output {
    struct ck_bytes ptx;
    struct ck_bytes *cubins; /* one for each SM asked for; left empty where the compiler cannot make it */
    const char *why_not;     /* the reason for any that is left empty */
};

struct frontend {
    bool worth_caching;

    /* Finds its tools, asks what they are, and sets the toolchain's keys, record and summary. */
    bool (*open)(struct toolchain *toolchain);

    /* For a source that has a target of its own; NULL in a front end that compiles to any tier. */
    bool (*read_tier)(const struct source *source, const char *path, cukiln_tier *tier);

    /* Turns the area's flags into commands, on the main thread, or refuses them. */
    bool (*plan)(struct toolchain *toolchain, struct unit *unit);

    /* These two run on a step's thread. The second is NULL for code that ships as it came. */
    bool (*compile)(struct workspace *work, const struct unit *unit, struct compiled *compiled);
    bool (*compile_plainly)(struct workspace *work, const struct unit *unit, ck_tiers sms,
                            struct plain_output *output);
};

extern const struct frontend nvcc_frontend;
extern const struct frontend nvrtc_frontend;
extern const struct frontend linked_frontend;
extern const struct frontend ptx_frontend;
extern const struct frontend ready_frontend;
extern const struct frontend fatbin_frontend;

/* The parts of ready_frontend that serve any code that ships as it came. */
bool ready_open(struct toolchain *toolchain);
bool ready_plan(struct toolchain *toolchain, struct unit *unit);

/* Not for users: a build runs NVRTC in copies of this program, as it runs any other compiler. */
#define NVRTC_STEP_VERB "nvrtc-step"
bool nvrtc_step(struct ck_arena *arena, ck_strings arguments);

#endif
