/* Identities, handles and names: never a kernel other than the one named. */
#include "loader/harness.h"

#include "support/file.h"

#include <stdio.h>
#include <unistd.h>

static cukiln_identity resolved(cukiln_options options)
{
    cukiln_identity identity;
    assert_ok(open_on("90", options));
    assert_ok(cukiln_resolve(runtime, area_of(&fixture, 0), &identity));
    return identity;
}

CASE(resolve_loads_nothing_and_loaded_gives_the_tier)
{
    const cukiln_identity identity = resolved((cukiln_options){.tier_limit = {80, 0}});
    cukiln_identity loaded;
    assert_int_equal(fake_counts().loads, 0);
    assert_fails(cukiln_loaded(runtime, area_of(&fixture, 0), &loaded), CUKILN_ERROR_NOT_LOADED, "gemm");
    assert_holds(saxpy(), "tier 80 JIT");
    assert_ok(cukiln_loaded(runtime, area_of(&fixture, 0), &loaded));
    assert_memory_equal(&loaded, &identity, sizeof loaded);
    assert_true(loaded.tier.number == 80 && loaded.kind == CUKILN_KIND_PTX && loaded.sm == 0);
    assert_memory_equal(loaded.sha256, loaded.ptx_sha256, sizeof loaded.sha256);
}

CASE(the_first_load_fixes_the_identity)
{
    const cukiln_identity low = resolved((cukiln_options){.tier_limit = {75, 0}});
    const cukiln_identity best = resolved(DEFAULTS);
    assert_ok(cukiln_load(runtime, &low));
    assert_ok(cukiln_load(runtime, &low));
    assert_fails(cukiln_load(runtime, &best), CUKILN_ERROR_CONFLICT, "compute_75.ptx",
                 "compute_90.sm_90.cubin");
    assert_holds(saxpy(), "tier 75 JIT");
    assert_int_equal(fake_counts().loads, 1);
    char report[2000];
    cukiln_report(runtime, report, sizeof report);
    assert_holds(report, "loaded compute_75.ptx");
}

CASE(every_byte_of_an_identity_counts)
{
    const cukiln_identity best = resolved(DEFAULTS);
    for (size_t i = 0; i < sizeof best; i++) {
        cukiln_identity wrong = best;
        ((uint8_t *)&wrong)[i] ^= 1;
        assert_int_not_equal(cukiln_load(runtime, &wrong), CUKILN_OK);
    }
    cukiln_identity zero = best;
    memset(zero.sha256, 0, sizeof zero.sha256);
    assert_fails(cukiln_load(runtime, &zero), CUKILN_ERROR_UNKNOWN_IDENTITY, "sha256");
    assert_int_equal(fake_counts().loads, 0);
}

CASE(load_obeys_limits_but_not_forced_jit)
{
    const cukiln_identity ptx = resolved((cukiln_options){.force_ptx_jit = true});
    const cukiln_identity cubin = resolved(DEFAULTS);
    assert_ok(open_on("90", (cukiln_options){.tier_limit = {80, 0}}));
    assert_fails(cukiln_load(runtime, &cubin), CUKILN_ERROR_TIER_LIMIT, "limit of 80");
    assert_ok(open_on("90", (cukiln_options){.forbid_ptx_jit = true}));
    assert_fails(cukiln_load(runtime, &ptx), CUKILN_ERROR_JIT_FORBIDDEN, "forbidden");
    assert_ok(open_on("120", DEFAULTS));
    assert_fails(cukiln_load(runtime, &cubin), CUKILN_ERROR_NO_ARTIFACT, "another SM");
    assert_ok(open_on("80", DEFAULTS));
    assert_fails(cukiln_load(runtime, &ptx), CUKILN_ERROR_NO_ARTIFACT, "cannot run");

    cukiln_identity effective = cubin;
    assert_ok(cukiln_effective(runtime, &effective));
    assert_memory_equal(&effective, &cubin, sizeof cubin);
    assert_ok(open_on("90", (cukiln_options){.force_ptx_jit = true}));
    assert_ok(cukiln_effective(runtime, &effective));
    assert_memory_equal(&effective, &ptx, sizeof ptx);
    assert_ok(cukiln_load(runtime, &cubin));
    assert_holds(saxpy(), "sm_90");

    make_table("-90 90:90");
    effective = resolved(DEFAULTS);
    assert_ok(open_on("90", (cukiln_options){.force_ptx_jit = true}));
    assert_fails(cukiln_effective(runtime, &effective), CUKILN_ERROR_NO_ARTIFACT, "withheld");
}

