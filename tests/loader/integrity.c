/* Packing, damage and forgery. */
#include "loader/harness.h"

#include "inspect/contents.h"
#include "pack/blobs.h"
#include "table/format1.h"

#include <zstd.h>

static struct ck_bytes random_image(uint64_t *seed, struct ck_bytes like)
{
    const size_t size = next_random(seed) % 3 ? next_random(seed) % 5000 : next_random(seed) % 3;
    char *bytes = ck_alloc(&arena, size + 1, 1);
    for (size_t i = 0; i < size; i++)
        bytes[i] =
            (char)(i < like.size && next_random(seed) % 50 ? (uint8_t)like.data[i] : next_random(seed));
    return (struct ck_bytes){bytes, size};
}

static struct ck_area pack_and_read(struct ck_area *area, const struct ck_bytes *images,
                                    enum ck_compression compression)
{
    for (size_t i = 0; i < area->artifacts.count; i++)
        assert_true(ck_artifact_describe(&area->artifacts.items[i], images[i]));
    const struct ck_packed packed = ck_pack(&arena, area, images, compression);
    struct ck_table table;
    assert_true(ck_seal(&arena, "table", &packed, 1, &table));
    const struct ck_area *read = table.areas.items;
    assert_true(ck_blob_check_packing(read));
    assert_true(ck_digest_equal(ck_area_digest(&arena, read), read->digest));
    assert_int_equal(read->tiers.count, area->tiers.count);
    for (size_t i = 0; i < area->artifacts.count; i++) {
        struct ck_bytes back = {0};
        if (!area->artifacts.items[i].shipped)
            continue;
        assert_true(ck_unpack_in(&arena, read, &read->artifacts.items[i], &back));
        assert_true(back.size == images[i].size && (uintptr_t)back.data % 8 == 0);
        assert_memory_equal(back.data, images[i].data, back.size + 1); /* with the terminator */
    }
    return *read;
}

CASE(pack_then_unpack_gives_the_same_bytes_aligned_and_terminated)
{
    uint64_t seed = 2;
    for (int round = 0; round < 60; round++) {
        struct ck_area area = {.name = "area"};
        CK_LIST(struct ck_bytes) images = {0};
        struct ck_bytes image = {0};
        for (uint16_t tier = 75; tier < 125; tier = (uint16_t)(tier + 1 + next_random(&seed) % 20)) {
            for (uint32_t sm = 0; sm < 125; sm = (sm ? sm : tier - 1U) + 1 + next_random(&seed) % 12) {
                const cukiln_kind kind = sm ? CUKILN_KIND_CUBIN : CUKILN_KIND_PTX;
                ck_area_add_artifact(
                    &arena, &area,
                    (struct ck_artifact){{tier, 0}, kind, sm, .shipped = sm || next_random(&seed) % 3});
                CK_PUSH(&arena, images) = image = random_image(&seed, image);
            }
        }
        const struct ck_area fast = pack_and_read(&area, images.items, CK_COMPRESS_FAST);
        const struct ck_area other =
            pack_and_read(&area, images.items, round % 6 ? CK_COMPRESS_NONE : CK_COMPRESS_BEST);
        assert_true(ck_digest_equal(fast.digest, other.digest));
    }
}

CASE(an_artifact_that_packs_too_well_is_still_read)
{
    const struct ck_bytes zeros = {ck_alloc(&arena, (20 << 20) + 1, 1), 20 << 20};
    cukiln_tier tiers[] = {{80, 0}, {90, 0}};
    struct ck_artifact artifacts[] = {{{80, 0}, CUKILN_KIND_PTX, .shipped = true},
                                      {{90, 0}, CUKILN_KIND_PTX, .shipped = true}};
    struct ck_area area = {.name = "area", .tiers = {tiers, 2, 2}, .artifacts = {artifacts, 2, 2}};
    assert_in_range(
        pack_and_read(&area, (struct ck_bytes[]){zeros, zeros}, CK_COMPRESS_FAST).blob->source.size, 1,
        200000);
}

/* What `cukiln audit` checks, short of a manifest. */
static bool passes_audit(struct ck_packed packed)
{
    struct ck_arena scratch = {0};
    struct findings findings = {.arena = &scratch};
    const area_list blobs = scan_blobs((cukiln_blob){packed.data, packed.size}, &findings);
    bool passes = blobs.count == 1 && ck_blob_check_packing(blobs.items);
    for (size_t i = 0; passes && i < blobs.items->artifacts.count; i++) {
        const struct ck_artifact *artifact = &blobs.items->artifacts.items[i];
        passes = !artifact->shipped || ck_unpack_in(&scratch, blobs.items, artifact, &(struct ck_bytes){0});
    }
    ck_arena_free(&scratch);
    return passes;
}

