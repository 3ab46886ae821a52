/* The blob reader, the scanner, unpacking, selection and comparison. */
#include "fuzz.h"

#include "inspect/compare.h"
#include "manifest/manifest.h"
#include "pack/blobs.h"
#include "support/forge.h"
#include "table/header.h"
#include "table/select.h"

/* No mutation would get past the hashes, so they are made right, as a forger would. */
static void mend_blobs(char *at, const char *end)
{
    while ((at = memmem(at, (size_t)(end - at), CK_MAGIC, CK_MAGIC_SIZE)) && end - at >= CK_HEADER_SIZE) {
        mend_hashes((struct ck_packed){at, (size_t)(end - at)});
        at += CK_HEADER_SIZE;
    }
}

static void use(struct ck_arena *arena, const struct ck_area *area)
{
    ck_blob_check_packing(area);
    for (size_t i = 0; i < area->artifacts.count && i < 8; i++)
        if (area->artifacts.items[i].shipped)
            ck_unpack_in(arena, area, &area->artifacts.items[i], &(struct ck_bytes){0});
    CK_EACH (const struct ck_kernel, kernel, area->kernels)
        ck_kernel_handle(area, kernel);

    const struct ck_artifact *chosen;
    for (uint32_t sm = 75; sm <= 120; sm += 15)
        if (ck_select(area, &(struct ck_request){sm, 13000, "", {.compatible_cubins = true}}, &chosen) ==
            CUKILN_OK)
            REQUIRE(chosen->shipped && ck_area_tier_bit(area, chosen->tier));
    area_to_json(area, NULL, json_owned(arena, json_object()));
}

void fuzz(struct ck_arena *arena, char *input, size_t size)
{
    mend_blobs(input, input + size);
    struct findings findings = {.arena = arena};
    const cukiln_blob file = {input, size};
    const area_list blobs = scan_blobs(file, &findings);
    struct foreign_reader foreign =
        foreign_reader_open(arena, (struct foreign_options){.depth = FOREIGN_HEADERS});
    uint64_t allowance = UINT64_MAX;
    REQUIRE(foreign_read(&foreign, &(struct member){"input", file, .allowance = &allowance}, blobs));

    struct ck_table tables[2] = {{.name = "a"}, {.name = "b"}};
    for (size_t i = 0; i < blobs.count && i < 4; i++)
        use(arena, &blobs.items[i]);
    for (size_t i = 0; i < blobs.count && i < 2; i++) {
        struct ck_area area = blobs.items[i];
        area.name = "same";
        CK_PUSH(arena, tables[i].areas) = area;
    }
    if (blobs.count >= 2)
        compare_tables(&findings, &tables[0], &tables[1]);
}
