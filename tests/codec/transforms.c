/* The transforms, on real and on mangled input. Run it in the folder samples/. */
#include "properties.h"

#include "codec/ptx_restore.h"
#include "pack/cubin_transform.h"
#include "pack/ptx_transform.h"
#include "support/fixture.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

#define SLICE(text) ((struct ck_slice){(const uint8_t *)(text), sizeof(text) - 1})

enum {
    ROUNDS = 600,
    LARGEST_SAMPLE = 1 << 16
};

struct sample {
    uint8_t bytes[LARGEST_SAMPLE];
    size_t size;
};

static const char *const CUBINS[] = {"sample.sm_80.cubin", "sample.sm_120.cubin"};

static struct ck_slice read_sample(const char *path, struct sample *sample)
{
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    sample->size = fread(sample->bytes, 1, sizeof sample->bytes, file);
    fclose(file);
    assert_in_range(sample->size, 1, sizeof sample->bytes - 1);
    return (struct ck_slice){sample->bytes, sample->size};
}

static size_t random_below(uint64_t *seed, size_t limit)
{
    return next_random(seed) % limit;
}

/* Changes a few bytes, copies a few runs to other places, and now and then cuts the end off. */
static struct ck_slice mangle(uint64_t *seed, struct ck_slice input, struct sample *out)
{
    const size_t run = 8;
    memcpy(out->bytes, input.bytes, input.size);
    for (size_t changes = 1 + random_below(seed, 12); changes > 0; changes--) {
        uint8_t *target = out->bytes + random_below(seed, input.size - run);
        if (random_below(seed, 2))
            *target = (uint8_t)random_below(seed, 256);
        else
            memcpy(target, input.bytes + random_below(seed, input.size - run), run);
    }
    out->size = random_below(seed, 16) ? input.size : random_below(seed, input.size);
    return (struct ck_slice){out->bytes, out->size};
}

static void real_artifacts_round_trip_and_only_as_their_kind(void **state)
{
    (void)state;
    struct sample sample;
    assert_true(ptx_round_trips(read_sample("sample.ptx", &sample)));
    assert_false(cubin_round_trips(read_sample("sample.ptx", &sample)));
    for (size_t i = 0; i < 2; i++) {
        assert_true(cubin_round_trips(read_sample(CUBINS[i], &sample)));
        assert_false(ptx_round_trips(read_sample(CUBINS[i], &sample)));
    }
}

static void unusual_text_round_trips(void **state)
{
    (void)state;
    assert_true(
        ptx_round_trips(SLICE("%r0 %r00 %r01 %r4294967296 %r999999999 %r %rd1x %r1%r1 $L__BB $L__BB1 %")));
    assert_true(ptx_round_trips(SLICE(".file 1 \"caf\xc3\xa9\x01\x05.cu\"\r\n.entry")));
    assert_true(ptx_round_trips(SLICE(".func $L__BB0_1 $L__BB0_1 .entry long_name long_name_2 long")));
    assert_true(ptx_round_trips(SLICE("{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 255, 256, 07, 1")));
    assert_true(ptx_round_trips(SLICE("{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 1.5, ")));
}

static void mangled_ptx_round_trips(void **state)
{
    (void)state;
    struct sample real;
    struct sample mangled;
    const struct ck_slice text = read_sample("sample.ptx", &real);
    uint64_t seed = 1;
    size_t accepted = 0;
    for (size_t round = 0; round < ROUNDS; round++)
        accepted += ptx_round_trips(mangle(&seed, text, &mangled));
    assert_in_range(accepted, ROUNDS / 2, ROUNDS - 1);
}

static void mangled_cubins_round_trip_or_are_declined(void **state)
{
    (void)state;
    struct sample real;
    struct sample mangled;
    uint64_t seed = 2;
    for (size_t i = 0; i < 2; i++) {
        const struct ck_slice cubin = read_sample(CUBINS[i], &real);
        size_t accepted = 0;
        for (size_t round = 0; round < ROUNDS; round++)
            accepted += cubin_round_trips(mangle(&seed, cubin, &mangled));
        assert_in_range(accepted, ROUNDS * 3 / 4, ROUNDS - 1);
    }
}

static void mangled_tokens_are_safe(void **state)
{
    (void)state;
    struct sample real;
    struct sample mangled;
    struct ck_arena arena = {0};
    struct ck_slice tokens;
    assert_true(ck_ptx_transform(&arena, read_sample("sample.ptx", &real), &tokens));
    uint64_t seed = 3;
    size_t accepted = 0;
    for (size_t round = 0; round < ROUNDS; round++)
        accepted += ptx_restores(mangle(&seed, tokens, &mangled), (uint32_t)real.size);
    assert_in_range(accepted, 1, ROUNDS - 1);
    ck_arena_free(&arena);
}

