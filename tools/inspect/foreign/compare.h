/* The differences between two sets of foreign code, for diff and audit. Every entry has its hash, or a fault.
 * If each set is one file, their names do not matter. */
#ifndef FOREIGN_COMPARE_H
#define FOREIGN_COMPARE_H

#include "inspect/foreign/model.h"
#include "inspect/kernel_changes.h"
#include "report/report.h"

/* Adds a finding for each file that differs, and adds its kernels to `kernels`. A file is also known again if
 * only a version in its path has changed. */
void foreign_compare_releases(struct findings *findings, foreign_files before, foreign_files now,
                              struct kernel_comparison *kernels);

/* The files must be the same set, and each must have the same modules, in any order. */
void foreign_compare_with_pins(struct findings *findings, foreign_files pinned, foreign_files found);

/* Adds a finding that ends with the complaint for each of `files` whose hash `others` lacks. */
void find_unmatched_opaque_files(struct findings *findings, const char *kind, const char *complaint,
                                 opaque_files files, opaque_files others);

/* The targets that the whole set has gained and lost, and the change in its size. */
void foreign_report_change(struct report *report, foreign_files before, foreign_files now);

#endif
