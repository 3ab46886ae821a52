#include "inspect/check.h"

#include "inspect/compare.h"
#include "manifest/manifest.h"
#include "manifest/recipe.h"
#include "report/console.h"
#include "support/file.h"
#include "support/path.h"

#include <string.h>

enum file_state {
    FILE_SAME,
    FILE_CHANGED,
    FILE_GONE
};

struct check {
    struct findings *findings;
    const struct project *project;
    const char *folder;
    const struct ck_table *table;
    struct verification verification;
};

static bool hashes_to(struct ck_bytes bytes, const char *hash)
{
    return strcmp(ck_hex(ck_sha256(bytes.data, bytes.size)).text, hash) == 0;
}

static struct ck_bytes with_crlf(struct ck_arena *arena, struct ck_bytes text)
{
    struct ck_text out = ck_text(arena);
    for (const char *line = text.data, *end; (end = strchr(line, '\n')); line = end + 1)
        ck_print(&out, "%.*s\r\n", (int)(end - line), line);
    return ck_text_bytes(&out);
}

/* A manifest of cukiln 1.0 has only the hash of a file as it was saved, so each usual way to save it is
 * tried. */
static bool was_saved_as(struct ck_arena *arena, struct ck_bytes clean, const char *hash)
{
    const struct ck_bytes forms[] = {clean, with_crlf(arena, clean)};
    for (size_t i = 0; i < CK_COUNT(forms); i++) {
        const struct ck_bytes marked =
            ck_string_bytes(ck_format(arena, CK_BYTE_ORDER_MARK "%s", forms[i].data));
        const size_t line_end = clean.size > 0 ? i + 1 : 0;
        if (hashes_to(forms[i], hash) || hashes_to(marked, hash) ||
            hashes_to((struct ck_bytes){forms[i].data, forms[i].size - line_end}, hash) ||
            hashes_to((struct ck_bytes){marked.data, marked.size - line_end}, hash))
            return true;
    }
    return false;
}

/* Line ends, a byte-order mark and a final newline do not change what a text compiles to. */
static bool is_same_text(struct ck_arena *arena, struct ck_bytes bytes, const char *hash)
{
    const struct ck_bytes clean = ck_clean_text(arena, bytes);
    return strlen(clean.data) == clean.size && was_saved_as(arena, clean, hash);
}

static enum file_state file_state(const char *path, const char *hash, const char *clean_hash)
{
    struct ck_arena scratch = {0};
    struct ck_bytes bytes;
    enum file_state state = FILE_GONE;
    if (ck_read_file(&scratch, path, SIZE_MAX, &bytes))
        state =
            hashes_to(bytes, hash) || is_same_text(&scratch, bytes, clean_hash) ? FILE_SAME : FILE_CHANGED;
    ck_arena_free(&scratch);
    return state;
}

static void check_for_new_headers(struct check *check, const struct area_spec *spec,
                                  const struct ck_area *area)
{
    struct ck_arena *arena = check->findings->arena;
    const ck_strings paths = recipe_absent_paths(arena, spec, area->json);
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = ck_path_tidy(arena, ck_path_join(arena, check->project->root, paths.items[i]));
        if (ck_ends_with(paths.items[i], "/") ? ck_list_folder(arena, path).count > 0
                                              : ck_file_status(path).kind == CK_FILE_REGULAR)
            finding(check->findings, "stale", "%s is new, and the compiler looks for a header there", path);
    }
}

static void check_area(struct check *check, const struct area_spec *spec, const struct ck_area *area)
{
    struct ck_arena *arena = check->findings->arena;
    recipe_find_stale_settings(check->findings, manifest_release(check->table->json), area->json, spec);
    if (manifest_area_lost_feature_macros(check->table, area))
        finding(check->findings, "stale",
                "cukiln 1.0 compiled its a and f tiers without their feature macros, so code may be missing");
    const recorded_inputs inputs = recipe_inputs(arena, area->json);
    CK_EACH (const struct recorded_input, input, inputs) {
        const char *path = ck_path_join(arena, check->project->root, local_path(arena, spec, input->name));
        const enum file_state state = file_state(path, input->sha256, input->clean_sha256);
        if (state != FILE_SAME)
            finding(check->findings, "stale", "%s %s", path, state == FILE_GONE ? "is gone" : "has changed");
    }
    check_for_new_headers(check, spec, area);
}

