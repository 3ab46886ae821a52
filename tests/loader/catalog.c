/* Tables that are opened and listed with no generated code. */
#include "loader/harness.h"

#include "support/file.h"

#include <ctype.h>
#include <cukiln/catalog.h>
#include <unistd.h>

static struct ck_bytes table_file(void)
{
    struct ck_text file = ck_text(&arena);
    for (size_t i = 0; i < fixture.table.area_count; i++)
        ck_append(&file, fixture.packed[i].data, fixture.packed[i].size);
    return ck_text_bytes(&file);
}

static char *digest(void)
{
    return ck_format(&arena, "%s", ck_hex(ck_digest_at(fixture.table.digest)).text);
}

static cukiln_catalog *open_fixture(void)
{
    const struct ck_bytes file = table_file();
    cukiln_catalog *catalog;
    assert_ok(cukiln_catalog_open_bytes(file.data, file.size, digest(), &catalog));
    return catalog;
}

static void close_both(cukiln_catalog *catalog)
{
    cukiln_close(runtime);
    runtime = NULL;
    cukiln_catalog_close(catalog);
}

/* Gives its index. */
static uint32_t find_kernel(const cukiln_catalog *catalog, const char *name, cukiln_kernel_entry *kernel)
{
    for (uint32_t i = 0;; i++) {
        assert_ok(cukiln_catalog_kernel(catalog, 0, i, kernel));
        if (strcmp(kernel->name, name) == 0)
            return i;
    }
}

CASE(listing_asks_the_driver_nothing)
{
    cukiln_catalog *catalog = open_fixture();
    cukiln_table_entry table;
    assert_ok(cukiln_catalog_table(catalog, &table));
    assert_string_equal(table.name, "demo");
    assert_int_equal(table.area_count, 2);

    cukiln_area_entry area;
    assert_ok(cukiln_catalog_area(catalog, 1, &area));
    assert_string_equal(area.name, "vector");
    assert_int_equal(area.handle.check, area_of(&fixture, 1).check);
    assert_true(area.tier_count == 3 && area.tiers[2].number == 90);
    assert_true(area.kernel_count == 8 && area.variable_count == 1);

    cukiln_kernel_entry kernel;
    find_kernel(catalog, "late", &kernel);
    assert_int_equal(kernel.tiers, 6);
    find_kernel(catalog, "fill_f32", &kernel);
    assert_string_equal(kernel.symbol, "_Z4fillIfEvPT_");
    assert_string_equal(kernel.signature, "fill<float>(float*)");

    cukiln_parameter_entry parameter;
    assert_ok(cukiln_catalog_parameter(catalog, 0, find_kernel(catalog, "saxpy", &kernel), 3, &parameter));
    assert_true(kernel.parameter_count == 4 && parameter.offset == 16 && parameter.size == 8);
    assert_non_null(parameter.type);

    cukiln_variable_entry variable;
    assert_ok(cukiln_catalog_variable(catalog, 0, 0, &variable));
    assert_string_equal(variable.name, "counter");
    assert_true(variable.size == 4 && !variable.is_constant);
    assert_int_equal(fake_counts().calls, 0);
    cukiln_catalog_close(catalog);
}

CASE(a_listed_handle_launches)
{
    cukiln_catalog *catalog = open_fixture();
    cukiln_kernel_entry kernel;
    find_kernel(catalog, "none", &kernel);
    assert_ok(cukiln_open_catalog(catalog, NULL, &runtime));
    assert_ok(cukiln_launch(runtime, kernel.handle,
                            &(cukiln_launch_config){.grid = {1, 1, 1}, .block = {1, 1, 1}}, NULL, 0));
    assert_int_equal(fake_counts().launches, 1);
    close_both(catalog);
}

