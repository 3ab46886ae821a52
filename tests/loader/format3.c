/* Areas that are packed against others, and the hash that runs beside the driver's load. Run it in
 * tests/codec/samples. */
#include "loader/harness.h"

#include <cukiln/lzma.h>

#include "pack/blobs.h"
#include "pack/cubin_transform.h"
#include "support/file.h"
#include "support/forge.h"
#include "table/directory.h"
#include "table/reader.h"

enum {
    PARTNER,
    FOLLOWER,
    BYSTANDER,
    AREAS
};

/* The sample cubin, with a byte of its code changed by `change` and with zeros after it. */
static struct ck_bytes variant(uint8_t change, size_t padding)
{
    struct ck_bytes sample;
    struct ck_elf elf;
    assert_true(ck_read_file(&arena, "sample.sm_80.cubin", SIZE_MAX, &sample));
    assert_true(ck_elf_open_cubin(sample, &elf));
    uint8_t *bytes = memcpy(ck_alloc(&arena, sample.size + padding + 1, 1), sample.data, sample.size);
    bytes[ck_cubin_code(&elf).offset + 2] ^= change;
    return (struct ck_bytes){(const char *)bytes, sample.size + padding};
}

static struct ck_area area_for(const char *name, uint32_t sm, struct ck_bytes image)
{
    struct ck_area area = {.name = name};
    struct ck_artifact cubin = {{80, 0}, CUKILN_KIND_CUBIN, sm, 12000, .shipped = true};
    assert_true(ck_artifact_describe(&cubin, image));
    ck_area_add_artifact(&arena, &area, cubin);
    return area;
}

static struct ck_packed pack_alone(const char *name, uint32_t sm, struct ck_bytes image,
                                   enum ck_compression compression)
{
    const struct ck_area area = area_for(name, sm, image);
    return pack_area(&arena, &area, &image, compression);
}

static void seal(struct ck_packed *blobs, size_t count)
{
    struct ck_table table;
    assert_true(ck_seal(&arena, "demo", blobs, count, &table));
    cukiln_blob *bytes = ck_alloc(&arena, count, sizeof *bytes);
    for (size_t i = 0; i < count; i++)
        bytes[i] = (cukiln_blob){blobs[i].data, blobs[i].size};
    fixture = (struct fixture){ck_table_descriptor(table.areas.items, bytes), blobs, table.areas.items};
}

static struct ck_packed pack_against(const char *name, struct ck_bytes image, struct ck_bytes counterpart,
                                     const struct ck_area *partner, enum ck_compression compression)
{
    const struct ck_area area = area_for(name, 80, image);
    const struct ck_artifact_input input = {.image = image, .counterpart = counterpart};
    const struct ck_packed_artifact artifact = ck_pack_artifact(&arena, &input, compression);
    return ck_write_blob_against(&arena, &area, &artifact, compression, partner);
}

static void make_family(enum ck_compression compression)
{
    struct ck_packed *blobs = ck_alloc(&arena, AREAS, sizeof *blobs);
    blobs[PARTNER] = pack_alone("a", 80, variant(0, 0), compression);
    seal(blobs, 1);
    blobs[FOLLOWER] = pack_against("b", variant(1, 0), variant(0, 0), fixture.areas, compression);
    blobs[BYSTANDER] = pack_alone("c", 80, variant(2, 0), compression);
    seal(blobs, AREAS);
    assert_true(fixture.areas[FOLLOWER].blob->has_partner);
}

static cukiln_status open_table(void)
{
    return open_on("80", (cukiln_options){.lzma = cukiln_lzma_unpack});
}

static cukiln_status load(uint32_t area)
{
    return cukiln_module(runtime, area_of(&fixture, area), &(struct CUmod_st *){NULL});
}

