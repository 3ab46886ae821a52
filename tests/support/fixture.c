#include "support/fixture.h"

#include "code/declarations.h"
#include "code/kernels.h"
#include "pack/prefixes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void require(bool condition)
{
    if (!condition) {
        fprintf(stderr, "bad fixture: %s\n", cukiln_error_message());
        abort();
    }
}

struct ck_packed pack_area(struct ck_arena *arena, const struct ck_area *area, const struct ck_bytes *images,
                           enum ck_compression compression)
{
    const int32_t *prefixes = ck_area_prefixes(arena, area);
    struct ck_packed_artifact *artifacts = ck_alloc(arena, area->artifacts.count, sizeof *artifacts);
    for (size_t i = 0; i < area->artifacts.count; i++) {
        if (!area->artifacts.items[i].shipped)
            continue;
        const bool has_prefix = prefixes[i] != CK_NO_PREFIX;
        const struct ck_bytes prefix = has_prefix ? images[prefixes[i]] : (struct ck_bytes){0};
        artifacts[i] = ck_pack_artifact(
            arena, &(struct ck_artifact_input){.image = images[i], .prefix = prefix}, compression);
        artifacts[i].payload.prefix = has_prefix ? (uint32_t)prefixes[i] : 0;
    }
    return ck_write_blob(arena, area, artifacts, compression);
}

static struct ck_bytes make_ptx(struct ck_arena *arena, const struct sketch *sketch, cukiln_tier tier)
{
    struct ck_text text = ck_text(arena);
    ck_print(&text, ".version %s\n.target sm_%s\n", sketch->version ? sketch->version : "8.0",
             ck_tier_label(tier).text);
    if (sketch->text) {
        ck_print(&text, "%s", sketch->text);
        return ck_text_bytes(&text);
    }
    ck_print(&text, ".global .u32 counter;\n"
                    ".entry saxpy(.param .u32 n, .param .f32 a, .param .u64 x, .param .u64 y) {}\n"
                    ".entry none() {}\n"
                    ".entry _ZN2ns4tileIfLi64EEEvPT_(.param .u64 p) {}\n"
                    ".entry _ZN2ns4tileIiLi8EEEvPT_(.param .u64 p) {}\n"
                    ".entry _ZN2ns4loneEi(.param .u32 p) {}\n"
                    ".entry _Z4fillIfEvPT_(.param .u64 p) {}\n"
                    ".global .u64 cukiln_instance_fill_f32 = _Z4fillIfEvPT_;\n"
                    ".entry wide(.param .u32 p");
    for (int i = 1; i < 70; i++)
        ck_print(&text, ", .param .u32 p%d", i);
    ck_print(&text, ") {}\n%s", tier.number >= 80 ? ".entry late() {}\n" : "");
    return ck_text_bytes(&text);
}

static struct ck_packed make_area(struct ck_arena *arena, const struct sketch *sketch)
{
    struct ck_area area = {.name = sketch->name, .jit_options = sketch->jit_options};
    CK_LIST(struct ck_bytes) images = {0};
    CK_LIST(struct ck_ptx) tiers = {0};
    const char *list = sketch->artifacts;
    for (struct ck_span item; ck_list_next(&list, &item);) {
        struct ck_artifact artifact = {.kind = CUKILN_KIND_PTX,
                                       .shipped = *item.text != '-',
                                       .min_driver = sketch->cubin_driver ? sketch->cubin_driver : 12000};
        const char *tier = item.text + !artifact.shipped;
        const size_t length = strcspn(tier, ": ");
        require(ck_target_parse((struct ck_span){tier, length}, &artifact.tier) == CUKILN_OK);
        struct ck_bytes image = make_ptx(arena, sketch, artifact.tier);
        if (tier[length] == ':') {
            artifact.kind = CUKILN_KIND_CUBIN;
            artifact.sm = (uint32_t)strtoul(tier + length + 1, NULL, 10);
            image = ck_string_bytes(ck_format(arena, "CUBIN %u\n%s", artifact.sm, image.data));
        } else {
            struct ck_ptx ptx;
            require(ck_ptx_read(arena, image, &ptx));
            if (sketch->typed)
                ck_declarations_apply(arena, "", ptx.kernels);
            artifact.min_driver = ptx.min_driver;
            CK_PUSH(arena, tiers) = ptx;
        }
        require(ck_artifact_describe(&artifact, image));
        ck_area_add_artifact(arena, &area, artifact);
        CK_PUSH(arena, images) = image;
    }
    require(images.items && ck_kernels_merge(arena, tiers.items, tiers.count, &area));
    return pack_area(arena, &area, images.items, sketch->compression);
}

struct fixture make_fixture(struct ck_arena *arena, const char *table, const struct sketch *sketches)
{
    uint32_t count = 0;
    while (sketches[count].name)
        count++;
    cukiln_blob *areas = ck_alloc(arena, count, sizeof *areas);
    struct fixture fixture = {.packed = ck_alloc(arena, count, sizeof *fixture.packed)};
    for (uint32_t i = 0; i < count; i++) {
        const struct ck_packed packed = make_area(arena, &sketches[i]);
        char *exact =
            memcpy(ck_alloc(arena, packed.size, 1), packed.data, packed.size); /* so ASan sees its end */
        fixture.packed[i] = (struct ck_packed){exact, packed.size};
        areas[i] = (cukiln_blob){exact, packed.size};
    }
    struct ck_table sealed;
    require(ck_seal(arena, table, fixture.packed, count, &sealed));
    fixture.areas = sealed.areas.items;
    fixture.table = ck_table_descriptor(fixture.areas, areas);
    return fixture;
}

cukiln_area area_of(const struct fixture *fixture, uint32_t area)
{
    return ck_area_handle(&fixture->areas[area]);
}

cukiln_kernel kernel_of(const struct fixture *fixture, uint32_t area, const char *name)
{
    const struct ck_kernel *kernel = ck_area_find_kernel(&fixture->areas[area], name, UINT64_MAX);
    require(kernel != NULL);
    return ck_kernel_handle(&fixture->areas[area], kernel);
}

uint32_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 33);
}
