#include "pack/area.h"

#include "table/reader.h"

#include <stdlib.h>
#include <string.h>

void ck_area_add_artifact(struct ck_arena *arena, struct ck_area *area, struct ck_artifact artifact)
{
    const size_t count = area->tiers.count;
    if (count == 0 || ck_tier_compare(area->tiers.items[count - 1], artifact.tier) != 0)
        CK_PUSH(arena, area->tiers) = artifact.tier;
    CK_PUSH(arena, area->artifacts) = artifact;
}

static void free_area(void *area)
{
    ck_area_free(area);
}

cukiln_status ck_area_read_in(struct ck_arena *arena, const void *bytes, size_t size, struct ck_area *area)
{
    struct ck_area *owned = ck_own(arena, ck_alloc(arena, 1, sizeof *owned), free_area);
    const cukiln_status status = ck_area_read(ck_source_in_memory(bytes, size), owned);
    if (status == CUKILN_ERROR_OUT_OF_MEMORY)
        ck_exhausted(arena);
    *area = *owned;
    return status;
}

bool ck_unpack_in(struct ck_arena *arena, const struct ck_area *area, const struct ck_artifact *artifact,
                  struct ck_bytes *bytes)
{
    uint8_t *image;
    if (ck_unpack(area, artifact, &image) != CUKILN_OK)
        return false;
    *bytes = (struct ck_bytes){ck_own(arena, image, free), artifact->size};
    return true;
}

cukiln_table ck_table_descriptor(const struct ck_area *area, const cukiln_blob *blobs)
{
    cukiln_table table = {area->blob->format, area->blob->area_count, area->table, blobs, {0}};
    memcpy(table.digest, area->blob->table_digest.bytes, sizeof table.digest);
    return table;
}

bool ck_layout_equal(ck_layout a, ck_layout b)
{
    for (size_t i = 0; i < a.count && i < b.count; i++)
        if (a.items[i].offset != b.items[i].offset || a.items[i].size != b.items[i].size)
            return false;
    return a.count == b.count;
}

const char *ck_layout_text(struct ck_arena *arena, ck_layout layout)
{
    struct ck_text text = ck_text(arena);
    ck_print(&text, "(");
    for (size_t i = 0; i < layout.count; i++)
        ck_print(&text, "%s%u%s at %u", i ? ", " : "", layout.items[i].size, i ? "" : " bytes",
                 layout.items[i].offset);
    ck_print(&text, ")");
    return text.data;
}
