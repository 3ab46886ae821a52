#include "table/kept_ptx.h"

#include "os/os.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct ck_label ck_kept_ptx_name(const char *area, const struct ck_artifact *ptx)
{
    return ck_label("%s.compute_%s.%.16s.ptx", area, ck_tier_label(ptx->tier).text, ck_hex(ptx->sha256).text);
}

static cukiln_status read_file(const char *path, const struct ck_artifact *ptx, uint8_t *bytes)
{
    struct ck_file file;
    if (ck_os_file_open(path, &file) != CUKILN_OK)
        return cukiln_fail(CUKILN_ERROR_FILE,
                           "%s; name the folder that --keep-ptx filled in this table's build",
                           cukiln_error_message());
    const bool is_same = file.size == ptx->size && ck_os_file_read(&file, 0, bytes, ptx->size) &&
                         ck_digest_equal(ck_sha256(bytes, ptx->size), ptx->sha256);
    ck_os_file_close(&file);
    return is_same
               ? CUKILN_OK
               : cukiln_fail(CUKILN_ERROR_DAMAGED,
                             "%s does not have the SHA-256 %s that the table recorded: it was edited or cut "
                             "short, or its line endings were changed",
                             path, ck_hex(ptx->sha256).text);
}

cukiln_status ck_kept_ptx_read(const char *folder, const struct ck_area *area, const struct ck_artifact *ptx,
                               uint8_t *bytes)
{
    const struct ck_label name = ck_kept_ptx_name(area->name, ptx);
    const size_t size = strlen(folder) + sizeof "/" + strlen(name.text);
    char *path = malloc(size);
    if (!path)
        return cukiln_fail(CUKILN_ERROR_OUT_OF_MEMORY, "no memory for the path of %s", name.text);
    snprintf(path, size, "%s/%s", folder, name.text);
    const cukiln_status status = read_file(path, ptx, bytes);
    free(path);
    return status ? cukiln_fail(status, "CUKILN_PTX_DIR cannot give %s.%s of table \"%s\": %s", area->name,
                                ck_artifact_label(ptx).text, area->table, cukiln_error_message())
                  : status;
}