/* NVCC_PREPEND_FLAGS and NVCC_APPEND_FLAGS are not compared here, since they are among each area's settings.
 */
static void check_nvcc_environment(struct check *check, const char *given_toolkit)
{
    static const char *const keys[][2] = {{"nvcc_flags", "flags in CUDACXX"}, {"environment", "variables"}};
    struct ck_arena *arena = check->findings->arena;
    struct ck_toolkit toolkit = {0};
    ck_toolkit_find(arena, given_toolkit, &toolkit); /* a machine with no toolkit gives nvcc no flags */
    const json_t *now = nvcc_environment_record(arena, &toolkit);
    const json_t *before = manifest_toolchain(check->table->json);
    for (size_t i = 0; json_object_get(before, "nvcc") && i < CK_COUNT(keys); i++) {
        json_t *old = json_object_get(before, keys[i][0]);
        json_t *new = json_object_get(now, keys[i][0]);
        find_changed_keys(check->findings, "stale", "nvcc's",
                          json_owned(arena, json_pack("{s:O?}", keys[i][1], old)),
                          json_owned(arena, json_pack("{s:O?}", keys[i][1], new)));
    }
}

static void check_sources(struct check *check)
{
    struct findings *findings = check->findings;
    recipe_find_stale_table_settings(findings, manifest_release(check->table->json), check->table->json,
                                     check->project);
    bool *matched = ck_alloc(findings->arena, check->table->areas.count, sizeof *matched);
    CK_EACH (const struct area_spec, spec, check->project->areas) {
        const struct ck_area *area = table_find_area(check->table, spec->name);
        findings->area = spec->name;
        if (area) {
            matched[area - check->table->areas.items] = true;
            check_area(check, spec, area);
        } else {
            finding(findings, "stale", "the project has this area, and the table does not");
        }
    }
    for (size_t i = 0; i < check->table->areas.count; i++) {
        findings->area = check->table->areas.items[i].name;
        if (!matched[i])
            finding(findings, "stale", "the table has this area, and the project does not");
    }
    findings->area = NULL;
}

static void check_files(struct check *check)
{
    struct findings *findings = check->findings;
    if (!manifest_is_sealed(check->table->json))
        finding(findings, "edited", "the manifest does not match its own checksum");
    json_t *files = manifest_files(check->table->json);
    const char *name;
    json_t *hash;
    json_object_foreach (files, name, hash) {
        const char *path = ck_path_join(findings->arena, check->folder, name);
        const enum file_state state = file_state(path, json_text(files, name), json_text(files, name));
        if (state != FILE_SAME)
            finding(findings, state == FILE_GONE ? "incomplete" : "edited", "%s %s", path,
                    state == FILE_GONE ? "is missing" : "is not as it was generated");
    }
}

/* NULL, with a finding, if it cannot be had. */
static const struct ck_table *read_manifest_in(struct check *check, const char *folder)
{
    struct ck_arena *arena = check->findings->arena;
    const char *path =
        ck_path_join(arena, folder, ck_format(arena, "%s" MANIFEST_SUFFIX, check->project->name));
    struct findings not_ours = {.arena = arena};
    struct contents manifest;
    if (contents_read(path, &not_ours, &manifest) &&
        (manifest.is_manifest || ck_error("%s is not JSON", path)) &&
        (manifest.tables.count > 0 || ck_error("%s describes no table", path)))
        return manifest.tables.items;
    finding(check->findings, ck_file_exists(path) ? "edited" : "incomplete", "%s", cukiln_error_message());
    return NULL;
}

