/* What the command prints. Results go to standard output, and all else to standard error. Main thread only.
 */
#ifndef CONSOLE_H
#define CONSOLE_H

#include "command/options.h"

enum remark {
    REMARK_NOTE,
    REMARK_WARNING,
    REMARK_ERROR
};

/* Control characters in the text are shown as '?'. */
void remark(enum remark kind, const char *format, ...) CUKILN_PRINTF(2, 3);
void print_line(const char *format, ...) CUKILN_PRINTF(1, 2);

/* Prints this thread's last failure, and returns `status`. */
enum exit_status report_failure(enum exit_status status);

/* A compiler's own words, as they are. */
void pass_through(const char *log);

/* How many remarks and logs have been printed. */
size_t remarks_made(void);

/* One line that the next output replaces. Only on a terminal. */
void show_progress(size_t done, size_t total, const char *title);
void clear_progress(void);

/* Rows of cells, printed in aligned columns. Start with `arena` alone set. */
struct grid {
    struct ck_arena *arena;
    CK_LIST(ck_strings) rows;
};

void grid_row(struct grid *grid);
void grid_cell(struct grid *grid, const char *text);
const char *grid_text(const struct grid *grid, const char *indent);
void grid_print(const struct grid *grid, const char *indent);

/* Starts a row with these cells. */
#define GRID_ROW(grid, ...) grid_cells(grid, (const char *[]){__VA_ARGS__, NULL})
void grid_cells(struct grid *grid, const char *const *cells);

/* "812 B", "12.3 kB", "4.56 MB" */
const char *size_text(struct ck_arena *arena, uint64_t bytes);

/* "1 area", "2 areas" */
const char *count_text(struct ck_arena *arena, size_t count, const char *noun);

#endif