CASE(any_changed_byte_fails_the_audit_and_never_reaches_the_driver)
{
    for (enum ck_compression compression = CK_COMPRESS_FAST; compression <= CK_COMPRESS_NONE; compression++) {
        fixture = make_fixture(&arena, "demo",
                               (struct sketch[]){{.name = "gemm",
                                                  "-75 80 80:80 80:86",
                                                  .text = ".entry saxpy() { /* body */ }",
                                                  .compression = compression},
                                                 {0}});
        const struct ck_packed packed = fixture.packed[0];
        const cukiln_kernel kernel = kernel_of(&fixture, 0, "saxpy");
        const struct ck_digest genuine = fixture.areas[0].artifacts.items[3].sha256;
        assert_true(passes_audit(packed));
        for (size_t i = 0; i < packed.size * 8; i++) {
            packed.data[i / 8] = (char)(packed.data[i / 8] ^ 1 << i % 8);
            assert_false(passes_audit(packed));
            if (open_on("86", DEFAULTS) == CUKILN_OK &&
                cukiln_function(runtime, kernel, &(struct CUfunc_st *){NULL}) == CUKILN_OK)
                assert_true(ck_digest_equal(ck_sha256(fake_last_text(), strlen(fake_last_text())), genuine));
            else
                assert_int_equal(fake_counts().loads, 0);
            packed.data[i / 8] = (char)(packed.data[i / 8] ^ 1 << i % 8);
        }
        make_table(USUAL);
    }
}

static size_t number_at(size_t offset)
{
    return ck_get32((const uint8_t *)fixture.packed[0].data + offset);
}

static size_t directory_offset(void)
{
    return CK_HEADER_SIZE + number_at(CK_HEADER_INDEX_SIZE);
}

/* Changes a number in a copy of the first area, and makes every hash right again. */
static struct ck_packed forge(size_t offset, uint64_t value, size_t size)
{
    const struct ck_packed copy = {ck_copy(&arena, fixture.packed[0].data, fixture.packed[0].size),
                                   fixture.packed[0].size};
    const size_t directory = directory_offset();
    ck_put(copy.data + offset, value, size);
    memcpy(copy.data + CK_HEADER_AREA_DIGEST,
           ck_sha256(copy.data + CK_HEADER_SIZE, directory - CK_HEADER_SIZE).bytes, 32);
    memcpy(copy.data + CK_HEADER_PACKING_CHECKSUM,
           ck_sha256(copy.data + directory, copy.size - directory).bytes, 32);
    memcpy(copy.data + CK_HEADER_CHECKSUM, ck_sha256(copy.data, CK_HEADER_CHECKSUM).bytes, 8);
    return copy;
}

