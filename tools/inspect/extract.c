#include "inspect/contents.h"
#include "inspect/inspect.h"
#include "pack/blobs.h"
#include "report/console.h"
#include "support/file.h"
#include "support/path.h"

/* The reader lets only identifiers be names, so no file can land outside the folder. */
static bool extract_one(const char *path, const struct ck_area *area, const struct ck_artifact *artifact)
{
    struct ck_arena scratch = {0};
    struct ck_bytes bytes;
    const bool done = ck_unpack_in(&scratch, area, artifact, &bytes) &&
                      ck_make_folders(&scratch, ck_path_folder(&scratch, path)) &&
                      ck_replace_file(&scratch, path, bytes);
    ck_arena_free(&scratch);
    return done;
}

bool inspect_extract(const struct extract_request *request, struct report *report)
{
    struct ck_arena *arena = report->arena;
    struct contents contents;
    if (!contents_read_intact(arena, request->file, &contents) ||
        !contents_need_bytes(&contents, "extract") || !ck_make_folders(arena, request->folder))
        return false;

    ck_strings files = {0};
    CK_EACH (const struct ck_table, table, contents.tables) {
        CK_EACH (const struct ck_area, area, table->areas) {
            CK_EACH (const struct ck_artifact, artifact, area->artifacts) {
                const char *name = artifact_file_name(arena, &contents, area, artifact);
                if (artifact->shipped &&
                    extract_one(ck_path_join(arena, request->folder, name), area, artifact))
                    ck_strings_add(arena, &files, name);
                else if (artifact->shipped)
                    finding(&report->findings, "not-extracted", "%s", cukiln_error_message());
            }
        }
    }
    report_key(report, "files", json_strings(files));
    report_findings(report);
    report_line(report, "%s written in %s", count_text(arena, files.count, "file"), request->folder);
    return true;
}
