/* Diagnostics: the log, and the same facts on demand. */
#include "runtime/state.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* A log or a report is often made because of a failure, whose message must outlast it. */
struct kept_message {
    char text[4096];
};

static void keep_message(struct kept_message *kept)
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
    if (runtime->log_by_variable)
        ck_os_append(runtime->log_path, line);
}

void ck_log(const cukiln_runtime *runtime, const char *format, ...)
{
    if (!runtime->options.log && !runtime->log_by_variable)
        return;
    char text[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    struct kept_message kept;
    keep_message(&kept);
    for (const char *line = text; *line;) {
        const size_t length = strcspn(line, "\n");
        log_line(runtime, (int)length, line);
        line += length + (line[length] != '\0');
    }
    cukiln_fail(CUKILN_OK, "%s", kept.text);
}

static void write_opening(const cukiln_runtime *runtime, struct ck_writer *out)
{
    const cukiln_options *options = &runtime->options;
    ck_write(out, "table %s, digest %s\n", runtime->table->name,
             ck_hex(ck_digest_at(runtime->table->digest)).text);
    ck_write(out, "driver %s, CUDA %s\n", runtime->driver.path,
             ck_version_label(runtime->driver.version).text);
    ck_write(out, "%s, %s context\n", runtime->device.label, options->context ? "borrowed" : "primary");
    ck_write(out, "variables: %s%s\n", runtime->variables,
             options->ignore_environment ? " (the program ignores all but logging)" : "");
}

void ck_log_opening(const cukiln_runtime *runtime)
{
    char text[2048];
    struct ck_writer out = ck_writer(text, sizeof text);
    write_opening(runtime, &out);
    ck_log(runtime, "%s", text);
}

static void write_area(const struct ck_area *area, struct ck_writer *out)
{
    const bool loaded = atomic_load_explicit(&area->module, memory_order_acquire) != NULL;
    const struct ck_artifact *selected = NULL;
    ck_select(&area->catalog, &area->request, &selected);
    const struct ck_artifact *artifact = loaded ? area->loaded : selected;
    if (!artifact) {
        ck_write(out, "%s\n", cukiln_error_message());
        return;
    }
    ck_write(out, "area \"%s\" %s %s sha256 %s (%s)\n", area->blob.area, loaded ? "loaded" : "would load",
             ck_artifact_label(artifact).text, ck_hex(artifact->sha256).text,
             artifact == selected ? ck_choice_reason(&area->catalog, &area->request, artifact).text
                                  : "the identity asked for");
}

size_t cukiln_report(cukiln_runtime *runtime, char *text, size_t size)
{
    struct ck_writer out = ck_writer(text, text ? size : 0);
    if (!runtime)
        return 0;

    struct kept_message kept;
    keep_message(&kept);
    write_opening(runtime, &out);
    if (ck_context_check(runtime) != CUKILN_OK)
        ck_write(&out, "%s\n", cukiln_error_message());
    for (uint32_t i = 0; i < runtime->area_count; i++)
        write_area(&runtime->areas[i], &out);
    cukiln_fail(CUKILN_OK, "%s", kept.text);
    return out.length;
}