CASE(a_forged_blob_is_refused_with_its_reason)
{
    const struct ck_area *area = &fixture.areas[0];
    const size_t artifacts = CK_HEADER_SIZE + CK_INDEX_RECORDS;
    const size_t kernels = artifacts + area->artifacts.count * CK_ARTIFACT_SIZE;
    const size_t directory = directory_offset();
    const size_t strings = directory - number_at(CK_HEADER_SIZE + CK_INDEX_STRINGS_SIZE);
    const struct {
        size_t offset;
        uint64_t value;
        size_t size;
        const char *reason;
    } cases[] = {
        {CK_HEADER_FORMAT, 2, 4, "use a later cukiln"},
        {CK_HEADER_TABLE_NAME, '/', 1, "table's name"},
        {CK_HEADER_POSITION, 2, 4, "out of range"},
        {CK_HEADER_LENGTH, UINT64_MAX, 8, "cut short"},
        {CK_HEADER_INDEX_SIZE, UINT32_MAX, 4, "its digest"},
        {CK_HEADER_SIZE + CK_INDEX_KERNEL_COUNT, UINT32_MAX, 4, "past the limit"},
        {CK_HEADER_SIZE + CK_INDEX_PARAMETER_COUNT, UINT32_MAX, 4, "add up"},
        {artifacts + CK_ARTIFACT_BYTES, 1 << 29, 4, "larger than the limit"},
        {artifacts + CK_ARTIFACT_SUFFIX, 'z', 1, "out of order"},
        {artifacts + CK_ARTIFACT_SIZE + CK_ARTIFACT_SM, 70, 4, "does not belong"},
        {kernels + CK_KERNEL_STRINGS, 0, 4, "overlap"},
        {kernels + (area->kernels.count - 1) * CK_KERNEL_SIZE + CK_KERNEL_PARAMETER_COUNT, 999, 4,
         "do not fill"},
        {strings, 0x2f2e2e, 3, "area's name"}, /* ../ */
        {strings + 6, 0x1b, 1, "not printable"},
        {strings + 5, '~', 1, "out of order"},
        {directory - 1, 'x', 1, "not terminated"},
        {directory - 2, 'x', 1, "no name"},
        {directory + CK_PAYLOAD_PACKING, CK_PACKING_ABSENT, 2, "disagrees"},
        {directory + CK_PAYLOAD_PACKING, CK_PACKING_ZSTD_PREFIX, 2, "earlier artifact"},
        {directory + CK_PAYLOAD_OFFSET, UINT64_MAX, 8, "out of place"},
    };
    for (size_t i = 0; i < CK_COUNT(cases); i++) {
        const struct ck_packed forged = forge(cases[i].offset, cases[i].value, cases[i].size);
        assert_fails(ck_area_read_in(&arena, forged.data, forged.size, &(struct ck_area){0}),
                     i ? CUKILN_ERROR_DAMAGED : CUKILN_ERROR_FORMAT, cases[i].reason);
    }
    cukiln_table later = fixture.table;
    later.format = 2;
    assert_fails(cukiln_open(&later, NULL, &runtime), CUKILN_ERROR_FORMAT, "later");
    assert_fails(cukiln_open(&(cukiln_table){.format = 1, .name = "empty"}, NULL, &runtime),
                 CUKILN_ERROR_DAMAGED, "0 areas");
}

CASE(prefixes_nest_no_deeper_than_the_limit)
{
    make_table("75 80 86 89 90 100");
    const size_t directory = directory_offset();
    for (size_t i = 1; i < 6; i++)
        fixture.packed[0] = forge(directory + i * CK_PAYLOAD_SIZE + CK_PAYLOAD_PACKING, CK_PACKING_ZSTD, 4);
    for (uint64_t i = 1; i < 6; i++) {
        fixture.packed[0] = forge(directory + i * CK_PAYLOAD_SIZE + CK_PAYLOAD_PACKING,
                                  CK_PACKING_ZSTD_PREFIX | (i - 1) << 16, 4);
        const cukiln_status status =
            ck_area_read_in(&arena, fixture.packed[0].data, fixture.packed[0].size, &(struct ck_area){0});
        assert_int_equal(status, i > CK_MAX_PREFIX_DEPTH ? CUKILN_ERROR_DAMAGED : CUKILN_OK);
    }
    assert_holds(cukiln_error_message(), "nested");
}

CASE(nothing_can_hide_beside_a_frame)
{
    make_table("80");
    const struct ck_payload payload = fixture.areas[0].blob->payloads[0];
    const size_t directory = directory_offset();
    char *longer = ck_alloc(&arena, fixture.packed[0].size + 16, 1);
    fixture.packed[0] = (struct ck_packed){memcpy(longer, fixture.packed[0].data, fixture.packed[0].size),
                                           fixture.packed[0].size + 16};
    fixture.packed[0] = forge(CK_HEADER_LENGTH, fixture.packed[0].size, 8);
    assert_true(passes_audit(fixture.packed[0]));

    fixture.packed[0] =
        forge(payload.offset + payload.size, ZSTD_MAGIC_SKIPPABLE_START | UINT64_C(4) << 32, 8);
    assert_false(passes_audit(fixture.packed[0]));
    assert_holds(cukiln_error_message(), "hidden");
    assert_false(passes_audit(forge(directory + CK_PAYLOAD_BYTES, payload.size + 12, 4)));
    assert_holds(cukiln_error_message(), "does not unpack");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(pack_then_unpack_gives_the_same_bytes_aligned_and_terminated),
        TEST(an_artifact_that_packs_too_well_is_still_read),
        TEST(any_changed_byte_fails_the_audit_and_never_reaches_the_driver),
        TEST(a_forged_blob_is_refused_with_its_reason),
        TEST(prefixes_nest_no_deeper_than_the_limit),
        TEST(nothing_can_hide_beside_a_frame),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
