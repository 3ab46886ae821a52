/* The differences between two tables, for diff, audit and check. */
#ifndef COMPARE_H
#define COMPARE_H

#include "inspect/contents.h"
#include "inspect/kernel_changes.h"

/* Adds a finding for each. `counts` may be NULL. */
void compare_tables(struct findings *findings, const struct ck_table *before, const struct ck_table *now,
                    struct kernel_counts *counts);

#endif
