#include "link/old_manifest.h"

#include "link/inputs.h"
#include "manifest/manifest.h"
#include "support/system.h"

#include <stdio.h>
#include <string.h>

/* Whether an earlier link wrote it: a build's manifest pins no foreign code. Parsing it would be slow. */
static bool is_links_manifest(const char *path)
{
    struct ck_arena scratch = {0};
    static const char key[] = "\n  \"foreign_format\": ";
    const struct ck_bytes text = map_file(&scratch, path);
    const bool is_one =
        text.size > 0 && text.data[0] == '{' && memmem(text.data, text.size, key, strlen(key));
    ck_arena_free(&scratch);
    return is_one;
}

bool old_manifest_check(const char *path)
{
    const struct ck_file_status status = ck_file_status(path);
    if (status.kind != CK_FILE_ABSENT &&
        (status.kind != CK_FILE_REGULAR || (status.size > 0 && !is_links_manifest(path))))
        return ck_error("%s is not the manifest of an earlier link, so it is not replaced: remove it, or "
                        "name another file with --manifest",
                        path);
    return true;
}

void old_manifest_remove_beside(struct ck_arena *arena, const char *output)
{
    const char *path = ck_format(arena, "%s" MANIFEST_SUFFIX, output);
    if (is_links_manifest(path))
        remove(path);
}
