/* What a link says when it is done. */
#ifndef LINK_SUMMARY_H
#define LINK_SUMMARY_H

#include "link/inputs.h"
#include "link/table.h"

struct link_summary {
    const char *output;
    const char *manifest_path;
    const json_t *manifest;
    const struct link_inputs *inputs;
    fatbin_list moved;
    uint64_t table_size;
    const char *why_at_start; /* if the user did not ask for that; else NULL */
};

/* How many modules with code in them the manifest pins outside its table. */
size_t summary_count_fatbins(const json_t *manifest);

void summary_print(struct ck_arena *arena, const struct link_summary *summary);

#endif