static void compare_with_rebuilt(struct check *check, const struct ck_table *rebuilt)
{
    struct findings *findings = check->findings;
    struct findings toolchain = {.arena = findings->arena};
    find_changed_keys(&toolchain, "toolchain", "its", manifest_toolchain(check->table->json),
                      manifest_toolchain(rebuilt->json));
    const size_t found = findings->list.count;
    compare_tables(findings, check->table, rebuilt);
    const char *name;
    json_t *hash;
    /* An older format is no longer written, so only its artifacts and kernels can be rebuilt. */
    const bool same_format = check->table->areas.items[0].format == rebuilt->areas.items[0].format;
    json_t *files = same_format ? manifest_files(rebuilt->json) : NULL;
    json_object_foreach (files, name, hash) {
        const char *path = ck_path_join(findings->arena, check->folder, name);
        if (file_state(path, json_text(files, name), json_text(files, name)) != FILE_SAME)
            finding(findings, "rebuild", "%s differs from what a rebuild gives", path);
    }

    const bool differs = findings->list.count > found;
    for (size_t i = 0; i < toolchain.list.count; i++) {
        const char *text = ck_format(findings->arena, "the toolchain is not the recorded one: %s",
                                     toolchain.list.items[i].message);
        if (differs)
            finding(findings, "toolchain", "%s", text);
        else
            remark(REMARK_NOTE, "%s", text);
    }
}

/* An interrupt stops the build at once, and ends the process only when the folder is gone. */
static void check_by_rebuilding(struct check *check, struct build_options options)
{
    struct ck_arena scratch = {0};
    ck_hold_signals(&scratch);
    options.no_cache = true;
    options.quiet = true;
    if (ck_make_temporary_folder(&scratch, &options.output) &&
        build_project(check->findings->arena, check->project, &options, &check->verification)) {
        const struct ck_table *rebuilt = read_manifest_in(check, options.output);
        if (rebuilt)
            compare_with_rebuilt(check, rebuilt);
    } else {
        finding(check->findings, "rebuild", "the rebuild failed: %s", cukiln_error_message());
    }
    for (size_t i = 0; i < check->verification.differences.count; i++)
        finding(check->findings, "compiler", "%s", check->verification.differences.items[i]);
    ck_arena_free(&scratch);
}

static const char *verdict(const struct check *check, bool rebuilt)
{
    struct ck_arena *arena = check->findings->arena;
    const struct verification *verification = &check->verification;
    if (check->findings->list.count > verification->differences.count)
        return "is not up to date: build it again, or give check the arguments that build got";
    if (verification->differences.count > 0)
        return "is up to date, but differs from what the compiler makes on its own";
    const char *rest = "";
    if (verification->uncompared > 0)
        rest = ck_format(arena, "; %zu %s not compared, since %s", verification->uncompared,
                         verification->uncompared == 1 ? "was" : "were",
                         ck_strings_join(arena, verification->reasons, "; or "));
    if (verification->compared == 0)
        return rebuilt ? ck_format(arena, "is up to date, and a rebuild gives the same bytes%s", rest)
                       : "is up to date";
    return ck_format(arena, "is up to date, and has the compiler's own code in the %s compared%s",
                     count_text(arena, verification->compared, "artifact"), rest);
}

bool inspect_check(const struct check_request *request, struct report *report)
{
    struct check check = {&report->findings, request->project, .folder = request->build.output};
    const bool rebuild = request->rebuild || request->build.against_compiler;
    check.findings->table = check.project->name;
    check.table = read_manifest_in(&check, check.folder);
    if (check.table) {
        check_sources(&check);
        check_nvcc_environment(&check, request->build.tools.toolkit);
        check_files(&check);
        if (rebuild)
            check_by_rebuilding(&check, request->build);
    }
    if (request->build.against_compiler) {
        report_key(report, "compared", json_integer((json_int_t)check.verification.compared));
        report_key(report, "not_compared", json_integer((json_int_t)check.verification.uncompared));
    }
    report_findings(report);
    report_line(report, "table %s in %s %s", check.project->name, check.folder, verdict(&check, rebuild));
    return true;
}
