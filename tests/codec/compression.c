/* The codecs, and the choice of their prefixes. */
#include <cukiln/lzma.h>

#include "pack/lzma_pack.h"
#include "pack/part.h"
#include "pack/prefixes.h"
#include "support/fixture.h"

#include <setjmp.h>
#include <stdarg.h>
#include <zstd.h>

#include <cmocka.h>

enum {
    PART_SIZE = 10000,
    MOST_ARTIFACTS = 40
};

static const struct ck_slice NO_PREFIX = {NULL, 0};
static struct ck_arena arena;

static cukiln_status lzma_unpack(struct ck_slice packed, struct ck_slice prefix, uint8_t *bytes, size_t size)
{
    return cukiln_lzma_unpack((cukiln_blob){packed.bytes, packed.size},
                              (cukiln_blob){prefix.bytes, prefix.size}, bytes, size);
}

static uint32_t random_below(uint64_t *seed, uint32_t limit)
{
    return next_random(seed) % limit;
}

static struct ck_slice noise(uint64_t seed, uint8_t bytes[PART_SIZE])
{
    for (size_t i = 0; i < PART_SIZE; i++)
        bytes[i] = (uint8_t)random_below(&seed, 256);
    return (struct ck_slice){bytes, PART_SIZE};
}

static void a_part_takes_the_better_prefix_and_only_one_that_pays(void **state)
{
    (void)state;
    uint8_t bytes[PART_SIZE];
    uint8_t unpacked[PART_SIZE];
    uint8_t prefix[PART_SIZE + 1]; /* the spare byte keeps it apart from the others */
    noise(1, prefix);
    const size_t shares[] = {0, PART_SIZE / 20, PART_SIZE / 5, PART_SIZE / 2};
    for (size_t i = 0; i < 16; i++) {
        const size_t own = shares[i / 4];
        const size_t partner = shares[i % 4];
        const struct ck_part_input input = {CK_PART_MAIN, noise(1, bytes), {prefix, own}, {prefix, partner}};
        struct ck_part part;
        const struct ck_slice frame = ck_pack_part(&arena, &input, CK_COMPRESS_BEST, &part);
        assert_int_equal(part.uses_prefix, own > shares[1] || partner > shares[1]);
        assert_int_equal(part.from_partner, part.uses_prefix && partner > own);

        ZSTD_DCtx *zstd = ZSTD_createDCtx();
        ZSTD_DCtx_refPrefix(zstd, prefix, part.from_partner ? partner : part.uses_prefix ? own : 0);
        assert_int_equal(ZSTD_decompressDCtx(zstd, unpacked, PART_SIZE, frame.bytes, frame.size), PART_SIZE);
        assert_memory_equal(unpacked, bytes, PART_SIZE);
        ZSTD_freeDCtx(zstd);
        ck_arena_free(&arena);
    }
}

static void a_large_partner_must_save_more(void **state)
{
    (void)state;
    static uint8_t prefix[PART_SIZE * 200];
    uint8_t bytes[PART_SIZE];
    noise(1, prefix + sizeof prefix - PART_SIZE);
    noise(1, bytes);
    bytes[0] ^= 1;
    for (size_t size = PART_SIZE; size <= sizeof prefix; size *= 200) {
        const struct ck_part_input input = {
            CK_PART_MAIN, {bytes, PART_SIZE}, NO_PREFIX, {prefix + sizeof prefix - size, size}};
        struct ck_part part;
        ck_pack_part(&arena, &input, CK_COMPRESS_BEST, &part);
        assert_int_equal(part.from_partner, size == PART_SIZE);
        ck_arena_free(&arena);
    }
}

static void lzma_round_trips_with_any_prefix(void **state)
{
    (void)state;
    uint8_t bytes[PART_SIZE];
    uint8_t unpacked[PART_SIZE];
    const struct ck_slice part = noise(2, bytes);
    const enum ck_lzma_model models[] = {CK_LZMA_BYTES, CK_LZMA_INSTRUCTIONS};
    for (size_t i = 0; i < 2; i++) {
        for (size_t shared = 0; shared <= PART_SIZE; shared += PART_SIZE / 7) {
            const struct ck_slice prefix = {bytes, shared};
            const struct ck_slice packed = ck_lzma_pack(&arena, part, prefix, models[i]);
            assert_in_range(packed.size, PART_SIZE - shared, PART_SIZE - shared + 400);
            assert_int_equal(lzma_unpack(packed, prefix, unpacked, PART_SIZE), CUKILN_OK);
            assert_memory_equal(unpacked, bytes, PART_SIZE);
            ck_arena_free(&arena);
        }
    }
}

