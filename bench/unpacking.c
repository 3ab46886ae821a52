/* Prints a line for each artifact of a .cukiln file: the milliseconds that unpacking it takes, those that
 * hashing it takes, 1 if it is packed against another area and else 0, and its name. It needs no GPU. */
#include <cukiln/lzma.h>

#include "table/reader.h"
#include "timing.h"

enum {
    ROUNDS = 7
};

static bool needs_partner(const struct ck_blob *blob, size_t index)
{
    const struct ck_payload *link = &blob->payloads[index];
    while (link->parts[CK_PART_CODE].uses_prefix && !link->parts[CK_PART_CODE].from_partner)
        link = &blob->payloads[link->prefix];
    return link->parts[CK_PART_CODE].from_partner;
}

static void measure(const struct ck_area *area, const struct ck_artifact *artifact)
{
    double unpacking[ROUNDS];
    double hashing[ROUNDS];
    for (size_t round = 0; round < ROUNDS; round++) {
        struct ck_memory image = {.at_once = true};
        const double start = seconds();
        MUST(ck_unpack_unverified(area, artifact, 0, &image));
        unpacking[round] = seconds() - start;
        MUST(ck_verify(area, artifact, image.bytes));
        hashing[round] = seconds() - start - unpacking[round];
        ck_memory_free(&image);
    }
    printf("%.3f %.3f %d %s.%s\n", median(unpacking, ROUNDS) * 1e3, median(hashing, ROUNDS) * 1e3,
           needs_partner(area->blob, (size_t)(artifact - area->artifacts.items)), area->name,
           ck_artifact_label(artifact).text);
}

int main(int argc, char **argv)
{
    struct ck_file file;
    MUST(argc != 2);
    MUST(ck_os_file_open(argv[1], &file));
    struct ck_table table = {.areas.items = calloc(CK_MAX_AREAS, sizeof(struct ck_area))};
    MUST(!table.areas.items);
    for (struct ck_source rest = {.file = file, .size = file.size}; rest.size > 0;) {
        struct ck_area *area = &table.areas.items[table.areas.count++];
        MUST(ck_area_open(rest, area));
        area->blob->lzma = cukiln_lzma_unpack;
        rest = ck_source_after(rest, area->blob->source.size);
    }
    MUST(ck_table_set_partners(&table));
    CK_EACH (struct ck_area, area, table.areas)
        CK_EACH (const struct ck_artifact, artifact, area->artifacts)
            if (artifact->shipped)
                measure(area, artifact);
    free(table.areas.items);
}
