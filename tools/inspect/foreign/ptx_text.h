/* Finds PTX text among other bytes. Each function looks only from `start` up to `end`. */
#ifndef FOREIGN_PTX_TEXT_H
#define FOREIGN_PTX_TEXT_H

#include "support/arena.h"

#define PTX_TARGET ".target"

/* Whether the .target at `at` is PTX's directive, and not a word in a message such as "needs .target sm_90".
 */
bool ptx_is_target_directive(const char *start, const char *at, const char *end);

/* The whole module that has this directive. It is empty for PTX that no driver could be handed as it lies: a
 * fragment, a format string, or a quotation in a file that is all text. */
struct ck_bytes ptx_module_around(const char *start, const char *at, const char *end, bool file_is_text);

/* The part of a module that ends with the operand of its .target. */
struct ck_bytes ptx_module_header(struct ck_bytes module);

#endif
