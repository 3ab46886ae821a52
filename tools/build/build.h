/* A build flows one way: project, plan, steps (compile, assemble, pack), then output. */
#ifndef BUILD_H
#define BUILD_H

#include "build/artifact_job.h"
#include "build/schedule.h"
#include "build/verify.h"

struct build;

struct area_plan {
    struct build *build;
    const struct area_spec *spec;
    const char *source; /* as seen from the working folder */
    tier_list tiers;
    tier_list sms;      /* that get a cubin */
    tier_list unserved; /* asked for, and below its tiers */
    enum ck_compression compression;
    artifact_jobs jobs; /* in the index's order */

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
    bool against_compiler;
    CK_LIST(struct verify_job *) verifications;
    step_list steps;
};

struct build_options {
    const char *output;
    const char *cache; /* NULL for the usual place */
    const char *depfile;
    const char *stamp;
    struct toolchain_request tools;
    size_t jobs; /* 0 for make's or the machine's number */
    bool no_cache;
    bool against_compiler;
    bool verbose;
    bool quiet;
};

/* What --against-compiler found. */
struct verification {
    ck_strings differences;
    size_t compared;
    size_t uncompared;
};

/* build.c */

bool build_options_read(const struct arguments *arguments, struct build_options *options);

/* Prints any failure. `verification` is in `arena`, and may be NULL. */
enum exit_status build_project(struct ck_arena *arena, const struct project *project,
                               const struct build_options *options, struct verification *verification);

/* plan.c: opens the toolchain, resolves the targets, refuses what cannot be built, and makes the steps. */
bool plan_build(struct build *build);

/* collect.c */
bool collect_step(struct step *step);

/* unchanged.c: knows a build that would write what is already there, without reading an artifact. */

/* On success it gives the summary, and fills in each area's inputs. */
bool unchanged_find(struct build *build, const char **summary);
void unchanged_store(struct build *build, json_t *files, const char *summary);

/* advise.c: warnings about a table that is valid, but may not be what was meant. */
bool advise(const struct build *build);

#endif
