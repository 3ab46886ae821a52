#include "runtime/report.h"

#include <stdio.h>
#include <string.h>

void ck_keep_message(struct ck_kept_message *kept)
{
    snprintf(kept->text, sizeof kept->text, "%s", cukiln_error_message());
}

static void log_line(const cukiln_runtime *runtime, int length, const char *text)
{
    static const char tag[] = "cukiln: ";
    char line[2048];
    snprintf(line, sizeof line - 1, "%s%.*s", tag, length, text);
    if (runtime->options.log)
        runtime->options.log(runtime->options.log_user, line + strlen(tag));
    memcpy(line + strlen(line), "\n", 2);
    if (runtime->log_by_variable || !runtime->options.log)
        ck_os_append(runtime->log_path, line);
}

CUKILN_PRINTF(2, 0)
static void log_lines(const cukiln_runtime *runtime, const char *format, va_list arguments)
{
    char text[4096];
    vsnprintf(text, sizeof text, format, arguments);
    struct ck_kept_message kept;
    ck_keep_message(&kept);
    for (const char *line = text; *line;) {
        const size_t length = strcspn(line, "\n");
        log_line(runtime, (int)length, line);
        line += length + (line[length] != '\0');
    }
    cukiln_fail(CUKILN_OK, "%s", kept.text);
}

void ck_log(const cukiln_runtime *runtime, const char *format, ...)
{
    if (!runtime->options.log && !runtime->log_by_variable)
        return;
    va_list arguments;
    va_start(arguments, format);
    log_lines(runtime, format, arguments);
    va_end(arguments);
}

void ck_warn(const cukiln_runtime *runtime, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    log_lines(runtime, format, arguments);
    va_end(arguments);
}

void ck_write_opening(const cukiln_runtime *runtime, struct ck_text *out)
{
    const cukiln_options *options = &runtime->options;
    ck_print(out, "table %s, digest %s\n", runtime->table.name, ck_hex(runtime->table.digest).text);
    ck_print(out, "driver %s, CUDA %s\n", runtime->driver.path,
             ck_version_label(runtime->driver.version).text);
    ck_print(out, "%s, %s context\n", runtime->device.label, options->context ? "borrowed" : "primary");
    ck_print(out, "variables: %s%s\n", runtime->variables,
             options->ignore_environment ? " (the program ignores all but logging)" : "");
}

void ck_log_opening(const cukiln_runtime *runtime)
{
    char text[2048];
    struct ck_text out = ck_text_in(text, sizeof text);
    ck_write_opening(runtime, &out);
    ck_log(runtime, "%s", text);
}