CASE(a_file_stays_pinned_after_it_is_listed)
{
    const char *path = ck_format(&arena, "/tmp/cukiln-catalog-%d", getpid());
    cukiln_catalog *catalog;
    assert_fails(cukiln_catalog_open_file(path, digest(), &catalog), CUKILN_ERROR_FILE, path);
    assert_true(ck_replace_file(&arena, path, table_file()));
    assert_ok(cukiln_catalog_open_file(path, digest(), &catalog));
    assert_ok(cukiln_open_catalog(catalog, NULL, &runtime));
    assert_holds(saxpy(), "sm_90");
    cukiln_image image;
    assert_ok(cukiln_catalog_image(catalog, 0, 90, 13000, NULL, &image));
    cukiln_image_free(&image);

    const char *pinned = digest();
    make_table("90");
    assert_true(ck_replace_file(&arena, path, table_file()));
    assert_fails(cukiln_open_catalog(catalog, NULL, &runtime), CUKILN_ERROR_DAMAGED, "cukiln-catalog",
                 "another build");
    assert_fails(cukiln_catalog_image(catalog, 0, 90, 13000, NULL, &image), CUKILN_ERROR_DAMAGED,
                 "another build");
    close_both(catalog);
    assert_fails(cukiln_catalog_open_file(path, pinned, &catalog), CUKILN_ERROR_DAMAGED, path, pinned,
                 digest());
    assert_null(catalog);
    unlink(path);
}

CASE(a_digest_is_taken_in_either_case_and_with_a_newline)
{
    const struct ck_bytes file = table_file();
    cukiln_catalog *catalog;
    char *upper = ck_format(&arena, "%s\r\n", digest());
    for (char *at = upper; *at; at++)
        *at = (char)toupper(*at);
    assert_ok(cukiln_catalog_open_bytes(file.data, file.size, upper, &catalog));
    cukiln_catalog_close(catalog);

    const char *wrong[] = {"", digest() + 1, ck_format(&arena, "%s0", digest()),
                           ck_format(&arena, "g%s", digest() + 1), ck_format(&arena, "%s x", digest())};
    for (size_t i = 0; i < CK_COUNT(wrong); i++)
        assert_fails(cukiln_catalog_open_bytes(file.data, file.size, wrong[i], &catalog),
                     CUKILN_ERROR_INVALID_ARGUMENT, "64 hexadecimal digits");
    assert_fails(cukiln_catalog_open_bytes(file.data, file.size, NULL, &catalog),
                 CUKILN_ERROR_INVALID_ARGUMENT, "NULL");
}

CASE(only_one_whole_table_opens)
{
    const struct ck_bytes file = table_file();
    const size_t first = fixture.packed[0].size;
    const cukiln_blob wrong[] = {{file.data, 0},
                                 {file.data, first},
                                 {file.data, file.size - 1},
                                 {file.data, file.size + 1},
                                 {file.data + 1, file.size - 1},
                                 {file.data + first, file.size - first}};
    cukiln_catalog *catalog;
    for (size_t i = 0; i < CK_COUNT(wrong); i++)
        assert_int_equal(cukiln_catalog_open_bytes(wrong[i].bytes, wrong[i].size, digest(), &catalog),
                         CUKILN_ERROR_DAMAGED);
}

CASE(an_index_past_the_end_is_refused)
{
    cukiln_catalog *catalog = open_fixture();
    const cukiln_status invalid = CUKILN_ERROR_INVALID_ARGUMENT;
    assert_fails(cukiln_catalog_area(catalog, 2, &(cukiln_area_entry){0}), invalid, "no area 2");
    assert_fails(cukiln_catalog_kernel(catalog, 0, 8, &(cukiln_kernel_entry){0}), invalid, "no kernel 8");
    assert_fails(cukiln_catalog_parameter(catalog, 0, 8, 0, &(cukiln_parameter_entry){0}), invalid,
                 "no kernel 8");
    assert_fails(cukiln_catalog_parameter(catalog, 0, 0, 70, &(cukiln_parameter_entry){0}), invalid,
                 "no parameter 70");
    assert_fails(cukiln_catalog_variable(catalog, 0, 1, &(cukiln_variable_entry){0}), invalid,
                 "no variable 1");
    assert_fails(cukiln_catalog_area(catalog, 0, NULL), invalid, "NULL");
    assert_fails(cukiln_catalog_table(NULL, &(cukiln_table_entry){0}), invalid, "NULL");
    assert_fails(cukiln_open_catalog(NULL, NULL, &runtime), invalid, "NULL");
    cukiln_catalog_close(catalog);
    cukiln_catalog_close(NULL);
}

