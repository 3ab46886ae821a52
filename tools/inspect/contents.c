#include "inspect/contents.h"

#include "inspect/foreign/json.h"
#include "inspect/foreign/sections.h"
#include "inspect/foreign/unopened.h"
#include "manifest/manifest.h"
#include "pack/blobs.h"
#include "report/console.h"
#include "support/file.h"

#include <stdlib.h>
#include <string.h>

CK_COMPARE_TEXT(compare_area_names, struct ck_area, name)

/* Takes the areas in order of position, and leaves them in order of name. */
static bool check_and_sort(struct ck_table *table, bool has_every_area)
{
    const struct ck_digest digest = ck_table_digest(table);
    CK_SORT(table->areas, compare_area_names);
    for (size_t i = 1; i < table->areas.count; i++)
        if (compare_area_names(&table->areas.items[i - 1], &table->areas.items[i]) == 0)
            return ck_error("two of its areas are named \"%s\"", table->areas.items[i].name);
    return !has_every_area || ck_digest_equal(digest, table->digest) ||
           ck_error("its areas do not hash to its digest");
}

/* What `list --json` printed is read too. */
static bool read_manifest(struct ck_arena *arena, cukiln_blob file, struct contents *contents)
{
    if (file.size > LARGEST_MANIFEST)
        return ck_error("%s is larger than a manifest's limit of %d MB", contents->path,
                        LARGEST_MANIFEST >> 20);
    json_t *json = json_parse(arena, contents->path, (struct ck_bytes){file.bytes, file.size});
    if (!json)
        return false;
    const json_t *tables = json_object_get(json, "tables");
    const json_t *foreign = json_object_get(json, "foreign");
    const json_t *opaque = json_object_get(json, "opaque_files");
    contents->has_foreign = foreign != NULL;
    contents->has_opaque_files = opaque != NULL;
    if (foreign && (!foreign_from_json(arena, json, &contents->foreign) ||
                    !opaque_files_from_json(arena, opaque, &contents->opaque_files)))
        return ck_error("%s: %s", contents->path, cukiln_error_message());
    const bool needs_table = !foreign || json_object_get(json, "areas");
    for (size_t i = 0; (i == 0 && needs_table) || i < json_array_size(tables); i++) {
        struct ck_table table;
        if (!manifest_read(arena, tables ? json_array_get(tables, i) : json, &table) ||
            !check_and_sort(&table, true))
            return ck_error("%s: %s", contents->path, cukiln_error_message());
        CK_PUSH(arena, contents->tables) = table;
    }
    return true;
}

area_list scan_blobs(cukiln_blob file, struct findings *findings)
{
    area_list blobs = {0};
    size_t damaged = 0;
    for (size_t offset = 0, next = 0; ck_blob_find(file, &offset, &next); offset = next) {
        struct ck_area area;
        const cukiln_status status =
            ck_area_read_in(findings->arena, (const char *)file.bytes + offset, file.size - offset, &area);
        if (status == CUKILN_OK)
            CK_PUSH(findings->arena, blobs) = area;
        else if (damaged++ < MOST_REPORTED)
            finding(findings, status == CUKILN_ERROR_FORMAT ? "format" : "damaged", "at offset %zu, %s",
                    offset, cukiln_error_message());
    }
    ck_blobs_set_partners(findings->arena, blobs.items, blobs.count);
    return blobs;
}

static int compare_table_of(const struct ck_area *a, const struct ck_area *b)
{
    const int order = strcmp(a->table, b->table);
    return order ? order : memcmp(&a->blob->table_digest, &b->blob->table_digest, sizeof(struct ck_digest));
}

static int compare_blobs(const void *left, const void *right)
{
    const struct ck_area *a = left;
    const struct ck_area *b = right;
    const int order = compare_table_of(a, b);
    return order ? order : (a->position > b->position) - (a->position < b->position);
}

static struct ck_table gather_table(struct findings *findings, const struct ck_area *first,
                                    const struct ck_area *end)
{
    struct ck_table table = {.name = first->table, .digest = first->blob->table_digest};
    const uint32_t area_count = first->blob->area_count;
    findings->table = table.name;
    for (const struct ck_area *area = first; area < end; area++) {
        const bool copy = area > first && area[-1].position == area->position;
        if (area->blob->area_count != area_count || (copy && !ck_digest_equal(area[-1].digest, area->digest)))
            finding(findings, "damaged", "area \"%s\" claims a place in this table that is not its own",
                    area->name);
        else if (!copy)
            CK_PUSH(findings->arena, table.areas) = *area;
    }
    if (table.areas.count != area_count)
        finding(findings, "missing-area", "only %zu of its %u areas are in the file, whole",
                table.areas.count, area_count);
    if (!check_and_sort(&table, table.areas.count == area_count))
        finding(findings, "damaged", "%s", cukiln_error_message());
    return table;
}

