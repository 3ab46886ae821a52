/* Run-time compilation, with the real NVRTC and the fake driver. */
#include "loader/harness.h"

#include <cukiln/rtc.h>

#include "support/file.h"

static const char *folder;
static cukiln_rtc_program *program;

static cukiln_status compile(cukiln_rtc_options options)
{
    cukiln_close(runtime);
    runtime = NULL;
    cukiln_rtc_free(program);
    options.size = sizeof options;
    options.cache = ck_format(&arena, "%s/cache", folder);
    const cukiln_status status = cukiln_rtc_compile(&options, &program);
    if (status == CUKILN_ERROR_NO_COMPILER && !options.toolkit)
        skip();
    return status;
}

static void write_header(const char *path, const char *text)
{
    assert_true(ck_make_folders(&arena, ck_format(&arena, "%s/%c", folder, *path)));
    assert_true(ck_replace_file(&arena, ck_format(&arena, "%s/%s", folder, path), ck_string_bytes(text)));
}

static struct ck_digest digest_after(cukiln_rtc_options options, bool cached)
{
    assert_ok(compile(options));
    assert_int_equal(cukiln_rtc_was_cached(program), cached);
    return ck_digest_at(cukiln_rtc_table(program)->digest);
}

CASE(the_cache_notices_changed_and_shadowing_headers)
{
    cukiln_rtc_options options = {
        .source = CK_BYTE_ORDER_MARK "#include <stdint.h>\r\n#include \"outer.h\"\r\n"
                                     "extern \"C\" __global__ void put(int32_t *p) { *p = VALUE + MORE; }",
        .include =
            (const char *[]){ck_format(&arena, "%s/a", folder), ck_format(&arena, "%s/b", folder), NULL},
        .define = (const char *[]){"MORE=1", NULL},
    };
    write_header("b/outer.h", "#include <inner.h>\n");
    write_header("b/inner.h", "#define VALUE 1\n");
    const struct ck_digest first = digest_after(options, false);
    assert_true(ck_digest_equal(digest_after(options, true), first));
    write_header("b/inner.h", "#define VALUE 2\n");
    assert_false(ck_digest_equal(digest_after(options, false), first));
    write_header("a/inner.h", "#define VALUE 1\n");
    assert_true(ck_digest_equal(digest_after(options, false), first));
    options.define = (const char *[]){"MORE=2", NULL};
    assert_false(ck_digest_equal(digest_after(options, false), first));
}

CASE(a_precompiled_header_hides_no_edit)
{
    const cukiln_rtc_options options = {
        .source = "#include \"early.h\"\nextern \"C\" __global__ void put(int *p) { *p = VALUE; }",
        .include = (const char *[]){ck_format(&arena, "%s/c", folder), NULL},
        .flags = (const char *[]){"--pch", NULL},
    };
    write_header("c/early.h", "#define VALUE 1\n");
    const struct ck_digest first = digest_after(options, false);
    write_header("c/early.h", "#define VALUE 2\n");
    const struct ck_digest second = digest_after(options, false);
    write_header("c/early.h", "#define VALUE 3\n");
    assert_false(ck_digest_equal(first, second) || ck_digest_equal(digest_after(options, false), second));
}

CASE(the_restrict_flag_of_one_compile_does_not_reach_the_next)
{
    cukiln_rtc_options plain = {
        .source = "extern \"C\" __global__ void copy(const int *a, int *b) { b[0] = a[1]; b[1] = a[0]; }",
        .no_cache = true,
    };
    cukiln_rtc_options restricted = plain;
    restricted.flags = (const char *[]){"--restrict", NULL};
    const struct ck_digest before = digest_after(plain, false);
    const struct ck_digest with_flag = digest_after(restricted, false);
    assert_false(ck_digest_equal(with_flag, before));
    assert_true(ck_digest_equal(digest_after(plain, false), before));
    assert_true(ck_digest_equal(digest_after(restricted, false), with_flag));
}

CASE(the_result_is_an_ordinary_table_for_the_device)
{
    cukiln_kernel kernel;
    cukiln_area area;
    cukiln_identity identity;
    const cukiln_launch_config config = {.grid = {1, 1, 1}, .block = {1, 1, 1}};
    fake_reset((struct fake_config){.sms = "75,86"});
    assert_ok(compile((cukiln_rtc_options){
        .source = "template <class T> __global__ void put(T x) {}",
        .name = "mine",
        .device = 1,
        .instantiate =
            (cukiln_rtc_instance[]){{"put_f64", "put<double>"}, {"put_i8", "put(char)"}, {NULL, NULL}}}));
    assert_ok(cukiln_open(cukiln_rtc_table(program),
                          &(cukiln_options){.size = sizeof(cukiln_options), .device = 1}, &runtime));
    assert_ok(cukiln_kernel_named(runtime, "mine", "put_f64", &kernel));
    assert_fails(CUKILN_LAUNCH(runtime, kernel, &config, (float){1}), CUKILN_ERROR_KERNEL_ARGUMENTS, "has 8");
    assert_ok(cukiln_kernel_named(runtime, "mine", "put<char>", &kernel));
    assert_ok(cukiln_area_named(runtime, "mine", &area));
    assert_ok(cukiln_loaded(runtime, area, &identity));
    assert_true(identity.kind == CUKILN_KIND_CUBIN && identity.sm == 86);
}

static void collect(void *text, const char *log)
{
    ck_print(text, "%s", log);
}

CASE(failures_carry_the_log_or_the_cause)
{
    struct ck_text log = ck_text(&arena);
    cukiln_rtc_program *unset = ck_alloc(&arena, 1, 1);
    assert_fails(cukiln_rtc_compile(NULL, &unset), CUKILN_ERROR_INVALID_ARGUMENT, "NULL");
    assert_null(unset);
    assert_fails(compile((cukiln_rtc_options){.source = "", .toolkit = folder}), CUKILN_ERROR_NO_COMPILER,
                 "no NVRTC", folder);
    assert_fails(compile((cukiln_rtc_options){.source = "", .name = "a b"}), CUKILN_ERROR_INVALID_ARGUMENT,
                 "identifier");
    assert_fails(compile((cukiln_rtc_options){
                     .source = "\n__global__ void k() { oops; }", .log = collect, .log_user = &log}),
                 CUKILN_ERROR_COMPILE, "rtc.cu(2)", "oops");
    assert_holds(log.data, "oops");
    assert_null(program);
    assert_fails(compile((cukiln_rtc_options){.source = "int __device__ x;", .tier = {90, 'a'}}),
                 CUKILN_ERROR_COMPILE, "instantiate");
    assert_fails(compile((cukiln_rtc_options){.source = "__global__ void k() {}",
                                              .flags = (const char *[]){"-rdc=true", NULL}}),
                 CUKILN_ERROR_COMPILE, "linking");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_cache_notices_changed_and_shadowing_headers),
        TEST(a_precompiled_header_hides_no_edit),
        TEST(the_restrict_flag_of_one_compile_does_not_reach_the_next),
        TEST(the_result_is_an_ordinary_table_for_the_device),
        TEST(failures_carry_the_log_or_the_cause),
    };
    folder = mkdtemp((char[]){"/tmp/cukiln-rtc-XXXXXX"});
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    cukiln_rtc_free(program);
    ck_remove_tree(folder);
    return failed;
}