CASE(a_refused_artifact_gives_the_log_and_fixes_nothing)
{
    fixture = make_fixture(
        &arena, "demo",
        (struct sketch[]){{.name = "gemm", "80 90 90:90", .text = ".entry saxpy() { broken }"}, {0}});
    const cukiln_identity cubin = resolved(DEFAULTS);
    assert_ok(open_on("90", (cukiln_options){.force_ptx_jit = true}));
    assert_string_equal(saxpy(), "CUKILN_ERROR_REFUSED");
    assert_holds(cukiln_error_message(), "Parsing error");
    assert_int_equal(fake_counts().loads, 0);
    assert_ok(cukiln_load(runtime, &cubin));

    setenv("CUDA_DISABLE_PTX_JIT", "1", 1);
    assert_ok(open_on("80", (cukiln_options){.ignore_environment = true}));
    assert_string_equal(saxpy(), "CUKILN_ERROR_JIT_FORBIDDEN");
}

CASE(a_stale_or_foreign_handle_never_gives_another_kernel)
{
    const char *texts[] = {".entry b(.param .u32 x) {} .entry c() {}",
                           ".entry a() {} .entry b(.param .u32 x) {} .entry c() {}",
                           ".entry b(.param .u64 x) {} .entry c() {}"};
    struct fixture tables[4];
    for (size_t i = 0; i < CK_COUNT(tables); i++)
        tables[i] = make_fixture(&arena, i < 3 ? "demo" : "other",
                                 (struct sketch[]){{.name = "gemm", "90", .text = texts[i % 3]}, {0}});
    for (size_t i = 1; i < CK_COUNT(tables); i++) {
        struct CUfunc_st *function;
        cukiln_close(runtime);
        assert_ok(cukiln_open(&tables[i].table, NULL, &runtime));
        for (int warm = 0; warm < 2; warm++) {
            assert_fails(cukiln_function(runtime, kernel_of(&tables[0], 0, "b"), &function),
                         CUKILN_ERROR_STALE_HANDLE, ".h");
            assert_null(function);
            assert_ok(cukiln_preload(runtime, (cukiln_area[]){area_of(&tables[i], 0)}, 1));
        }
        assert_fails(cukiln_function(runtime, (cukiln_kernel){9, 0, 0}, &function), CUKILN_ERROR_STALE_HANDLE,
                     "kernel");
        assert_fails(cukiln_function(runtime, (cukiln_kernel){0, 9, 0}, &function), CUKILN_ERROR_STALE_HANDLE,
                     "kernel");
    }
    assert_fails(cukiln_resolve(runtime, area_of(&tables[0], 0), &(cukiln_identity){0}),
                 CUKILN_ERROR_STALE_HANDLE, "area");
    cukiln_close(runtime);
    runtime = NULL;
}

static const char *named(const char *area, const char *kernel)
{
    struct CUfunc_st *function;
    return cukiln_function_named(runtime, area, kernel, &function) ? cukiln_error_message()
                                                                   : fake_describe(function);
}

CASE(kernels_are_found_by_symbol_alias_and_source_name)
{
    assert_ok(open_on("75", DEFAULTS));
    static const char *const cases[][2] = {
        {"saxpy", "saxpy tier 75"},
        {"ns::lone", "_ZN2ns4loneEi tier"},
        {"ns::lone(int)", "_ZN2ns4loneEi tier"},
        {"ns::tile<float,64>", "_ZN2ns4tileIfLi64EEEvPT_ tier"},
        {"_ZN2ns4tileIiLi8EEEvPT_", "_ZN2ns4tileIiLi8EEEvPT_ tier"},
        {"fill_f32", "_Z4fillIfEvPT_ tier"},
        {"fill<float>", "_Z4fillIfEvPT_ tier"},
        {"_Z4fillIfEvPT_", "_Z4fillIfEvPT_ tier"},
        {"ns::tile", "ask for one of:\n  ns::tile<float, 64>(float*)\n  ns::tile<int, 8>(int*)"},
        {"ns::tile<float", "has no kernel"},
        {"ns::til", "did you mean ns::tile"},
        {"tile", "ns::tile"},
        {"saxbi", "did you mean saxpy?"},
        {"", "has no kernel"},
        {"late", "not in tier 75, which area \"gemm\" loaded on device 0 (Fake 0, sm_75); the tiers that "
                 "have it are 80, 90"},
    };
    for (size_t i = 0; i < CK_COUNT(cases); i++)
        assert_holds(named("gemm", cases[i][0]), cases[i][1]);
    assert_holds(named("gem", "saxpy"), "did you mean gemm?");

    cukiln_area area;
    assert_ok(cukiln_area_named(runtime, "vector", &area));
    assert_int_equal(area.check, area_of(&fixture, 1).check);
    assert_fails(cukiln_function(runtime, kernel_of(&fixture, 0, "late"), &(struct CUfunc_st *){NULL}),
                 CUKILN_ERROR_NOT_FOUND, "80, 90");
}