static void mangled_scripts_are_safe(void **state)
{
    (void)state;
    struct sample real;
    struct sample mangled;
    struct ck_arena arena = {0};
    struct ck_cubin_parts parts;
    assert_true(ck_cubin_transform(&arena, read_sample(CUBINS[1], &real), &parts));
    uint64_t seed = 4;
    size_t accepted = 0;
    for (size_t round = 0; round < ROUNDS; round++) {
        const struct ck_slice script = mangle(&seed, parts.script, &mangled);
        accepted += cubin_restores(script, parts.range, (uint32_t)real.size);
    }
    assert_in_range(accepted, 1, ROUNDS - 1);
    ck_arena_free(&arena);
}

/* This and the next are written by hand from the format's description, so that the writer and the reader
 * cannot change together unnoticed. */
static void tokens_keep_their_meaning(void **state)
{
    (void)state;
    const struct ck_slice tokens = SLICE("\x03\x02go\x05_0 "    /* a function */
                                         "\x8a\x8e\xc8\x01\x8b" /* series 0 steps, series 1 jumps and steps */
                                         "\x82\x89\x02"         /* rank 2, near and far */
                                         "\x9a\xaa\xba\xca\xda\xec"   /* the other registers */
                                         "\x04\x02L_\xfd\x0e\xfd\x03" /* labels 7 and 5 */
                                         "\x02\x03\x00\x09\xff\x01\x01\x80"
                                         "\x03\x00\x8a\x81"); /* another function forgets */
    const struct ck_slice text =
        SLICE("go_0 %r1%r100%r101%r1%r100%rd1%rs1%f1%fd1%p1%rq1L_7L_50, 9, 255\x80%r1%r0");
    uint8_t restored[128];
    assert_true(ck_ptx_restore(tokens, restored, (uint32_t)text.size));
    assert_memory_equal(restored, text.bytes, text.size);
    assert_false(ptx_restores(tokens, (uint32_t)text.size - 1));
    assert_false(ptx_restores(tokens, (uint32_t)text.size + 1));
}

static void scripts_keep_their_meaning(void **state)
{
    (void)state;
    const struct ck_slice script =
        SLICE("\x05\x01p\x02qr"          /* the names */
              "\x00\x01.\x06\x00"        /* a dot, and the origin after it */
              "\x05\x02\x05\x01\x05\x00" /* the name at 0, the next, and the same */
              "\x0f\x10"                 /* a link at 8, by counter 1 */
              "\x01\x0c\x02\x04"         /* to 12, with a stride of 4 */
              "\x13\x01\x82\x04"         /* 257, by counter 2 */
              "\x14\x02\x02\x05");       /* plus 1, and minus 3 */
    const struct ck_slice expected = SLICE(".pqrqr\0\0\x05\0\0\0\x01\x01\0\0\x02\x01\0\0\xff\0\0\0"
                                           "DEPOMJKLNFGHIABC\0");
    uint8_t image[] = "????????????????????????ABCDEFGHIJKLMNOP?";
    ck_code_restore_order(image + 24, 16);
    assert_true(ck_cubin_restore(script, (struct ck_code_range){24, 16}, image, (uint32_t)expected.size));
    assert_memory_equal(image, expected.bytes, expected.size);
}

static void scripts_are_held_to_their_limits(void **state)
{
    (void)state;
    const struct ck_code_range no_code = {0, 0};
    assert_true(cubin_restores(SLICE("\x00"), (struct ck_code_range){16, 16}, 32));
    assert_false(cubin_restores(SLICE("\x00"), (struct ck_code_range){17, 16}, 32));
    assert_false(cubin_restores(SLICE("\x00"), (struct ck_code_range){UINT32_MAX - 15, 32}, 32));
    assert_false(cubin_restores(SLICE("\x00"), (struct ck_code_range){0, 15}, 32));
    assert_false(cubin_restores(SLICE("\x00\x01\x01\x00\x02xy"), no_code, 32));    /* bytes at -1 */
    assert_false(cubin_restores(SLICE("\x00\x07\x3a"), no_code, 32));              /* a word at 29 */
    assert_false(cubin_restores(SLICE("\x02\x01x\x05\x01\x05\x01"), no_code, 32)); /* a name after the last */
    assert_false(
        cubin_restores(SLICE("\x00\x04\xff\xff\xff\xff\x0f"), no_code, 32)); /* words that are missing */

    /* Writing one name over itself again and again would take quadratic time. */
    assert_true(cubin_restores(SLICE("\x04\x03xyz\x05\x01\x01\x05"), no_code, 4));
    assert_false(cubin_restores(SLICE("\x04\x03xyz\x05\x01\x01\x05\x05\x00"), no_code, 4));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(real_artifacts_round_trip_and_only_as_their_kind),
        cmocka_unit_test(unusual_text_round_trips),
        cmocka_unit_test(mangled_ptx_round_trips),
        cmocka_unit_test(mangled_cubins_round_trip_or_are_declined),
        cmocka_unit_test(mangled_tokens_are_safe),
        cmocka_unit_test(mangled_scripts_are_safe),
        cmocka_unit_test(tokens_keep_their_meaning),
        cmocka_unit_test(scripts_keep_their_meaning),
        cmocka_unit_test(scripts_are_held_to_their_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
