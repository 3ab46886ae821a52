#include "base/file.h"
#include "base/path.h"
#include "command/console.h"
#include "command/verbs.h"
#include "inspect/holdings.h"

/* The reader lets only identifiers be names, so no file can land outside the folder. */
static bool extract_one(const char *path, const struct held_area *area, const struct ck_artifact *artifact)
{
    struct ck_arena scratch = {0};
    struct ck_bytes bytes;
    const bool done =
        held_unpack(&scratch, area->blob, (size_t)(artifact - area->index.artifacts.items), &bytes) &&
        ck_make_folders(&scratch, ck_path_folder(&scratch, path)) && ck_replace_file(&scratch, path, bytes);
    ck_arena_free(&scratch);
    return done;
}

enum exit_status run_extract(struct ck_arena *arena, const struct arguments *arguments)
{
    struct holdings holdings;
    if (!holdings_read_sound(arena, arguments->operands.items[0], &holdings) ||
        !holdings_need_bytes(&holdings, "extract"))
        return report_failure(EXIT_FINDING);
    const char *folder = option_value(arguments, OPTION_OUTPUT);
    if (!ck_make_folders(arena, folder))
        return report_failure(EXIT_FINDING);

    struct findings findings = findings_start(arena);
    ck_strings files = {0};
    CK_EACH (const struct held_table, table, holdings.tables) {
        CK_EACH (const struct held_area, area, table->areas) {
            CK_EACH (const struct ck_artifact, artifact, area->index.artifacts) {
                const char *name = artifact_file_name(arena, &holdings, table, area, artifact);
                if (artifact->shipped && extract_one(ck_path_join(arena, folder, name), area, artifact))
                    ck_strings_add(arena, &files, name);
                else if (artifact->shipped)
                    finding(&findings, "not-extracted", "%s", cukiln_error_message());
            }
        }
    }
    return findings_end(&findings, arguments, json_pack("{s:o}", "files", json_strings(files)),
                        ck_format(arena, "%s written in %s", count_text(arena, files.count, "file"), folder));
}