CASE(variables_and_the_module_are_reachable)
{
    uint64_t address;
    size_t size;
    struct CUmod_st *module;
    struct CUfunc_st *function;
    assert_ok(open_on("90", DEFAULTS));
    assert_ok(cukiln_global(runtime, area_of(&fixture, 0), "counter", &address, &size));
    assert_true(address && size == 4);
    assert_fails(cukiln_global(runtime, area_of(&fixture, 0), "absent", &address, NULL),
                 CUKILN_ERROR_NOT_FOUND, "absent", "gemm");
    assert_ok(cukiln_module(runtime, area_of(&fixture, 0), &module));
    assert_int_equal(cuModuleGetFunction(&function, module, "saxpy"), 0);
}

CASE(a_table_file_must_be_the_one_pinned)
{
    struct ck_text file = ck_text(&arena);
    ck_append(&file, "x", 1); /* so that the blobs are not aligned */
    for (size_t i = 0; i < 2; i++)
        ck_append(&file, fixture.packed[i].data, fixture.packed[i].size);
    const struct ck_bytes bytes = {file.data + 1, file.size - 1};
    cukiln_table pinned = fixture.table;
    pinned.areas = NULL;
    assert_fails(cukiln_open(&pinned, NULL, &runtime), CUKILN_ERROR_INVALID_ARGUMENT, "demo.cukiln");
    assert_fails(cukiln_open_bytes(&pinned, bytes.data, bytes.size - 8, NULL, &runtime), CUKILN_ERROR_DAMAGED,
                 "cut short");
    assert_fails(cukiln_open_file(&pinned, "/nowhere", NULL, &runtime), CUKILN_ERROR_FILE, "/nowhere");
    assert_fails(cukiln_open_file(&pinned, "/", NULL, &runtime), CUKILN_ERROR_FILE, "folder");

    const char *path = ck_format(&arena, "/tmp/cukiln-table-%d", getpid());
    assert_true(ck_replace_file(&arena, path, bytes));
    assert_ok(cukiln_open_file(&pinned, path, NULL, &runtime));
    assert_holds(saxpy(), "sm_90");
    make_table("90");
    assert_fails(cukiln_open_file(&fixture.table, path, NULL, &runtime), CUKILN_ERROR_DAMAGED, path,
                 "another build");
    unlink(path);
    assert_ok(cukiln_open_bytes(&pinned, bytes.data, bytes.size, NULL, &runtime));
    assert_holds(saxpy(), "sm_90");
    cukiln_close(runtime);
    runtime = NULL;
}

/* In place, as cp does it. */
static void overwrite(const char *path, struct ck_packed contents)
{
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(contents.data, 1, contents.size, file), contents.size);
    assert_int_equal(fclose(file), 0);
}

static struct fixture one_area(const char *text, enum ck_compression compression)
{
    return make_fixture(
        &arena, "demo",
        (struct sketch[]){{.name = "gemm", "90", .text = text, .compression = compression}, {0}});
}

static void expect_pinned_or_damaged(enum ck_compression compression)
{
    fixture = one_area(".entry saxpy() { /* pinned */ }", compression);
    const struct ck_packed pinned = fixture.packed[0];
    const struct ck_packed other = one_area(".entry saxpy() { /* others */ }", compression).packed[0];
    const struct ck_packed replacements[] = {other, {pinned.data, pinned.size - 16}, {pinned.data, 0}};
    const char *path = ck_format(&arena, "/tmp/cukiln-table-%d", getpid());
    for (size_t i = 0; i < CK_COUNT(replacements); i++) {
        overwrite(path, pinned);
        assert_ok(cukiln_open_file(&fixture.table, path, NULL, &runtime));
        overwrite(path, replacements[i]);
        assert_string_equal(saxpy(), "CUKILN_ERROR_DAMAGED");
        assert_holds(cukiln_error_message(), "overwritten");
        overwrite(path, pinned);
        assert_holds(saxpy(), "tier 90");
        assert_holds(fake_last_text(), "pinned");
        overwrite(path, replacements[i]); /* a loaded area no longer needs the file */
        assert_ok(cukiln_kernel_named(runtime, "gemm", "saxpy", &(cukiln_kernel){0}));
        cukiln_close(runtime);
    }
    unlink(path);

    char *bytes = memcpy(ck_alloc(&arena, pinned.size + other.size, 1), pinned.data, pinned.size);
    assert_ok(cukiln_open_bytes(&fixture.table, bytes, pinned.size, NULL, &runtime));
    memcpy(bytes, other.data, other.size);
    assert_string_equal(saxpy(), "CUKILN_ERROR_DAMAGED");
    cukiln_close(runtime);
    runtime = NULL;
}