CASE(a_follower_is_small_and_has_the_identity_that_it_has_alone)
{
    const enum ck_compression compressions[] = {CK_COMPRESS_BEST, CK_COMPRESS_SMALLEST};
    for (size_t i = 0; i < CK_COUNT(compressions); i++) {
        make_family(compressions[i]);
        assert_in_range(fixture.packed[FOLLOWER].size, 1, fixture.packed[PARTNER].size / 4);
        assert_ok(open_table());
        assert_ok(load(FOLLOWER));
        assert_int_equal(fake_counts().loads, 1);

        const struct ck_area alone = area_for("b", 80, variant(1, 0));
        assert_true(ck_digest_equal(fixture.areas[FOLLOWER].digest, ck_area_digest(&arena, &alone)));
    }
}

CASE(damage_is_an_error_in_its_own_area_and_in_those_that_lean_on_it)
{
    make_family(CK_COMPRESS_BEST);
    for (uint32_t damaged = PARTNER; damaged <= FOLLOWER; damaged++) {
        const struct ck_part *parts = fixture.areas[damaged].blob->payloads->parts;
        const uint64_t end = parts[CK_PART_CODE].offset + parts[CK_PART_CODE].packed_size;
        for (uint64_t i = parts[CK_PART_MAIN].offset; i < end; i += 3) {
            fixture.packed[damaged].data[i] ^= 4;
            assert_ok(open_table());
            assert_fails(load(FOLLOWER), CUKILN_ERROR_DAMAGED, "b.compute_80.sm_80.cubin", "packed against");
            assert_int_equal(load(PARTNER), damaged == PARTNER ? CUKILN_ERROR_DAMAGED : CUKILN_OK);
            assert_ok(load(BYSTANDER));
            assert_int_equal(fake_counts().loads, damaged == PARTNER ? 1 : 2);
            fixture.packed[damaged].data[i] ^= 4;
        }
    }
}

/* Makes the area name this one as its partner, with that one's checksum. */
static void redirect(uint32_t area, uint32_t partner)
{
    struct ck_packed *blobs = fixture.packed;
    const size_t number = directory_offset(blobs[area]) + CK_DIRECTORY_START;
    blobs[area] = forge(&arena, blobs[area], number, partner + 1, 1);
    if (partner < AREAS)
        blobs[area] = forge(&arena, blobs[area], number + 1,
                            ck_get64((const uint8_t *)blobs[partner].data + CK_HEADER_PACKING_CHECKSUM), 8);
    seal(blobs, AREAS);
}

CASE(a_loop_or_a_longer_chain_of_partners_is_refused)
{
    make_family(CK_COMPRESS_BEST);
    const struct ck_packed follower = fixture.packed[FOLLOWER];
    redirect(FOLLOWER, FOLLOWER);
    assert_fails(open_table(), CUKILN_ERROR_DAMAGED, "area 2 of 3", "is itself packed against one");

    fixture.packed[FOLLOWER] = follower;
    fixture.packed[BYSTANDER] =
        pack_against("c", variant(2, 0), variant(0, 0), fixture.areas, CK_COMPRESS_BEST);
    seal(fixture.packed, AREAS);
    assert_ok(open_table());
    redirect(BYSTANDER, FOLLOWER);
    assert_fails(open_table(), CUKILN_ERROR_DAMAGED, "area 3 of 3", "is itself packed against one");
    redirect(FOLLOWER, BYSTANDER);
    assert_fails(open_table(), CUKILN_ERROR_DAMAGED, "area 2 of 3", "is itself packed against one");
}

