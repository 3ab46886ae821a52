/* The choice of which areas are packed against which. */
#include "pack/partners.h"
#include "support/fixture.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static struct ck_arena arena;

static int free_arena(void **state)
{
    (void)state;
    ck_arena_free(&arena);
    return 0;
}

static void add_lines(struct ck_text *text, uint64_t seed, size_t count)
{
    for (size_t line = 0; line < count; line++) {
        char word[] = "......\n";
        for (size_t i = 0; word[i] == '.'; i++)
            word[i] = (char)('a' + next_random(&seed) % 26);
        ck_append(text, word, sizeof word - 1);
    }
}

/* Of PTX that has a few lines in common with all, most with its family, and some of its own. */
static struct ck_sketch sketch_of(uint64_t family, uint64_t member, uint16_t tier)
{
    struct ck_text text = ck_text(&arena);
    add_lines(&text, 0, 10);
    add_lines(&text, 1 + family, 200);
    add_lines(&text, (1 + member) << 32, 100);
    struct ck_artifact ptx = {{tier, 0}, CUKILN_KIND_PTX, .shipped = true};
    assert_true(ck_artifact_describe(&ptx, ck_text_bytes(&text)));
    struct ck_sketch sketch = {0};
    ck_sketch_add(&sketch, &ptx, ck_text_bytes(&text));
    return sketch;
}

static void each_family_has_one_partner_in_any_order(void **state)
{
    (void)state;
    enum {
        COUNT = 1000,
        FAMILIES = 125
    };
    struct ck_sketch *sketches = ck_alloc(&arena, COUNT, sizeof *sketches);
    struct ck_sketch *reversed = ck_alloc(&arena, COUNT, sizeof *reversed);
    for (size_t i = 0; i < COUNT; i++)
        sketches[i] = reversed[COUNT - 1 - i] = sketch_of(i % FAMILIES, i, 80);
    const int32_t *partners = ck_choose_partners(&arena, sketches, COUNT);
    const int32_t *of_reversed = ck_choose_partners(&arena, reversed, COUNT);
    size_t alone = 0;
    for (size_t i = 0; i < COUNT; i++) {
        const bool has_partner = partners[i] != CK_NO_PARTNER;
        assert_int_equal(of_reversed[COUNT - 1 - i], has_partner ? COUNT - 1 - partners[i] : CK_NO_PARTNER);
        alone += !has_partner;
        if (!has_partner)
            continue;
        assert_int_equal(partners[i] % FAMILIES, i % FAMILIES);
        assert_int_equal(partners[partners[i]], CK_NO_PARTNER);
    }
    assert_int_equal(alone, FAMILIES);
}

static size_t count_followers(const struct ck_sketch *sketches, size_t count)
{
    const int32_t *partners = ck_choose_partners(&arena, sketches, count);
    size_t followers = 0;
    for (size_t i = 0; i < count; i++)
        followers += partners[i] != CK_NO_PARTNER;
    return followers;
}

/* No area is compared with all the others, yet few are left without a partner. */
static void a_very_large_family_needs_few_partners(void **state)
{
    (void)state;
    enum {
        COUNT = 300
    };
    struct ck_sketch *sketches = ck_alloc(&arena, COUNT, sizeof *sketches);
    for (size_t i = 0; i < COUNT; i++)
        sketches[i] = sketch_of(0, i, 80);
    assert_in_range(count_followers(sketches, COUNT), COUNT * 9 / 10, COUNT - 1);
}

static void only_what_a_load_could_use_is_a_partner(void **state)
{
    (void)state;
    struct ck_sketch pair[] = {sketch_of(0, 0, 80), sketch_of(0, 1, 80)};
    assert_int_equal(count_followers(pair, 2), 1);
    for (size_t large = 0; large < 2; large++) {
        pair[large].bytes += 1 << 20;
        assert_int_equal(ck_choose_partners(&arena, pair, 2)[1 - large], CK_NO_PARTNER);
        pair[large].bytes -= 1 << 20;
    }
    pair[1] = sketch_of(0, 1, 90);
    assert_int_equal(count_followers(pair, 2), 0);
    pair[1] = sketch_of(1, 1, 80);
    assert_int_equal(count_followers(pair, 2), 0);
    assert_int_equal(count_followers((struct ck_sketch[2]){0}, 2), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_family_has_one_partner_in_any_order),
        cmocka_unit_test(a_very_large_family_needs_few_partners),
        cmocka_unit_test(only_what_a_load_could_use_is_a_partner),
    };
    return cmocka_run_group_tests(tests, NULL, free_arena);
}
