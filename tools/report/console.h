/* What the command prints. Results go to standard output, and all else to standard error. Main thread only.
 */
#ifndef CONSOLE_H
#define CONSOLE_H

#include "support/arena.h"

enum remark {
    REMARK_NOTE,
    REMARK_WARNING,
    REMARK_ERROR,
    REMARK_LOG /* a compiler's own words, which are printed as they are */
};

/* Control characters in the text are shown as '?'. */
void remark(enum remark kind, const char *format, ...) CUKILN_PRINTF(2, 3);
void print_line(const char *format, ...) CUKILN_PRINTF(1, 2);
void vprint_line(const char *format, va_list arguments) CUKILN_PRINTF(1, 0);

/* One line that the next output replaces. Only on a terminal. */
void show_progress(size_t done, size_t total, const char *title);
/* The same for a place in a file, whose name may be any text. It is cheap to call often. */
void show_progress_in_bytes(uint64_t done, uint64_t total, const char *name);
void clear_progress(void);

/* "812 B", "12.3 kB", "4.56 MB" */
const char *size_text(struct ck_arena *arena, uint64_t bytes);

/* "1 area", "2 areas", "2 entries" */
const char *count_text(struct ck_arena *arena, size_t count, const char *noun);

#endif