CASE(a_partner_must_be_the_one_that_was_packed_against)
{
    make_family(CK_COMPRESS_BEST);
    redirect(FOLLOWER, AREAS);
    assert_fails(open_table(), CUKILN_ERROR_DAMAGED, "is missing, or is another");

    make_family(CK_COMPRESS_BEST);
    fixture.packed[PARTNER] = pack_alone("a", 80, variant(0, 0), CK_COMPRESS_NONE);
    seal(fixture.packed, AREAS);
    assert_fails(open_table(), CUKILN_ERROR_DAMAGED, "is missing, or is another");

    fixture.packed[PARTNER] = pack_alone("a", 86, variant(0, 0), CK_COMPRESS_BEST);
    redirect(FOLLOWER, PARTNER);
    assert_fails(open_table(), CUKILN_ERROR_DAMAGED, "is missing, or is another");

    /* A forger can make all the checksums agree, but not the follower's hash. */
    struct ck_bytes other = variant(0, 0);
    ((char *)other.data)[EI_PAD] ^= 1;
    fixture.packed[PARTNER] = pack_alone("a", 80, other, CK_COMPRESS_BEST);
    redirect(FOLLOWER, PARTNER);
    assert_ok(open_table());
    assert_fails(load(FOLLOWER), CUKILN_ERROR_DAMAGED, "SHA-256");
    assert_int_equal(fake_counts().loads, 0);
}

/* Otherwise each of many tiny areas could make a reader unpack one huge partner. */
CASE(an_area_is_padded_to_pay_for_its_partner_and_refused_if_it_is_not)
{
    const struct ck_bytes small = ck_string_bytes("CUBIN 80\n.version 8.0\n.target sm_80\n");
    const size_t size = 8 << 20;
    const struct ck_bytes huge = {memcpy(ck_alloc(&arena, size + 1, 1), small.data, small.size), size};
    struct ck_packed blobs[2] = {pack_alone("a", 80, huge, CK_COMPRESS_FAST)};
    seal(blobs, 1);
    const struct ck_area area = area_for("b", 80, small);
    struct ck_packed_artifact artifact = ck_store_artifact(small);
    artifact.payload.parts->uses_prefix = artifact.payload.parts->from_partner = true;
    blobs[1] = ck_write_blob_against(&arena, &area, &artifact, CK_COMPRESS_NONE, fixture.areas);
    assert_in_range(blobs[1].size, size / CK_MAX_WORK, size / CK_MAX_WORK + 100);
    seal(blobs, 2);
    assert_ok(open_table());
    assert_ok(load(1));

    blobs[1].size /= 2;
    blobs[1] = forge(&arena, blobs[1], CK_HEADER_LENGTH, blobs[1].size, 8);
    seal(blobs, 2);
    assert_fails(open_table(), CUKILN_ERROR_DAMAGED, "larger than the limit");
}

/* A table of one cubin that is large enough for a late hash. Its packed bytes hold `packed`. */
static void make_large(struct ck_bytes packed)
{
    const struct ck_area area = area_for("a", 80, variant(0, 1 << 17));
    struct ck_packed *blob = ck_alloc(&arena, 1, sizeof *blob);
    *blob = pack_area(&arena, &area, &packed, CK_COMPRESS_BEST);
    seal(blob, 1);
}

CASE(a_compiled_in_cubin_is_handed_out_only_once_its_hash_has_passed)
{
    make_large(variant(0, 1 << 17));
    assert_ok(open_table());
    assert_ok(load(0));

    make_large(variant(1, 1 << 17));
    assert_ok(open_table());
    for (int attempt = 1; attempt <= 2; attempt++) {
        assert_fails(load(0), CUKILN_ERROR_DAMAGED, "SHA-256");
        assert_int_equal(fake_counts().loads, ck_os_processors() > 1 ? attempt : 0);
        assert_int_equal(fake_counts().modules, 0);
    }
}