CASE(a_table_file_that_changes_while_open_gives_the_pinned_bytes_or_none)
{
    expect_pinned_or_damaged(CK_COMPRESS_FAST);
    expect_pinned_or_damaged(CK_COMPRESS_NONE);
}

CASE(options_may_be_shorter_or_longer)
{
    struct {
        cukiln_options options;
        uint64_t later;
    } longer = {{.size = sizeof longer}, 1};
    assert_fails(cukiln_open(&fixture.table, &longer.options, &runtime), CUKILN_ERROR_INVALID_ARGUMENT,
                 "later");
    longer.later = 0;
    assert_ok(cukiln_open(&fixture.table, &longer.options, &runtime));
    cukiln_close(runtime);
    assert_fails(cukiln_open(&fixture.table, &DEFAULTS, &runtime), CUKILN_ERROR_INVALID_ARGUMENT, "sizeof");
    assert_fails(open_on("90", (cukiln_options){.tier_limit = {8, 0}}), CUKILN_ERROR_INVALID_ARGUMENT,
                 "tier_limit");
    assert_fails(open_on("90", (cukiln_options){.reserved = {0, 1}}), CUKILN_ERROR_INVALID_ARGUMENT, "later");
    assert_fails(open_on("90", (cukiln_options){.reserved_end = {1}}), CUKILN_ERROR_INVALID_ARGUMENT,
                 "later");
    const cukiln_options shorter = {.size = offsetof(cukiln_options, tier_limit), .tier_limit = {75, 0}};
    assert_ok(cukiln_open(&fixture.table, &shorter, &runtime));
    assert_holds(saxpy(), "tier 90");
}

CASE(null_is_an_error_and_no_crash)
{
    const cukiln_area area = area_of(&fixture, 0);
    const cukiln_kernel kernel = kernel_of(&fixture, 0, "none");
    cukiln_runtime *other;
    assert_ok(open_on("90", DEFAULTS));
    for (int i = 0; i < 2; i++) {
        cukiln_runtime *given = i ? runtime : NULL;
        const cukiln_status statuses[] = {
            cukiln_open(NULL, NULL, &other),
            cukiln_open(&fixture.table, NULL, NULL),
            cukiln_open_file(&fixture.table, NULL, NULL, &other),
            cukiln_open_bytes(&fixture.table, NULL, 0, NULL, &other),
            cukiln_info(given, NULL),
            cukiln_bind(NULL),
            cukiln_stream_check(NULL, NULL),
            cukiln_resolve(given, area, NULL),
            cukiln_effective(given, NULL),
            cukiln_load(given, NULL),
            cukiln_loaded(given, area, NULL),
            cukiln_preload(given, NULL, 1),
            cukiln_function(given, kernel, NULL),
            cukiln_function(NULL, kernel, &(struct CUfunc_st *){NULL}),
            cukiln_function_named(given, "gemm", "none", NULL),
            cukiln_kernel_named(given, NULL, NULL, NULL),
            cukiln_global(given, area, NULL, NULL, NULL),
            cukiln_module(given, area, NULL),
            cukiln_area_named(given, NULL, NULL),
            cukiln_launch(given, kernel, NULL, NULL, 0),
            cukiln_block_size(given, kernel, 0, NULL, NULL),
            cukiln_driver_symbol(NULL, NULL),
        };
        for (size_t s = 0; s < CK_COUNT(statuses); s++)
            assert_int_equal(statuses[s], CUKILN_ERROR_INVALID_ARGUMENT);
    }
    for (int status = 1; status <= CUKILN_ERROR_COMPILE; status++)
        assert_holds(cukiln_status_name((cukiln_status)status), "CUKILN_ERROR_");
    assert_holds(cukiln_status_name((cukiln_status)1000), "unknown");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(resolve_loads_nothing_and_loaded_gives_the_tier),
        TEST(the_first_load_fixes_the_identity),
        TEST(every_byte_of_an_identity_counts),
        TEST(load_obeys_limits_but_not_forced_jit),
        TEST(a_refused_artifact_gives_the_log_and_fixes_nothing),
        TEST(a_stale_or_foreign_handle_never_gives_another_kernel),
        TEST(kernels_are_found_by_symbol_alias_and_source_name),
        TEST(variables_and_the_module_are_reachable),
        TEST(a_table_file_must_be_the_one_pinned),
        TEST(a_table_file_that_changes_while_open_gives_the_pinned_bytes_or_none),
        TEST(options_may_be_shorter_or_longer),
        TEST(null_is_an_error_and_no_crash),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
