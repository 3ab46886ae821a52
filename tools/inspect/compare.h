/* The differences between two tables, for diff, audit and check. */
#ifndef COMPARE_H
#define COMPARE_H

#include "inspect/contents.h"
#include "inspect/kernel_changes.h"

/* Adds a finding for each. */
void compare_tables(struct findings *findings, const struct ck_table *before, const struct ck_table *now);

/* Its two halves, for diff, which follows kernels from one table or file to another. */
void add_changed_areas(struct kernel_comparison *comparison, const struct ck_table *before,
                       const struct ck_table *now);
void compare_artifacts_of_tables(struct findings *findings, const struct ck_table *before,
                                 const struct ck_table *now);

#endif
