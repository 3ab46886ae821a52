/* Which fatbins the linker takes. Only a link can tell for an archive, so the answer is kept as the next
 * link's guess, and every guess is checked against the product. */
#ifndef LINK_TAKEN_H
#define LINK_TAKEN_H

#include "link/line.h"
#include "link/table.h"

/* Those of `all` to which the product at `path` has a reference. */
fatbin_list taken_by_product(struct ck_arena *arena, fatbin_list all, const char *path);

bool taken_equal(fatbin_list a, fatbin_list b);

/* What the same line took last time; none if that is not known. */
fatbin_list taken_recall(struct ck_arena *arena, const struct link_request *request,
                         const struct link_line *line, fatbin_list all);
void taken_remember(struct ck_arena *arena, const struct link_request *request, const struct link_line *line,
                    fatbin_list taken);

#endif
