#include "command/console.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool progress_shown;
static size_t said;

size_t remarks_made(void)
{
    return said;
}

static bool is_lively(void)
{
    const char *no_colour = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    return !(no_colour && *no_colour) && !(terminal && strcmp(terminal, "dumb") == 0) &&
           isatty(STDERR_FILENO);
}

void clear_progress(void)
{
    if (progress_shown)
        fputs("\r\033[K", stderr);
    progress_shown = false;
}

void show_progress(size_t done, size_t total, const char *title)
{
    if (!is_lively())
        return;
    fprintf(stderr, "\r\033[K[%zu/%zu] %.64s", done, total, title);
    progress_shown = true;
}

static void write_line(FILE *stream, const char *lead, const char *format, va_list arguments)
    CUKILN_PRINTF(3, 0);

static void write_line(FILE *stream, const char *lead, const char *format, va_list arguments)
{
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        ck_exhausted(&(struct ck_arena){0});
    for (unsigned char *at = (unsigned char *)text; *at; at++) {
        if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0) /* the second set of controls, in UTF-8 */
            at[0] = at[1] = '?';
        if ((*at < ' ' && *at != '\n') || *at == 0x7f)
            *at = '?';
    }
    clear_progress();
    fprintf(stream, "%s%s\n", lead, text);
    free(text);
}

void remark(enum remark kind, const char *format, ...)
{
    static const char *const plain[] = {"cukiln: ", "cukiln: warning: ", "cukiln: error: "};
    static const char *const coloured[] = {"cukiln: ", "cukiln: \033[1;35mwarning:\033[0m ",
                                           "cukiln: \033[1;31merror:\033[0m "};
    va_list arguments;
    va_start(arguments, format);
    said++;
    fflush(stdout);
    write_line(stderr, (is_lively() ? coloured : plain)[kind], format, arguments);
    va_end(arguments);
}

void print_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_line(stdout, "", format, arguments);
    va_end(arguments);
}

enum exit_status report_failure(enum exit_status status)
{
    remark(REMARK_ERROR, "%s", cukiln_error_message());
    return status;
}

void pass_through(const char *log)
{
    said++;
    clear_progress();
    fprintf(stderr, "%s%s", log, ck_ends_with(log, "\n") ? "" : "\n");
}

void grid_row(struct grid *grid)
{
    CK_PUSH(grid->arena, grid->rows) = (ck_strings){0};
}

void grid_cell(struct grid *grid, const char *text)
{
    ck_strings_add(grid->arena, &grid->rows.items[grid->rows.count - 1],
                   ck_copy(grid->arena, text, strlen(text)));
}

void grid_cells(struct grid *grid, const char *const *cells)
{
    grid_row(grid);
    for (; *cells; cells++)
        grid_cell(grid, *cells);
}

const char *grid_text(const struct grid *grid, const char *indent)
{
    ck_strings lines = {0};
    enum {
        WIDEST = 64
    }; /* one long name must not push every row off the screen */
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
        struct ck_text line = {.arena = grid->arena};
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

const char *size_text(struct ck_arena *arena, uint64_t bytes)
{
    if (bytes < 1000)
        return ck_format(arena, "%u B", (unsigned)bytes);
    return bytes < 1000000 ? ck_format(arena, "%.1f kB", (double)bytes / 1e3)
                           : ck_format(arena, "%.2f MB", (double)bytes / 1e6);
}

const char *count_text(struct ck_arena *arena, size_t count, const char *noun)
{
    return ck_format(arena, "%zu %s%s", count, noun, count == 1 ? "" : "s");
}
