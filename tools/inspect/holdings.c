#include "inspect/holdings.h"

#include "base/file.h"
#include "os/os.h"
#include "table/blob.h"
#include "table/name.h"

#include <stdlib.h>
#include <string.h>

static int compare_area_names(const void *a, const void *b)
{
    return strcmp(((const struct held_area *)a)->index.name, ((const struct held_area *)b)->index.name);
}

/* Takes the areas in the table's own order, and leaves them in order of name. */
static bool settle_table(struct held_table *table)
{
    struct ck_hasher hasher = ck_hasher();
    CK_EACH (const struct held_area, area, table->areas)
        ck_hash_bytes(&hasher, area->digest.bytes, sizeof area->digest.bytes);
    CK_SORT(table->areas, compare_area_names);
    for (size_t i = 1; i < table->areas.count; i++)
        if (compare_area_names(&table->areas.items[i - 1], &table->areas.items[i]) == 0)
            return ck_error("two of its areas are named \"%s\"", table->areas.items[i].index.name);
    return !table->whole || ck_digest_equal(ck_hash_end(&hasher), table->digest) ||
           ck_error("its areas do not hash to its digest");
}

static bool read_manifest_table(struct ck_arena *arena, json_t *json, struct held_table *table)
{
    *table = (struct held_table){.name = json_text(json, "name"), .whole = true, .json = json};
    const json_t *areas = json_object_get(json, "areas");
    const json_int_t format = json_integer_value(json_object_get(json, "format"));
    if (format > MANIFEST_FORMAT)
        return ck_error("it has format %" JSON_INTEGER_FORMAT
                        ", and this cukiln reads format %d: use a later cukiln",
                        format, MANIFEST_FORMAT);
    if (format < 1 || !ck_name_valid(table->name) || json_array_size(areas) == 0)
        return ck_error("it is JSON, but not a manifest, which a build writes as NAME" MANIFEST_SUFFIX);
    size_t i;
    json_t *item;
    json_array_foreach (areas, i, item) {
        struct held_area area = {.json = item};
        if (!area_from_json(arena, item, &area.index, &area.usages) ||
            !digest_from_json(item, "digest", &area.digest))
            return ck_error("area \"%s\": %s", area.index.name, cukiln_error_message());
        CK_PUSH(arena, table->areas) = area;
    }
    return digest_from_json(json, "digest", &table->digest) && settle_table(table);
}

/* What `list --json` printed is read too. */
static bool read_manifest(struct ck_arena *arena, struct holdings *holdings)
{
    if (holdings->file.size > LARGEST_MANIFEST)
        return ck_error("%s is larger than a manifest's limit of %d MB", holdings->path,
                        LARGEST_MANIFEST >> 20);
    json_t *json =
        json_parse(arena, holdings->path, (struct ck_bytes){holdings->file.bytes, holdings->file.size});
    if (!json)
        return false;
    const json_t *tables = json_object_get(json, "tables");
    for (size_t i = 0; i == 0 || i < json_array_size(tables); i++) {
        struct held_table table;
        if (!read_manifest_table(arena, tables ? json_array_get(tables, i) : json, &table))
            return ck_error("%s: %s", holdings->path, cukiln_error_message());
        CK_PUSH(arena, holdings->tables) = table;
    }
    return true;
}

static int compare_table_of(const struct ck_blob *a, const struct ck_blob *b)
{
    const int order = strcmp(a->table, b->table);
    return order ? order : memcmp(&a->table_digest, &b->table_digest, sizeof a->table_digest);
}

static int compare_blobs(const void *left, const void *right)
{
    const struct ck_blob *a = left;
    const struct ck_blob *b = right;
    const int order = compare_table_of(a, b);
    return order ? order : (a->position > b->position) - (a->position < b->position);
}

static struct held_table gather_table(struct findings *findings, const struct ck_blob *first,
                                      const struct ck_blob *end)
{
    struct held_table table = {.name = first->table, .digest = first->table_digest};
    findings->table = table.name;
    for (const struct ck_blob *blob = first; blob < end; blob++) {
        const bool copy = blob > first && blob[-1].position == blob->position;
        if (blob->area_count != first->area_count ||
            (copy && !ck_digest_equal(blob[-1].digest, blob->digest)))
            finding(findings, "damaged", "area \"%s\" claims a place in this table that is not its own",
                    blob->area);
        else if (!copy)
            CK_PUSH(findings->arena, table.areas) =
                (struct held_area){ck_area_from_blob(findings->arena, blob), blob->digest, blob, NULL, NULL};
    }
    table.whole = table.areas.count == first->area_count;
    if (!table.whole)
        finding(findings, "missing-area", "only %zu of its %u areas are in the file, whole",
                table.areas.count, first->area_count);
    if (!settle_table(&table))
        finding(findings, "damaged", "%s", cukiln_error_message());
    return table;
}

