/* Rows of cells, printed in aligned columns. */
#ifndef GRID_H
#define GRID_H

#include "support/arena.h"

/* Start with `arena` alone set. */
struct grid {
    struct ck_arena *arena;
    CK_LIST(ck_strings) rows;
};

void grid_cell(struct grid *grid, const char *text);
const char *grid_text(const struct grid *grid, const char *indent);
void grid_print(const struct grid *grid, const char *indent);

/* Starts a row with these cells. */
#define GRID_ROW(grid, ...) grid_cells(grid, (const char *[]){__VA_ARGS__, NULL})
void grid_cells(struct grid *grid, const char *const *cells);

#endif
