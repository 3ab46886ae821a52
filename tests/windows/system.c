/* What is particular to Windows: BCrypt, Unicode and long paths, variables, and threads. */
#include "loader/harness.h"

#include "os/os.h"

#include <stdatomic.h>
#include <stdio.h>

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

/* No one code page has all of these, and the last takes two UTF-16 units. */
#define UNICODE_NAME "é ядро 核 \U0001F525"
#define WIDE_UNICODE_NAME L"é ядро 核 \U0001F525"

CASE(bcrypt_gives_the_standards_digests)
{
    assert_string_equal(ck_hex(ck_sha256("", 0)).text,
                        "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855");
    struct ck_hasher hasher = ck_hasher();
    ck_hash_bytes(&hasher, "a", 1);
    ck_hash_bytes(&hasher, "bc", 2);
    assert_string_equal(ck_hex(ck_hash_end(&hasher)).text,
                        "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

static void write_table(const wchar_t *path)
{
    HANDLE file = CreateFileW(path, GENERIC_WRITE, 0, NULL, CREATE_ALWAYS, 0, NULL);
    assert_ptr_not_equal(file, INVALID_HANDLE_VALUE);
    for (size_t i = 0; i < fixture.table.area_count; i++)
        assert_true(
            WriteFile(file, fixture.packed[i].data, (DWORD)fixture.packed[i].size, &(DWORD){0}, NULL));
    CloseHandle(file);
}

CASE(a_path_is_utf8_and_its_file_may_be_deleted_while_it_is_open)
{
    write_table(WIDE_UNICODE_NAME L".cukiln");
    assert_ok(cukiln_open_file(&fixture.table, UNICODE_NAME ".cukiln", NULL, &runtime));
    assert_true(DeleteFileW(WIDE_UNICODE_NAME L".cukiln"));
    assert_holds(saxpy(), "sm_90");
    cukiln_close(runtime);
    assert_fails(cukiln_open_file(&fixture.table, UNICODE_NAME ".cukiln", NULL, &runtime), CUKILN_ERROR_FILE,
                 UNICODE_NAME ".cukiln");
    assert_fails(cukiln_open_file(&fixture.table, "caf\xE9", NULL, &runtime), CUKILN_ERROR_FILE, "not UTF-8");
    assert_fails(cukiln_open_file(&fixture.table, "NUL", NULL, &runtime), CUKILN_ERROR_FILE, "not a regular");
}

CASE(a_path_may_be_longer_than_max_path)
{
    char name[251] = {0};
    memset(name, 'n', sizeof name - 1);
    wchar_t folder[MAX_PATH];
    wchar_t wide[4 * MAX_PATH];
    GetCurrentDirectoryW(MAX_PATH, folder);
    swprintf(wide, CK_COUNT(wide), L"\\\\?\\%ls\\%s", folder, name);
    assert_true(wcslen(wide) > MAX_PATH);
    write_table(wide);

    const char *path = ck_format(&arena, "./%s", name);
    assert_ok(cukiln_open_file(&fixture.table, path, NULL, &runtime));
    assert_holds(saxpy(), "sm_90");
    assert_true(DeleteFileW(wide));

    /* Wine would open it without the prefix, which Windows demands. */
    char *absolute = ck_os_absolute_path(path);
    assert_memory_equal(absolute, "\\\\?\\", 4);
    free(absolute);
    absolute = ck_os_absolute_path(ck_format(&arena, "//server/share/%s", name));
    assert_string_equal(absolute, ck_format(&arena, "\\\\?\\UNC\\server\\share\\%s", name));
    free(absolute);
}

CASE(variables_are_the_processs_own_and_not_the_c_runtimes_copy)
{
    SetEnvironmentVariableW(L"CUKILN_LOG_FILE", WIDE_UNICODE_NAME L".log");
    SetEnvironmentVariableW(L"CUKILN_FORCE_PTX_JIT", L"1");
    assert_ok(open_on("90", DEFAULTS));
    SetEnvironmentVariableW(L"CUKILN_LOG_FILE", NULL);
    SetEnvironmentVariableW(L"CUKILN_FORCE_PTX_JIT", NULL);
    assert_holds(saxpy(), "JIT");

    char log[4096] = {0};
    FILE *file = _wfopen(WIDE_UNICODE_NAME L".log", L"rb");
    assert_non_null(file);
    assert_true(fread(log, 1, sizeof log - 1, file) > 0);
    fclose(file);
    assert_true(DeleteFileW(WIDE_UNICODE_NAME L".log"));
    assert_holds(log, "system32\\nvcuda.dll");
    assert_holds(log, "loaded gemm.compute_90.ptx");
}

enum {
    THREADS = 4,
    ROUNDS = 10000
};

struct tally {
    struct ck_mutex lock;
    atomic_int arrived;
    int count;
};

/* It returns only if all the threads run at once. */
static void count_together(void *argument)
{
    struct tally *tally = argument;
    tally->arrived++;
    while (tally->arrived < THREADS)
        Sleep(1);
    for (int i = 0; i < ROUNDS; i++) {
        ck_os_lock(&tally->lock);
        tally->count++;
        ck_os_unlock(&tally->lock);
    }
}

CASE(threads_run_side_by_side)
{
    struct tally tally = {0};
    struct ck_thread threads[THREADS];
    ck_os_mutex_init(&tally.lock);
    assert_int_equal(ck_os_threads_start(threads, THREADS, count_together, &tally), THREADS);
    ck_os_threads_join(threads, THREADS);
    assert_int_equal(tally.count, THREADS * ROUNDS);
    assert_true(ck_os_try_lock(&tally.lock));
    assert_false(ck_os_try_lock(&tally.lock));
    ck_os_unlock(&tally.lock);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(bcrypt_gives_the_standards_digests),
        TEST(a_path_is_utf8_and_its_file_may_be_deleted_while_it_is_open),
        TEST(a_path_may_be_longer_than_max_path),
        TEST(variables_are_the_processs_own_and_not_the_c_runtimes_copy),
        TEST(threads_run_side_by_side),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
