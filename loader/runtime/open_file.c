/* Opens a table that is not compiled in. */
#include "runtime/open.h"

cukiln_status cukiln_open_bytes(const cukiln_table *table, const void *bytes, size_t size,
                                const cukiln_options *options, cukiln_runtime **runtime)
{
    const struct ck_source source = ck_source_in_memory(bytes, size);
    return ck_runtime_open(bytes ? table : NULL, &source, options, runtime);
}

cukiln_status cukiln_open_file(const cukiln_table *table, const char *path, const cukiln_options *options,
                               cukiln_runtime **runtime)
{
    if (runtime)
        *runtime = NULL;
    if (!path || !runtime)
        return ck_refuse_null("cukiln_open_file");
    struct ck_file file;
    cukiln_status status = ck_os_file_open(path, &file);
    if (status)
        return status;
    status = ck_runtime_open(table, &(struct ck_source){.file = file, .size = file.size}, options, runtime);
    if (*runtime)
        (*runtime)->file = file;
    else
        ck_os_file_close(&file);
    return status == CUKILN_ERROR_DAMAGED ? cukiln_fail(status, "%s: %s", path, cukiln_error_message())
                                          : status;
}