CASE(the_driver_sees_neither_a_swap_in_a_file_nor_an_accident)
{
    make_large(variant(1, 1 << 17));
    fake_reset((struct fake_config){.sms = "80"});
    assert_ok(cukiln_open_bytes(&fixture.table, fixture.packed->data, fixture.packed->size, NULL, &runtime));
    assert_fails(load(0), CUKILN_ERROR_DAMAGED, "SHA-256");
    assert_int_equal(fake_counts().loads, 0);

    make_large(variant(0, 1 << 17));
    const struct ck_part *parts = fixture.areas->blob->payloads->parts;
    for (uint64_t i = parts[CK_PART_MAIN].offset;
         i < parts[CK_PART_CODE].offset + parts[CK_PART_CODE].packed_size; i += 7) {
        fixture.packed->data[i] ^= 1;
        assert_ok(open_table());
        assert_int_equal(load(0), CUKILN_ERROR_DAMAGED);
        assert_int_equal(fake_counts().loads, 0);
        fixture.packed->data[i] ^= 1;
    }
}

/* At this size two threads unpack it, and TSan finds any room that their chains share. */
CASE(a_large_follower_is_whole_even_once_its_spare_room_is_given_back)
{
    const struct ck_bytes partner = variant(0, 1 << 20);
    const struct ck_bytes cubin = variant(1, 1 << 20);
    struct ck_packed *blobs = ck_alloc(&arena, 2, sizeof *blobs);
    blobs[PARTNER] = pack_alone("a", 80, partner, CK_COMPRESS_BEST);
    seal(blobs, 1);
    blobs[FOLLOWER] = pack_against("b", cubin, partner, fixture.areas, CK_COMPRESS_BEST);
    seal(blobs, 2);
    const struct ck_area *follower = &fixture.areas[FOLLOWER];
    assert_ok(ck_area_set_partner(follower, &fixture.areas[PARTNER]));
    assert_true(follower->blob->payloads->parts[CK_PART_CODE].from_partner);

    struct ck_memory image = {.at_once = true};
    assert_ok(ck_unpack(follower, follower->artifacts.items, &image));
    image.bytes[image.size - 1] = 1;
    ck_os_pages_trim(image.bytes, image.size, cubin.size);
    assert_memory_equal(image.bytes, cubin.data, cubin.size);
#ifdef __linux__
    assert_int_equal(image.bytes[image.size - 1], 0);
#endif
    ck_memory_free(&image);
}

/* test_format.py opens and audits it. */
CASE(the_stored_sample_holds_all_that_format_3_added)
{
    struct ck_bytes file;
    assert_true(ck_read_file(&arena, "../../format3/file/sample.cukiln", SIZE_MAX, &file));
    bool has_edits_of_a_partner = false;
    bool has_fatbin = false;
    bool has_cluster_grid = false;
    struct ck_area area;
    for (size_t at = 0; at < file.size; at += area.blob->source.size) {
        assert_ok(ck_area_read_in(&arena, file.data + at, file.size - at, &area));
        has_fatbin |= area.is_fatbin;
        CK_EACH (const struct ck_kernel, kernel, area.kernels)
            has_cluster_grid |= kernel->bounds.grid_counts_clusters == 1;
        for (size_t i = 0; i < area.artifacts.count; i++) {
            const struct ck_part *code = &area.blob->payloads[i].parts[CK_PART_CODE];
            has_edits_of_a_partner |= code->from_partner && code->edits_size > 0;
        }
    }
    assert_true(has_edits_of_a_partner);
    assert_true(has_fatbin);
    assert_true(has_cluster_grid);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_follower_is_small_and_has_the_identity_that_it_has_alone),
        TEST(damage_is_an_error_in_its_own_area_and_in_those_that_lean_on_it),
        TEST(a_loop_or_a_longer_chain_of_partners_is_refused),
        TEST(a_partner_must_be_the_one_that_was_packed_against),
        TEST(an_area_is_padded_to_pay_for_its_partner_and_refused_if_it_is_not),
        TEST(a_compiled_in_cubin_is_handed_out_only_once_its_hash_has_passed),
        TEST(the_driver_sees_neither_a_swap_in_a_file_nor_an_accident),
        TEST(a_large_follower_is_whole_even_once_its_spare_room_is_given_back),
        TEST(the_stored_sample_holds_all_that_format_3_added),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