static void lzma_refuses_what_is_not_exactly_one_stream(void **state)
{
    (void)state;
    uint8_t bytes[PART_SIZE];
    uint8_t unpacked[PART_SIZE + 1];
    const struct ck_slice part = noise(3, bytes);
    const struct ck_slice whole = ck_lzma_pack(&arena, part, part, CK_LZMA_BYTES);
    assert_int_equal(lzma_unpack(whole, NO_PREFIX, unpacked, PART_SIZE), CUKILN_ERROR_DAMAGED);
    assert_int_equal(lzma_unpack(whole, part, unpacked, PART_SIZE - 1), CUKILN_ERROR_DAMAGED);
    assert_int_equal(lzma_unpack(whole, part, unpacked, PART_SIZE + 1), CUKILN_ERROR_DAMAGED);
    for (size_t size = 0; size < whole.size; size++)
        assert_int_equal(lzma_unpack((struct ck_slice){whole.bytes, size}, part, unpacked, PART_SIZE),
                         CUKILN_ERROR_DAMAGED);
    const struct ck_slice packed = {(const uint8_t *)ck_copy(&arena, whole.bytes, whole.size),
                                    whole.size + 1};
    assert_int_equal(lzma_unpack(packed, part, unpacked, PART_SIZE), CUKILN_ERROR_DAMAGED);
    ck_arena_free(&arena);
}

/* An SM of 0 stands for PTX. */
static struct ck_prefix_choice artifact_for(uint32_t sm)
{
    return (struct ck_prefix_choice){.is_cubin = sm > 0, .is_tegra = sm == 87, .sm = sm};
}

static void prefixes_follow_the_families_of_gpus(void **state)
{
    (void)state;
    const uint32_t sms[] = {0, 80, 86, 87, 89, 0, 90, 100, 103, 120, 121};
    const int32_t expected[] = {1, CK_NO_PREFIX, 1, 2, 2, 0, 1, 6, 7, 7, 9};
    struct ck_prefix_choice artifacts[11];
    for (size_t i = 0; i < 11; i++)
        artifacts[i] = artifact_for(sms[i]);
    ck_choose_prefixes(artifacts, 11);
    for (size_t i = 0; i < 11; i++)
        assert_int_equal(artifacts[i].prefix, expected[i]);
}

static void every_chain_is_short_and_ends_at_one_root(void **state)
{
    (void)state;
    uint64_t seed = 4;
    for (int round = 0; round < 2000; round++) {
        struct ck_prefix_choice artifacts[MOST_ARTIFACTS];
        const int32_t count = 1 + (int32_t)random_below(&seed, MOST_ARTIFACTS);
        for (int32_t i = 0; i < count; i++)
            artifacts[i] = artifact_for(random_below(&seed, 3) ? 75 + random_below(&seed, 50) : 0);
        ck_choose_prefixes(artifacts, count);

        int roots = 0;
        for (int32_t i = 0; i < count; i++) {
            roots += artifacts[i].prefix == CK_NO_PREFIX;
            int depth = 0;
            for (int32_t link = artifacts[i].prefix; link != CK_NO_PREFIX; link = artifacts[link].prefix)
                assert_in_range(++depth, 1, CK_DEEPEST_PREFIX);
        }
        assert_int_equal(roots, 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_part_takes_the_better_prefix_and_only_one_that_pays),
        cmocka_unit_test(a_large_partner_must_save_more),
        cmocka_unit_test(lzma_round_trips_with_any_prefix),
        cmocka_unit_test(lzma_refuses_what_is_not_exactly_one_stream),
        cmocka_unit_test(prefixes_follow_the_families_of_gpus),
        cmocka_unit_test(every_chain_is_short_and_ends_at_one_root),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