static const char *why_no_table(cukiln_blob file)
{
    if (file.size >= 8 && memcmp(file.bytes, "!<thin>\n", 8) == 0)
        return "it is a thin archive, which holds only the paths of its members: name the table's object "
               "file "
               "(ar t lists them), the linked program, or an archive made without ar's T";
    if ((file.size > 4 && memcmp(file.bytes, "BC\xc0\xde", 4) == 0) ||
        memmem(file.bytes, file.size, ".gnu.lto_", 9))
        return "an -flto object holds none until it is linked";
    return "one built with --embed file is in NAME.cukiln, and a package or compressed file must be unpacked "
           "first";
}

static void read_binary(struct findings *findings, struct holdings *holdings)
{
    const size_t before = json_array_size(findings->list);
    holdings->blobs = scan_blobs(holdings->file, findings);
    const size_t count = holdings->blobs.count;
    if (count == 0 && json_array_size(findings->list) == before)
        finding(findings, "no-table", "%s holds no cukiln table; %s", holdings->path,
                why_no_table(holdings->file));

    struct ck_blob *sorted =
        (struct ck_blob *)ck_copy(findings->arena, holdings->blobs.items, count * sizeof *sorted);
    ck_sort(sorted, count, sizeof *sorted, compare_blobs);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_table_of(&sorted[first], &sorted[end]) == 0)
            end++;
        const struct held_table table = gather_table(findings, &sorted[first], &sorted[end]);
        CK_PUSH(findings->arena, holdings->tables) = table;
        if (first > 0 && strcmp(sorted[first - 1].table, table.name) == 0)
            finding(findings, "duplicate-table",
                    "two different tables have this name, with digests %s and %s",
                    ck_hex(sorted[first - 1].table_digest).text, ck_hex(table.digest).text);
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

static void unmap(void *file)
{
    ck_os_unmap(*(cukiln_blob *)file);
}

bool holdings_read(const char *path, struct findings *findings, struct holdings *holdings)
{
    cukiln_blob *file = ck_own(findings->arena, ck_alloc(findings->arena, 1, sizeof *file), unmap);
    if (ck_os_map(path, file) != CUKILN_OK)
        return false;
    *holdings = (struct holdings){.path = path, .file = *file, .is_manifest = starts_as_json(*file)};
    if (holdings->is_manifest)
        return read_manifest(findings->arena, holdings);
    read_binary(findings, holdings);
    return true;
}

bool holdings_read_sound(struct ck_arena *arena, const char *path, struct holdings *holdings)
{
    struct findings findings = findings_start(arena);
    if (!holdings_read(path, &findings, holdings))
        return false;
    const json_t *first = json_array_get(findings.list, 0);
    if (!first || strcmp(json_text(first, "kind"), "no-table") == 0)
        return !first || ck_error("%s", json_text(first, "message"));
    return ck_error("%s: %s%s%s; cukiln audit lists all that is wrong", path, json_text(first, "table"),
                    *json_text(first, "table") ? ": " : "", json_text(first, "message"));
}

bool holdings_need_bytes(const struct holdings *holdings, const char *verb)
{
    return !holdings->is_manifest ||
           ck_error("%s is a manifest, and %s needs the artifacts themselves: name the binary",
                    holdings->path, verb);
}

const struct held_table *holdings_find(const struct holdings *holdings, const char *name)
{
    CK_EACH (const struct held_table, table, holdings->tables)
        if (strcmp(table->name, name) == 0)
            return table;
    return NULL;
}

const struct held_area *table_find_area(const struct held_table *table, const char *name)
{
    const struct held_area key = {.index.name = name};
    return bsearch(&key, table->areas.items, table->areas.count, sizeof key, compare_area_names);
}

bool held_unpack(struct ck_arena *arena, const struct ck_blob *blob, size_t index, struct ck_bytes *bytes)
{
    uint8_t *image;
    if (ck_unpack(blob, (uint32_t)index, &image) != CUKILN_OK)
        return false;
    *bytes = (struct ck_bytes){ck_own(arena, image, free), ck_blob_artifact(blob, (uint32_t)index).size};
    return true;
}

const char *artifact_file_name(struct ck_arena *arena, const struct holdings *holdings,
                               const struct held_table *table, const struct held_area *area,
                               const struct ck_artifact *artifact)
{
    const bool several = holdings->tables.count > 1;
    return ck_format(arena, "%s%s%s.%s", several ? table->name : "", several ? "/" : "", area->index.name,
                     ck_artifact_label(artifact).text);
}
