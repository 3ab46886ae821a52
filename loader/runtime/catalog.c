#include "runtime/catalog.h"

#include "base/arguments.h"
#include "table/reader.h"

#include <stdlib.h>
#include <string.h>

/* Spaces around it are passed over, as when it was read from a file. */
static cukiln_status parse_digest(const char *text, struct ck_digest *digest)
{
    const char *rest = text;
    struct ck_span digits;
    struct ck_span more;
    if (!ck_list_next(&rest, &digits) || ck_list_next(&rest, &more) ||
        digits.length != 2 * sizeof digest->bytes ||
        strspn(digits.text, "0123456789abcdefABCDEF") != digits.length)
        return cukiln_fail(CUKILN_ERROR_INVALID_ARGUMENT,
                           "\"%s\" is not a digest: give the 64 hexadecimal digits of \"digest\" in the "
                           "table's manifest",
                           text);
    for (size_t i = 0; i < sizeof digest->bytes; i++) {
        const char pair[] = {digits.text[2 * i], digits.text[2 * i + 1], '\0'};
        digest->bytes[i] = (uint8_t)strtoul(pair, NULL, 16);
    }
    return CUKILN_OK;
}

static cukiln_status refuse_memory(void)
{
    cukiln_fail(CUKILN_ERROR_OUT_OF_MEMORY, "no memory for a catalog");
    return CUKILN_ERROR_OUT_OF_MEMORY;
}

/* The first area says how many there are. */
static cukiln_status read_areas(struct ck_source rest, cukiln_catalog *catalog)
{
    struct ck_table *table = &catalog->table;
    struct ck_area first;
    cukiln_status status = ck_area_open(rest, &first);
    if (status == CUKILN_ERROR_DAMAGED)
        return cukiln_fail(status, "%s; is this a NAME.cukiln from --embed file?", cukiln_error_message());
    if (status)
        return status;
    const uint32_t count = first.blob->area_count;
    struct ck_area *areas = calloc(count, sizeof *areas);
    ck_area_free(&first);
    if (!areas)
        return refuse_memory();

    table->areas.items = areas;
    bool in_place = true;
    for (uint32_t i = 0; i < count && in_place; i++) {
        status = ck_area_open(rest, &areas[i]);
        if (status)
            return status;
        table->areas.count++;
        rest = ck_source_after(rest, areas[i].blob->source.size);
        in_place = areas[i].position == i && areas[i].blob->area_count == count &&
                   strcmp(areas[i].table, areas[0].table) == 0;
    }
    table->name = areas[0].table;
    catalog->descriptor = (cukiln_table){.format = areas[0].format, .area_count = count, .name = table->name};
    if (!in_place || rest.size > 0)
        return cukiln_fail(CUKILN_ERROR_DAMAGED, "it holds something other than the areas of one table");
    return CUKILN_OK;
}

/* No index is unpacked until the digest has vouched for it. */
static cukiln_status read_table(struct ck_source source, const char *digest, cukiln_catalog *catalog)
{
    struct ck_table *table = &catalog->table;
    cukiln_status status = parse_digest(digest, &table->digest);
    if (!status)
        status = read_areas(source, catalog);
    if (status)
        return status;
    const struct ck_digest found = ck_table_digest(table);
    if (!ck_digest_equal(found, table->digest))
        return cukiln_fail(CUKILN_ERROR_DAMAGED,
                           "table \"%s\" is from another build: its digest is %s, and %s was asked for",
                           table->name, ck_hex(found).text, ck_hex(table->digest).text);
    status = ck_table_set_partners(table);
    for (size_t i = 0; !status && i < table->areas.count; i++)
        status = ck_area_read_index(&table->areas.items[i]);
    memcpy(catalog->descriptor.digest, table->digest.bytes, sizeof table->digest.bytes);
    return status;
}

static cukiln_status create(struct ck_source source, const char *path, const char *digest,
                            cukiln_catalog **result)
{
    cukiln_catalog *catalog = calloc(1, sizeof *catalog);
    if (!catalog)
        return refuse_memory();
    if (path)
        catalog->path = ck_os_absolute_path(path); /* the program may change its folder */
    else
        catalog->bytes = (cukiln_blob){source.bytes, (size_t)source.size};

    const cukiln_status status =
        path && !catalog->path ? refuse_memory() : read_table(source, digest, catalog);
    if (status)
        cukiln_catalog_close(catalog);
    else
        *result = catalog;
    return status;
}

cukiln_status cukiln_catalog_open_file(const char *path, const char *digest, cukiln_catalog **catalog)
{
    if (catalog)
        *catalog = NULL;
    if (!path || !digest || !catalog)
        return ck_refuse_null("cukiln_catalog_open_file");
    struct ck_file file;
    cukiln_status status = ck_os_file_open(path, &file);
    if (status)
        return status;
    status = create((struct ck_source){.file = file, .size = file.size}, path, digest, catalog);
    ck_os_file_close(&file);
    return status == CUKILN_ERROR_DAMAGED ? cukiln_fail(status, "%s: %s", path, cukiln_error_message())
                                          : status;
}

cukiln_status cukiln_catalog_open_bytes(const void *bytes, size_t size, const char *digest,
                                        cukiln_catalog **catalog)
{
    if (catalog)
        *catalog = NULL;
    if (!bytes || !digest || !catalog)
        return ck_refuse_null("cukiln_catalog_open_bytes");
    return create(ck_source_in_memory(bytes, size), NULL, digest, catalog);
}

void cukiln_catalog_close(cukiln_catalog *catalog)
{
    if (!catalog)
        return;
    for (size_t i = 0; i < catalog->table.areas.count; i++)
        ck_area_free(&catalog->table.areas.items[i]);
    free(catalog->table.areas.items);
    free(catalog->path);
    free(catalog);
}

cukiln_status cukiln_open_catalog(const cukiln_catalog *catalog, const cukiln_options *options,
                                  cukiln_runtime **runtime)
{
    if (runtime)
        *runtime = NULL;
    if (!catalog)
        return ck_refuse_null("cukiln_open_catalog");
    if (catalog->path)
        return cukiln_open_file(&catalog->descriptor, catalog->path, options, runtime);
    return cukiln_open_bytes(&catalog->descriptor, catalog->bytes.bytes, catalog->bytes.size, options,
                             runtime);
}
