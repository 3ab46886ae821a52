/* The differences between two tables, for diff, audit and check. */
#ifndef COMPARE_H
#define COMPARE_H

#include "inspect/contents.h"

/* Adds a finding for each. */
void compare_tables(struct findings *findings, const struct ck_table *before, const struct ck_table *now);

#endif
