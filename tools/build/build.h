/* A build flows one way: project, plan, steps (compile, assemble, pack), then output. */
#ifndef BUILD_H
#define BUILD_H

#include "build/schedule.h"
#include "cache/inputs.h"
#include "frontend/process.h"
#include "frontend/toolchain.h"
#include "pack/cubin.h"

struct build;
struct area_plan;

/* The making of one artifact. Its step alone writes to it. */
struct artifact_job {
    struct step step;
    struct area_plan *area;
    struct ck_artifact artifact;
    bool only_to_check; /* the cubin of a tier that no SM uses, made so that broken PTX cannot ship */
    const struct artifact_job *ptx; /* that a cubin is made from */

    struct ck_arena image_arena; /* freed once the area is packed */
    struct ck_bytes image;
    ck_inputs inputs;
    struct ck_arena kept; /* of the facts below */
    bool unstored;        /* the cache was not given this PTX, so no key stands for it */
    struct ck_ptx ptx_facts;
    struct ck_cubin cubin_facts;
};

struct area_plan {
    struct build *build;
    const struct area_spec *spec;
    const char *source; /* as seen from the working folder */
    tier_list tiers;
    tier_list sms;      /* that get a cubin */
    tier_list unserved; /* asked for, and below its tiers */
    ck_strings ptxas_flags;
    CK_LIST(struct artifact_job *) jobs; /* in the index's order */

    struct step step; /* packs, and alone writes to what follows */
    struct ck_arena kept;
    struct ck_area_index index;
    ck_usages *usages;
    ck_inputs inputs; /* of all its tiers */
    struct ck_packed packed;
};

struct build {
    struct ck_arena *arena; /* the main thread's */
    const struct project *project;
    struct toolchain toolchain;
    struct ck_cache cache;
    struct ck_files *files;
    const char *output;
    const char *work; /* absolute, and inside the output folder, which a cluster's nodes can see too */
    CK_LIST(struct area_plan *) areas;
    step_list steps;
};

/* build.c: builds into `output`, printing any failure. */
enum exit_status build_project(const struct arguments *arguments, const struct project *project,
                               const char *output);

/* plan.c: resolves the targets, refuses what cannot be built, and makes the steps. */
bool plan_build(struct build *build);

/* compile.c, assemble.c, collect.c: the steps. */
bool compile_step(struct step *step);
bool assemble_step(struct step *step);
bool collect_step(struct step *step);

/* Ranks a compile above every cubin, and by how long it last took. */
uint64_t compile_cost(struct ck_arena *arena, const struct artifact_job *job);

/* What decides the PTX of a CUDA source, if the cache has it. */
bool compile_key(struct ck_arena *arena, const struct artifact_job *job, struct ck_digest *key,
                 ck_inputs *inputs);

/* The front ends, for compile.c. Each gives the PTX and the files read. */
bool compile_with_nvcc(struct artifact_job *job, const char *folder, struct ck_result *result,
                       ck_strings *read);
bool compile_with_nvrtc(struct artifact_job *job, const char *folder, struct ck_result *result,
                        ck_strings *read);

/* tool.c: what the steps share. */

enum tool_place {
    TOOL_IN_ROOT,          /* here, reading the sources */
    TOOL_LAUNCHED_IN_ROOT, /* through the launcher */
    TOOL_LAUNCHED_APART    /* through the launcher, in the step's folder, where no source path resolves */
};

/* Makes a folder for the step, which is removed when it ends. */
bool step_folder(struct artifact_job *job, const char **folder);
void step_remove_folder(void *path);
bool step_write(struct artifact_job *job, const char *folder, const char *name, struct ck_bytes bytes);

/* Adds what the tool says to the step's log, unless `out` takes its standard output. */
bool step_run(struct artifact_job *job, const char *folder, enum tool_place place, ck_strings arguments,
              struct ck_bytes *out);

/* Reads what a tool wrote, and fails if the disk may have cut it short. */
bool step_read(struct artifact_job *job, const char *folder, const char *name, struct ck_bytes *bytes);

/* Keeps the artifact's bytes for packing, and records their size and hash. */
bool step_keep_image(struct artifact_job *job, struct ck_bytes bytes);

/* unchanged.c: knows a build that would write what is already there, without reading an artifact. */

/* On success it gives the summary, and fills in each area's inputs. */
bool unchanged_find(struct build *build, const char **summary);
void unchanged_store(struct build *build, json_t *files, const char *summary);

/* advise.c: warnings about a table that is valid, but may not be what was meant. */
bool advise(const struct build *build);

#endif
