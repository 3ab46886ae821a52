#include "inspect/contents.h"
#include "inspect/inspect.h"
#include "pack/blobs.h"
#include "report/console.h"
#include "support/file.h"
#include "support/path.h"
#include "support/system.h"

#include <string.h>
#include <sys/xattr.h>

/* Each file is marked with its hash, so that a later run can tell it from one that the user made or edited. A
 * list in the folder would get in the way of those who take every file there. */
#define HASH_ATTRIBUTE "user.cukiln.sha256"

struct extraction {
    const char *folder;
    struct findings *findings;
    ck_strings files;
    int64_t start;
};

static bool is_unedited_output(const char *path)
{
    struct ck_hex recorded = {{0}};
    return lgetxattr(path, HASH_ATTRIBUTE, recorded.text, sizeof recorded.text - 1) > 0 &&
           ck_file_has_hash(path, recorded.text);
}

/* The output folder may lie in the input, and have other files in it. Not every file system keeps marks. */
static bool is_own_output(void *context, const char *path)
{
    const struct extraction *extraction = context;
    struct ck_arena scratch = {0};
    const char *folder = ck_path_real(&scratch, extraction->folder);
    const char *file = folder ? ck_path_real(&scratch, path) : NULL;
    const bool is_own =
        file && ck_path_below(folder, file) &&
        (ck_file_changed_since(ck_file_status(path), extraction->start) || is_unedited_output(path));
    ck_arena_free(&scratch);
    return is_own;
}

static bool write_and_mark(struct ck_arena *arena, const char *path, struct ck_bytes bytes)
{
    if (ck_link_status(path).kind != CK_FILE_ABSENT) {
        if (ck_file_holds(path, bytes))
            return true;
        if (!is_unedited_output(path))
            return ck_error("%s is not a file that extract wrote, or was edited since: move or delete it",
                            path);
    }
    if (!ck_replace_file(arena, path, bytes))
        return false;
    const struct ck_hex hash = ck_hex(ck_sha256(bytes.data, bytes.size));
    lsetxattr(path, HASH_ATTRIBUTE, hash.text, strlen(hash.text), 0);
    return true;
}

/* A name leads only downward, but a link that is already in the folder could lead anywhere. */
static bool passes_no_link(struct ck_arena *arena, const char *folder, const char *name)
{
    for (const char *slash = name; (slash = strchr(slash + 1, '/'));) {
        const char *path = ck_path_join(arena, folder, ck_copy(arena, name, (size_t)(slash - name)));
        if (ck_link_status(path).kind == CK_FILE_LINK)
            return ck_error("cannot write %s: %s is a link, which may lead out of the folder", name, path);
    }
    return true;
}

static void write_file(void *context, const char *name, struct ck_bytes bytes)
{
    struct extraction *extraction = context;
    struct ck_arena *arena = extraction->findings->arena;
    struct ck_arena scratch = {0};
    const char *path = ck_path_join(&scratch, extraction->folder, name);
    if (passes_no_link(&scratch, extraction->folder, name) &&
        ck_make_folders(&scratch, ck_path_folder(&scratch, path)) && write_and_mark(&scratch, path, bytes))
        ck_strings_add(arena, &extraction->files, ck_format(arena, "%s", name));
    else
        finding(extraction->findings, "not-extracted", "%s", cukiln_error_message());
    ck_arena_free(&scratch);
}

static void extract_area(struct extraction *extraction, const struct contents *contents,
                         const struct ck_area *area)
{
    CK_EACH (const struct ck_artifact, artifact, area->artifacts) {
        if (!artifact->shipped)
            continue;
        struct ck_arena scratch = {0};
        struct ck_bytes bytes;
        if (ck_unpack_in(&scratch, area, artifact, &bytes))
            write_file(extraction, artifact_file_name(&scratch, contents, area, artifact), bytes);
        else
            finding(extraction->findings, "not-extracted", "%s", cukiln_error_message());
        ck_arena_free(&scratch);
    }
}

/* Foreign entries are written as they are read, since an archive's members do not last. */
bool inspect_extract(const struct extract_request *request, struct report *report)
{
    struct ck_arena *arena = report->arena;
    struct extraction extraction = {request->folder, &report->findings, .start = ck_file_clock_tick()};
    const struct foreign_options options = {request->foreign,
                                            request->foreign ? FOREIGN_HASHES : FOREIGN_IGNORE, write_file,
                                            &extraction, .skips = is_own_output};
    struct contents contents;
    if (!contents_read_intact(arena, request->file, options, &contents) ||
        !contents_need_bytes(&contents, "extract") || !ck_make_folders(arena, request->folder))
        return false;

    CK_EACH (const struct ck_table, table, contents.tables)
        CK_EACH (const struct ck_area, area, table->areas)
            extract_area(&extraction, &contents, area);
    contents_report_faults(&contents, &report->findings);
    contents_warn_of_links(&contents);
    report_key(report, "files", json_strings(extraction.files));
    report_findings(report);
    report_line(report, "%s written in %s", count_text(arena, extraction.files.count, "file"),
                request->folder);
    return true;
}
