/* Packing, and damage to what is packed. Run it in tests/codec/samples. */
#include "loader/harness.h"

#include <cukiln/lzma.h>

#include "pack/blobs.h"
#include "support/file.h"
#include "support/forge.h"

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
    const struct ck_packed packed = pack_area(&arena, area, images, compression);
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
    for (int round = 0; round < 30; round++) {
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
        const struct ck_area other = pack_and_read(&area, images.items, (enum ck_compression)(round % 4));
        assert_true(ck_digest_equal(fast.digest, other.digest));
    }
}

/* Each artifact is the prefix of the next, so this takes every order of large and small, and of transforms.
 */
CASE(real_artifacts_unpack_whatever_their_prefixes_are)
{
    const char *const names[] = {"sample.ptx", "sample.sm_80.cubin", "sample.sm_120.cubin"};
    struct ck_bytes samples[CK_COUNT(names)];
    for (size_t i = 0; i < CK_COUNT(names); i++)
        assert_true(ck_read_file(&arena, names[i], SIZE_MAX, &samples[i]));
    uint64_t seed = 5;
    for (int round = 0; round < 24; round++) {
        struct ck_area area = {.name = "area"};
        struct ck_bytes images[5];
        for (uint32_t i = 0; i < CK_COUNT(images); i++) {
            ck_area_add_artifact(&arena, &area,
                                 (struct ck_artifact){{80, 0}, CUKILN_KIND_CUBIN, 80 + i, .shipped = true});
            const struct ck_bytes sample = samples[next_random(&seed) % CK_COUNT(samples)];
            char *bytes = ck_copy(&arena, sample.data, sample.size);
            for (uint32_t changes = next_random(&seed) % 2 * 20; changes > 0; changes--)
                bytes[next_random(&seed) % sample.size] ^= 1;
            images[i] = (struct ck_bytes){bytes, sample.size};
        }
        pack_and_read(&area, images, round % 2 ? CK_COMPRESS_FAST : CK_COMPRESS_SMALLEST);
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

CASE(any_changed_byte_fails_the_audit_and_never_reaches_the_driver)
{
    const enum ck_compression compressions[] = {CK_COMPRESS_FAST, CK_COMPRESS_NONE, CK_COMPRESS_SMALLEST};
    for (size_t mode = 0; mode < CK_COUNT(compressions); mode++) {
        fixture = make_fixture(&arena, "demo",
                               (struct sketch[]){{.name = "gemm",
                                                  "-75 80 80:80 80:86",
                                                  .text = ".entry saxpy() { /* body */ }",
                                                  .compression = compressions[mode]},
                                                 {0}});
        const struct ck_packed packed = fixture.packed[0];
        const cukiln_kernel kernel = kernel_of(&fixture, 0, "saxpy");
        const struct ck_digest genuine = fixture.areas[0].artifacts.items[3].sha256;
        assert_true(passes_audit(packed));
        for (size_t i = 0; i < packed.size * 8; i++) {
            packed.data[i / 8] = (char)(packed.data[i / 8] ^ 1 << i % 8);
            assert_false(passes_audit(packed));
            if (open_on("86", (cukiln_options){.lzma = cukiln_lzma_unpack}) == CUKILN_OK &&
                cukiln_function(runtime, kernel, &(struct CUfunc_st *){NULL}) == CUKILN_OK)
                assert_true(ck_digest_equal(ck_sha256(fake_last_text(), strlen(fake_last_text())), genuine));
            else
                assert_int_equal(fake_counts().loads, 0);
            packed.data[i / 8] = (char)(packed.data[i / 8] ^ 1 << i % 8);
        }
        make_table(USUAL);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(pack_then_unpack_gives_the_same_bytes_aligned_and_terminated),
        TEST(real_artifacts_unpack_whatever_their_prefixes_are),
        TEST(an_artifact_that_packs_too_well_is_still_read),
        TEST(any_changed_byte_fails_the_audit_and_never_reaches_the_driver),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
