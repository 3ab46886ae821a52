/* Machine code as edits. */
#include "properties.h"

#include "codec/edits.h"
#include "pack/edit_search.h"
#include "support/fixture.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define SLICE(text) ((struct ck_slice){(const uint8_t *)(text), sizeof(text) - 1})

static struct ck_arena arena;

static int free_arena(void **state)
{
    (void)state;
    ck_arena_free(&arena);
    return 0;
}

/* Runs of earlier instructions with a few bytes changed, and now and then one of noise. */
static struct ck_slice make_code(uint64_t *seed, struct ck_slice like, size_t count)
{
    const size_t size = count * CK_INSTRUCTION_SIZE;
    uint8_t *all = ck_alloc(&arena, like.size + size + 1, 1);
    if (like.size > 0)
        memcpy(all, like.bytes, like.size);
    size_t distance = like.size;
    for (size_t at = like.size; at < like.size + size; at += CK_INSTRUCTION_SIZE) {
        if (next_random(seed) % 12 == 0)
            distance = next_random(seed) % (at / CK_INSTRUCTION_SIZE + 1) * CK_INSTRUCTION_SIZE;
        for (size_t i = at; i < at + CK_INSTRUCTION_SIZE; i++)
            all[i] = distance && next_random(seed) % 30 ? all[i - distance] : (uint8_t)next_random(seed);
    }
    return (struct ck_slice){all + like.size, size};
}

static void any_code_round_trips_with_any_prefix(void **state)
{
    (void)state;
    const size_t counts[] = {0, 1, 40, 1024, 2500};
    uint64_t seed = 1;
    for (size_t round = 0; round < CK_COUNT(counts) * CK_COUNT(counts); round++) {
        const struct ck_slice prefix =
            make_code(&seed, (struct ck_slice){0}, counts[round % CK_COUNT(counts)]);
        const struct ck_slice code = make_code(&seed, prefix, counts[round / CK_COUNT(counts)]);
        assert_true(edits_round_trip(code, prefix, (enum ck_edit_effort)(round % 3)));
    }
}

static void other_registers_cost_almost_nothing(void **state)
{
    (void)state;
    uint64_t seed = 2;
    const struct ck_slice prefix = make_code(&seed, (struct ck_slice){0}, 4000);
    uint8_t *original = (uint8_t *)prefix.bytes;
    uint8_t *renamed = (uint8_t *)ck_copy(&arena, prefix.bytes, prefix.size);
    for (size_t at = 0; at < prefix.size; at += CK_INSTRUCTION_SIZE) {
        original[at + 2] = (uint8_t)(1 + next_random(&seed) % 16 * 2);
        renamed[at + 2] = (uint8_t)(original[at + 2] + 64);
        const size_t sources[] = {3, 4, 8};
        for (size_t i = 0; i < CK_COUNT(sources); i++)
            original[at + sources[i]] = renamed[at + sources[i]] = 255;
    }
    const struct ck_slice code = {renamed, prefix.size};
    assert_in_range(ck_edits_search(&arena, code, prefix, CK_EDITS_GOOD).size, 1, 200);
}

/* Written by hand from the format's description, so that the writer and the reader cannot change together
 * unnoticed. */
static void edits_keep_their_meaning(void **state)
{
    (void)state;
    const struct ck_slice prefix = SLICE("\x10\x72\x04\x08\x09\0\0\0\xff\0\0\0\0\xa1\xa2\xa3"
                                         "\x20\x78\x05\x04\x04\x01\0\0\x07\0\0\0\0\xb1\xb2\xb3");
    const struct ck_slice edits = SLICE("\x05\0\x01\0\0\x01" /* runs */
                                        "\x04\0\x10\x02\xff" /* sources: the same, rank 1, one more, new */
                                        "\x04\x08\x70\x80\0" /* changes */
                                        "\x01\x08"           /* R4 to R7 become R12 to R15 */
                                        "\x01\xc1\x01\xc2\x01\xc3"
                                        "\x03\x01\x02\0" /* the constant's step */
                                        "\x01\x41\x01\x03"
                                        "\x01\x06\x01\0");
    const struct ck_slice code = SLICE("\x10\x72\x0c\x08\x09\0\0\0\xff\0\0\0\0\xa1\xa2\xa3"
                                       "\x20\x78\x0d\x0c\x04\x01\0\0\x0f\0\0\0\0\xb1\xb2\xb3"
                                       "\x20\x78\x0d\x0c\x04\x02\x02\0\x0f\0\0\0\0\xc1\xc2\xc3"
                                       "\x23\x78\x0d\x0c\x04\x02\x02\0\x0f\0\0\0\0\xb1\xb2\xb3"
                                       "\x10\x72\x04\x08\x09\0\0\0\xff\0\0\0\0\xa1\xa2\xa3"
                                       "\x20\x78\x05\x04\x04\x01\0\0\x07\0\0\0\0\xb1\xb2\xb3");
    uint8_t restored[6 * CK_INSTRUCTION_SIZE];
    assert_true(ck_edits_apply(edits, prefix, restored, sizeof restored));
    assert_memory_equal(restored, code.bytes, code.size);
    assert_false(edits_apply(edits, prefix, sizeof restored - CK_INSTRUCTION_SIZE));
    assert_false(edits_apply(edits, prefix, sizeof restored + CK_INSTRUCTION_SIZE));
    assert_false(edits_apply(edits, prefix, sizeof restored + 1));
    for (size_t size = 0; size < edits.size; size++)
        assert_false(edits_apply((struct ck_slice){edits.bytes, size}, prefix, sizeof restored));
}

static void mangled_edits_are_safe(void **state)
{
    (void)state;
    enum {
        ROUNDS = 1000
    };
    uint64_t seed = 3;
    const struct ck_slice prefix = make_code(&seed, (struct ck_slice){0}, 100);
    const struct ck_slice code = make_code(&seed, prefix, 100);
    const struct ck_slice edits = ck_edits_search(&arena, code, prefix, CK_EDITS_GOOD);
    size_t accepted = 0;
    for (size_t round = 0; round < ROUNDS; round++) {
        uint8_t *mangled = (uint8_t *)ck_copy(&arena, edits.bytes, edits.size);
        for (size_t changes = 1 + round % 4; changes > 0; changes--)
            mangled[next_random(&seed) % edits.size] = (uint8_t)next_random(&seed);
        accepted += edits_apply((struct ck_slice){mangled, edits.size}, prefix, (uint32_t)code.size);
    }
    assert_in_range(accepted, 1, ROUNDS - 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_code_round_trips_with_any_prefix),
        cmocka_unit_test(other_registers_cost_almost_nothing),
        cmocka_unit_test(edits_keep_their_meaning),
        cmocka_unit_test(mangled_edits_are_safe),
    };
    return cmocka_run_group_tests(tests, NULL, free_arena);
}