CASE(an_image_is_what_a_runtime_would_load)
{
    cukiln_catalog *catalog = open_fixture();
    cukiln_image cubin;
    cukiln_image ptx;
    cukiln_identity resolved;
    assert_ok(cukiln_catalog_image(catalog, 1, 86, 13000, NULL, &cubin));
    setenv("CUKILN_FORCE_PTX_JIT", "vector", 1);
    assert_ok(cukiln_catalog_image(catalog, 1, 86, 13000,
                                   &(cukiln_options){.size = sizeof(cukiln_options), .tier_limit = {75, 0}},
                                   &ptx));
    unsetenv("CUKILN_FORCE_PTX_JIT");
    cukiln_catalog_close(catalog);
    assert_int_equal(fake_counts().calls, 0);

    assert_ok(open_on("86", DEFAULTS));
    assert_ok(cukiln_resolve(runtime, area_of(&fixture, 1), &resolved));
    assert_memory_equal(&cubin.identity, &resolved, sizeof resolved);
    assert_memory_equal(ck_sha256(cubin.bytes, cubin.size).bytes, resolved.sha256, sizeof resolved.sha256);
    assert_true(ptx.identity.kind == CUKILN_KIND_PTX && strlen(ptx.bytes) == ptx.size);
    assert_holds(ptx.bytes, ".target sm_75");
    cukiln_image_free(&cubin);
    cukiln_image_free(&ptx);
    cukiln_image_free(&ptx);
    cukiln_image_free(NULL);
}

CASE(an_image_of_ptx_brings_its_options)
{
    struct CUmod_st *module;
    cukiln_image image;
    fixture = make_fixture(&arena, "demo", (struct sketch[]){{.name = "k", "90", .jit_options = "-O1"}, {0}});
    cukiln_catalog *catalog = open_fixture();
    assert_ok(cukiln_catalog_image(catalog, 0, 90, 13000, NULL, &image));
    assert_ok(cukiln_open_catalog(catalog, NULL, &runtime));
    assert_int_equal(cuModuleLoadDataEx(&module,
                                        memcpy(ck_alloc(&arena, image.size, 1), image.bytes, image.size), 0,
                                        NULL, NULL),
                     0);
    assert_string_equal(fake_last_options(), "-O1");
    cuModuleUnload(module);
    cukiln_image_free(&image);
    close_both(catalog);
}

CASE(no_image_comes_of_a_wrong_request_or_of_damage)
{
    const struct ck_bytes file = table_file();
    cukiln_catalog *catalog;
    cukiln_image image;
    assert_ok(cukiln_catalog_open_bytes(file.data, file.size, digest(), &catalog));
    assert_fails(cukiln_catalog_image(catalog, 0, 70, 13000, NULL, &image), CUKILN_ERROR_NO_ARTIFACT,
                 "sm_70");
    assert_fails(cukiln_catalog_image(catalog, 0, 90, 11000, NULL, &image), CUKILN_ERROR_DRIVER_TOO_OLD,
                 "11.0");
    assert_fails(cukiln_catalog_image(catalog, 0, 9, 580, NULL, &image), CUKILN_ERROR_INVALID_ARGUMENT,
                 "86 and 12080");
    assert_fails(cukiln_catalog_image(catalog, 2, 90, 13000, NULL, &image), CUKILN_ERROR_INVALID_ARGUMENT,
                 "no area 2");
    assert_fails(cukiln_catalog_image(NULL, 0, 90, 13000, NULL, &image), CUKILN_ERROR_INVALID_ARGUMENT,
                 "NULL");
    ((char *)file.data)[fixture.areas[0].blob->payloads[4].parts[CK_PART_MAIN].offset + 12] ^= 1;
    assert_fails(cukiln_catalog_image(catalog, 0, 86, 13000, NULL, &image), CUKILN_ERROR_DAMAGED,
                 "sm_86.cubin");
    assert_null(image.bytes);
    cukiln_catalog_close(catalog);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(listing_asks_the_driver_nothing),
        TEST(a_listed_handle_launches),
        TEST(a_file_stays_pinned_after_it_is_listed),
        TEST(a_digest_is_taken_in_either_case_and_with_a_newline),
        TEST(only_one_whole_table_opens),
        TEST(an_index_past_the_end_is_refused),
        TEST(an_image_is_what_a_runtime_would_load),
        TEST(an_image_of_ptx_brings_its_options),
        TEST(no_image_comes_of_a_wrong_request_or_of_damage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