/* A table must be whole within one file. */
static void add_tables(struct findings *findings, struct contents *contents, area_list blobs)
{
    CK_EXTEND(findings->arena, contents->blobs, blobs);
    const size_t count = blobs.count;
    struct ck_area *sorted = (struct ck_area *)ck_copy(findings->arena, blobs.items, count * sizeof *sorted);
    ck_sort(sorted, count, sizeof *sorted, compare_blobs);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_table_of(&sorted[first], &sorted[end]) == 0)
            end++;
        const struct ck_table table = gather_table(findings, &sorted[first], &sorted[end]);
        CK_PUSH(findings->arena, contents->tables) = table;
    }
    findings->table = NULL;
}

static bool starts_as_json(cukiln_blob file)
{
    const char *at = file.bytes;
    const char *end = at + file.size;
    while (at < end && *at && strchr(CK_BYTE_ORDER_MARK " \t\r\n", *at))
        at++;
    return at < end && *at == '{' && !memchr(at, '\0', (size_t)(end - at));
}

struct reading {
    struct contents *contents;
    struct findings *findings;
    struct foreign_reader foreign;
};

static bool read_member(void *context, struct member *member)
{
    struct reading *reading = context;
    struct contents *contents = reading->contents;
    struct findings *findings = reading->findings;
    contents->is_one_file = member->is_whole_input;
    contents->is_manifest = member->is_whole_input && starts_as_json(member->bytes);
    if (contents->is_manifest)
        return read_manifest(findings->arena, member->bytes, contents);

    if (reading->foreign.options.examines)
        reading->foreign.options.examines(reading->foreign.options.context, member);
    const size_t earlier = findings->list.count;
    const area_list blobs = scan_blobs(member->bytes, findings);
    member->keep = blobs.count > 0;
    if (blobs.count > 0)
        add_tables(findings, contents, blobs);
    for (size_t i = earlier; !member->is_whole_input && i < findings->list.count; i++) {
        struct finding *item = &findings->list.items[i];
        item->message = ck_format(findings->arena, "in %s, %s", member->name, item->message);
    }
    if (reading->foreign.options.is_wanted &&
        host_binary_is_cut_short((struct ck_bytes){member->bytes.bytes, member->bytes.size}))
        finding(&contents->unreadable, "unreadable", "%s: it is cut short, so device code may be missing",
                member->name);
    if (reading->foreign.options.depth != FOREIGN_IGNORE && !foreign_read(&reading->foreign, member, blobs))
        return false;
    if (member->is_whole_input && blobs.count == 0 && reading->foreign.files.count == 0)
        contents->no_code = why_unopened((struct ck_bytes){member->bytes.bytes, member->bytes.size});
    return true;
}

static bool skips_file(void *context, const char *path)
{
    const struct foreign_options *options = &((const struct reading *)context)->foreign.options;
    return options->skips && options->skips(options->context, path);
}

/* Of copies, the one with the most areas comes first. */
static int compare_tables_found(const void *left, const void *right)
{
    const struct ck_table *a = left;
    const struct ck_table *b = right;
    int order = strcmp(a->name, b->name);
    if (order == 0)
        order = memcmp(&a->digest, &b->digest, sizeof a->digest);
    return order ? order : (a->areas.count < b->areas.count) - (a->areas.count > b->areas.count);
}

/* Several files may hold copies of one table. */
static void merge_tables(struct findings *findings, struct contents *contents)
{
    CK_SORT(contents->tables, compare_tables_found);
    size_t kept = 0;
    CK_EACH (const struct ck_table, table, contents->tables) {
        const struct ck_table *last = kept > 0 ? &contents->tables.items[kept - 1] : NULL;
        const bool is_namesake = last && strcmp(last->name, table->name) == 0;
        if (is_namesake && ck_digest_equal(last->digest, table->digest))
            continue;
        findings->table = table->name;
        if (is_namesake)
            finding(findings, "duplicate-table",
                    "two different tables have this name, with digests %s and %s", ck_hex(last->digest).text,
                    ck_hex(table->digest).text);
        contents->tables.items[kept++] = *table;
    }
    contents->tables.count = kept;
    findings->table = NULL;
}

CK_COMPARE_TEXT(compare_opaque_names, struct opaque_file, name)

CK_COMPARE_TEXT(compare_file_names, struct foreign_file, name)

