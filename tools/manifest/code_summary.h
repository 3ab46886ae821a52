/* What a manifest records of the code inside an area's artifacts, or inside a foreign module's entries:
 *
 *     "kernel_hashes": {SYMBOL: {TARGET: SHA256}}, "toolkits": ["13.0.88"]
 *
 * A summary is any JSON object with those keys. Manifests of 1.0 and 1.1 have none. */
#ifndef CODE_SUMMARY_H
#define CODE_SUMMARY_H

#include "report/findings.h"
#include "table/area.h"

/* An empty one. */
json_t *code_summary_start(struct ck_arena *arena);

/* Takes any bytes. Of two kernels with one symbol and one target, the first counts. */
void code_summary_add(json_t *summary, const char *target, cukiln_kind kind, struct ck_bytes code);

/* The summary in an area's or a module's JSON, or NULL if it has none. */
json_t *code_summary_in(struct ck_arena *arena, const json_t *json);

/* From the area's manifest, or else from the artifacts that can be unpacked. NULL if neither has it. */
json_t *code_summary_of_area(struct ck_arena *arena, const struct ck_area *area);

/* These take NULL for a summary too. The first gives the object under "kernel_hashes". */
json_t *code_summary_kernels(const json_t *summary);
ck_strings code_summary_toolkits(struct ck_arena *arena, const json_t *summary);

/* Adds a "cause" if two lists of toolkits differ, since another toolkit changes nearly every kernel. It sorts
 * the lists. `file` may be NULL. */
void find_changed_toolkit(struct findings *findings, const char *file, ck_strings before, ck_strings now);

/* "sm_86", "sm_90a" or "compute_80". Where several tiers give one SM a cubin, the lower ones are told apart
 * as "compute_75.sm_86". */
struct ck_label artifact_target(const struct ck_area *area, const struct ck_artifact *artifact);

/* Of the artifacts that ship, in their order. */
ck_strings area_targets(struct ck_arena *arena, const struct ck_area *area);

#endif
