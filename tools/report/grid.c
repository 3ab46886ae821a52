#include "report/grid.h"

#include "report/console.h"

#include <string.h>

enum {
    WIDEST = 64 /* one long name must not push every row off the screen */
};

void grid_cell(struct grid *grid, const char *text)
{
    ck_strings_add(grid->arena, &grid->rows.items[grid->rows.count - 1],
                   ck_copy(grid->arena, text, strlen(text)));
}

void grid_cells(struct grid *grid, const char *const *cells)
{
    CK_PUSH(grid->arena, grid->rows) = (ck_strings){0};
    for (; *cells; cells++)
        grid_cell(grid, *cells);
}

const char *grid_text(const struct grid *grid, const char *indent)
{
    ck_strings lines = {0};
    CK_LIST(int) widths = {0};
    CK_EACH (const ck_strings, row, grid->rows) {
        for (size_t i = 0; i < row->count; i++) {
            const int width = (int)strnlen(row->items[i], WIDEST);
            if (i == widths.count)
                CK_PUSH(grid->arena, widths) = width;
            widths.items[i] = width > widths.items[i] ? width : widths.items[i];
        }
    }
    CK_EACH (const ck_strings, row, grid->rows) {
        struct ck_text line = ck_text(grid->arena);
        for (size_t i = 0; i < row->count && i < widths.count; i++)
            ck_print(&line, "%-*s  ", widths.items[i], row->items[i]);
        while (line.size > 0 && line.data[line.size - 1] == ' ')
            line.data[--line.size] = '\0';
        ck_strings_add(grid->arena, &lines,
                       ck_format(grid->arena, "%s%s", indent, ck_text_bytes(&line).data));
    }
    return ck_strings_join(grid->arena, lines, "\n");
}

void grid_print(const struct grid *grid, const char *indent)
{
    if (grid->rows.count > 0)
        print_line("%s", grid_text(grid, indent));
}