bool contents_read_with(const char *path, struct foreign_options options, struct findings *findings,
                        struct contents *contents)
{
    *contents = (struct contents){.path = path, .unreadable.arena = findings->arena};
    struct reading reading = {contents, findings, foreign_reader_open(findings->arena, options)};
    const struct walk walk = {&contents->unreadable, options.is_wanted, skips_file,
                              read_member,           &reading,          &contents->links_out};
    if (!walk_files(&walk, path))
        return false;
    if (contents->is_manifest)
        return true;
    contents->foreign = reading.foreign.files;
    contents->opaque_files = reading.foreign.opaque;
    contents->has_foreign = contents->has_opaque_files = options.depth >= FOREIGN_HASHES;
    contents->ptx_marks = reading.foreign.marks;
    CK_SORT(contents->foreign, compare_file_names);
    CK_SORT(contents->opaque_files, compare_opaque_names);
    merge_tables(findings, contents);
    return true;
}

bool contents_read(const char *path, struct findings *findings, struct contents *contents)
{
    return contents_read_with(path, (struct foreign_options){0}, findings, contents);
}

bool contents_read_intact(struct ck_arena *arena, const char *path, struct foreign_options options,
                          struct contents *contents)
{
    struct findings findings = {.arena = arena};
    if (!contents_read_with(path, options, &findings, contents))
        return false;
    if (!options.is_wanted) {
        const foreign_files foreign =
            options.depth == FOREIGN_IGNORE ? (foreign_files){0} : contents->foreign;
        contents->foreign = (foreign_files){0};
        contents_report_faults(contents, &findings);
        contents->foreign = foreign;
    }
    if (findings.list.count > 0)
        return ck_error("%s: %s; cukiln audit lists all that is wrong", path,
                        finding_text(arena, findings.list.items));
    return (options.is_wanted && !contents->no_code) || contents_need_table(contents);
}

void contents_report_faults(const struct contents *contents, struct findings *findings)
{
    CK_EXTEND(findings->arena, findings->list, contents->unreadable.list);
    const size_t most = findings->list.count + MOST_REPORTED;
    CK_EACH (const struct foreign_file, file, contents->foreign) {
        CK_EACH (const struct foreign_module, module, file->modules) {
            CK_EACH (const struct foreign_entry, entry, module->entries)
                if (entry->fault && findings->list.count < most)
                    finding(findings, "undecodable", "%s: %s",
                            foreign_place(findings->arena, file, module, entry), entry->fault);
            if (module->fault && findings->list.count < most)
                finding(findings, "undecodable", "%s: %s", foreign_place(findings->arena, file, module, NULL),
                        module->fault);
        }
    }
}

#define LINK_OUT "%s is a link that leads out of the folder, and is not followed"

void contents_report_links(const struct contents *contents, struct findings *findings)
{
    for (size_t i = 0; i < contents->links_out.count && i < MOST_REPORTED; i++)
        finding(findings, "unreadable", LINK_OUT ": put the file in its place", contents->links_out.items[i]);
}

void contents_warn_of_links(const struct contents *contents)
{
    for (size_t i = 0; i < contents->links_out.count && i < MOST_REPORTED; i++)
        remark(REMARK_WARNING, LINK_OUT, contents->links_out.items[i]);
}

size_t contents_count_copies(const struct contents *contents, const struct ck_table *table)
{
    size_t blobs = 0;
    CK_EACH (const struct ck_area, area, contents->blobs)
        blobs += strcmp(area->table, table->name) == 0;
    return table->areas.count > 0 ? blobs / table->areas.count : 0;
}

bool contents_need_table(const struct contents *contents)
{
    return contents->tables.count > 0 ||
           ck_error("%s holds no cukiln table; %s", contents->path,
                    contents->no_code
                        ? contents->no_code
                        : "one built with --embed file is in NAME.cukiln, and --foreign takes in "
                          "the device code that cukiln did not build");
}

bool contents_need_bytes(const struct contents *contents, const char *verb)
{
    return !contents->is_manifest ||
           ck_error("%s is a manifest, and %s needs the artifacts themselves: name the binary",
                    contents->path, verb);
}

const struct ck_table *contents_find_table(const struct contents *contents, const char *name)
{
    CK_EACH (const struct ck_table, table, contents->tables)
        if (strcmp(table->name, name) == 0)
            return table;
    return NULL;
}

const struct ck_area *table_find_area(const struct ck_table *table, const char *name)
{
    const struct ck_area key = {.name = name};
    return table->areas.count
               ? bsearch(&key, table->areas.items, table->areas.count, sizeof key, compare_area_names)
               : NULL;
}

const char *artifact_file_name(struct ck_arena *arena, const struct contents *contents,
                               const struct ck_area *area, const struct ck_artifact *artifact)
{
    const bool several = contents->tables.count > 1;
    return ck_format(arena, "%s%s%s.%s", several ? area->table : "", several ? "/" : "", area->name,
                     ck_artifact_label(artifact).text);
}
