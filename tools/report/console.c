#include "report/console.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool progress_shown;

static bool is_colour_terminal(void)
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
    if (!is_colour_terminal())
        return;
    fprintf(stderr, "\r\033[K[%zu/%zu] %.64s", done, total, title);
    progress_shown = true;
}

static void replace_controls(char *text, const char *allowed)
{
    for (unsigned char *at = (unsigned char *)text; *at; at++) {
        if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0) /* the second set of controls, in UTF-8 */
            at[0] = at[1] = '?';
        if ((*at < ' ' && !strchr(allowed, *at)) || *at == 0x7f)
            *at = '?';
    }
}

CUKILN_PRINTF(3, 0)
static void write_line(FILE *stream, const char *lead, const char *format, va_list arguments)
{
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        ck_exhausted(&(struct ck_arena){0});
    replace_controls(text, "\n");
    clear_progress();
    fprintf(stream, "%s%s\n", lead, text);
    free(text);
}

void show_progress_in_bytes(uint64_t done, uint64_t total, const char *name)
{
    static uint64_t last_megabytes;
    const uint64_t megabytes = done / 1000000;
    if (megabytes == last_megabytes)
        return;
    last_megabytes = megabytes;
    struct ck_label title = ck_label("MB of %s", name);
    replace_controls(title.text, "");
    show_progress(megabytes, total / 1000000, title.text);
}

void remark(enum remark kind, const char *format, ...)
{
    static const char *const plain[] = {"cukiln: ", "cukiln: warning: ", "cukiln: error: "};
    static const char *const coloured[] = {"cukiln: ", "cukiln: \033[1;35mwarning:\033[0m ",
                                           "cukiln: \033[1;31merror:\033[0m "};
    va_list arguments;
    va_start(arguments, format);
    fflush(stdout);
    if (kind == REMARK_LOG) {
        clear_progress();
        vfprintf(stderr, format, arguments);
    } else {
        write_line(stderr, (is_colour_terminal() ? coloured : plain)[kind], format, arguments);
    }
    va_end(arguments);
}

void vprint_line(const char *format, va_list arguments)
{
    write_line(stdout, "", format, arguments);
}

void print_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vprint_line(format, arguments);
    va_end(arguments);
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
    if (count != 1 && ck_ends_with(noun, "ry"))
        return ck_format(arena, "%zu %.*sies", count, (int)strlen(noun) - 1, noun);
    return ck_format(arena, "%zu %s%s", count, noun, count == 1 ? "" : "s");
}
