/* Which artifact loads: tiers, SMs, drivers, options and variables. */
#include "loader/harness.h"

#include "support/file.h"
#include "table/kept_ptx.h"
#include "table/select.h"

#include <stdio.h>
#include <unistd.h>

static void expect(const char *artifacts, const char *sm, cukiln_options options, const char *loaded)
{
    make_table(artifacts);
    assert_ok(open_on(sm, options));
    assert_holds(saxpy(), loaded);
}

CASE(the_best_tier_and_its_exact_cubin_win)
{
    expect(USUAL, "75", DEFAULTS, "tier 75 sm_75");
    expect(USUAL, "86", DEFAULTS, "tier 80 sm_86");
    expect(USUAL, "89", DEFAULTS, "tier 80 JIT");
    expect(USUAL, "120", DEFAULTS, "tier 90 sm_120");
    expect("80 80:90 90", "90", DEFAULTS, "tier 90 JIT");
}

CASE(a_device_below_every_tier_is_told_the_fix)
{
    expect("80 80:80 90", "75", DEFAULTS, "NO_ARTIFACT");
    assert_string_equal(
        cukiln_error_message(),
        "area \"gemm\" has nothing for device 0 (Fake 0, sm_75): its tiers are 80, 90; add 75 to its tiers");
}

CASE(a_and_f_tiers_serve_only_their_own)
{
    expect("80 90a", "90", DEFAULTS, "tier 90a");
    expect("80 90a", "120", DEFAULTS, "tier 80");
    expect("100a", "103", DEFAULTS, "NO_ARTIFACT");
    expect("100f", "103", DEFAULTS, "tier 100f");
    expect("100f", "120", DEFAULTS, "NO_ARTIFACT");
    expect("101a 101a:110", "110", DEFAULTS, "tier 101a sm_110");
    expect("101f 101f:110", "110", DEFAULTS, "tier 101f sm_110");
    expect("101f", "103", DEFAULTS, "NO_ARTIFACT");
    expect("100 100f 100a", "100", DEFAULTS, "tier 100a");
    expect("100 100f 100a", "100", (cukiln_options){.tier_limit = {100, 'f'}}, "tier 100f");
}

CASE(compatible_cubins_are_opt_in_and_never_for_tegra)
{
    const cukiln_options compatible = {.compatible_cubins = true};
    expect("80 80:80", "86", DEFAULTS, "JIT");
    expect("80 80:80", "86", compatible, "sm_80");
    expect("80 80:80", "87", compatible, "JIT");
    expect("80 80:80 80:86 80:87", "89", compatible, "sm_86");
    expect("80 80:80", "90", compatible, "JIT");
}

static void open_built_by(struct sketch sketch, const char *sm, int driver)
{
    cukiln_close(runtime);
    fixture = make_fixture(&arena, "demo", (struct sketch[]){sketch, {0}});
    fake_reset((struct fake_config){.sms = sm, .version = driver});
    assert_ok(cukiln_open(&fixture.table, NULL, &runtime));
}

CASE(what_needs_a_newer_driver_never_reaches_it)
{
    open_built_by((struct sketch){.name = "gemm", "80 80:80", "8.8"}, "86", 12040);
    assert_string_equal(saxpy(), "CUKILN_ERROR_DRIVER_TOO_OLD");
    assert_holds(cukiln_error_message(), "needs a driver of CUDA 12.9, and this one is 12.4");
    assert_holds(cukiln_error_message(), "compatible_cubins to run its sm_80 cubin");

    open_built_by((struct sketch){.name = "gemm", "80 80:80", "9.0", 13000}, "80", 12080);
    assert_string_equal(saxpy(), "CUKILN_ERROR_DRIVER_TOO_OLD");
    assert_holds(cukiln_error_message(), "sm_80.cubin needs a driver of CUDA 13.0");
    assert_int_equal(fake_counts().loads, 0);

    open_built_by((struct sketch){.name = "gemm", "80 80:80", "7.0", 13000}, "80", 12080);
    assert_holds(saxpy(), "JIT");
}

CASE(jit_can_be_forced_or_forbidden)
{
    expect(USUAL, "86", (cukiln_options){.force_ptx_jit = true}, "tier 80 JIT");
    expect(USUAL, "89", (cukiln_options){.forbid_ptx_jit = true}, "JIT_FORBIDDEN");
    expect("75 -80 80:80", "80", (cukiln_options){.force_ptx_jit = true}, "NO_ARTIFACT");
    assert_holds(cukiln_error_message(), "withheld");
    expect("75 -80 80:80", "86", DEFAULTS, "NO_ARTIFACT");
    expect("-80 90 90:90", "90", (cukiln_options){.tier_limit = {80, 0}}, "NO_ARTIFACT");
    assert_holds(cukiln_error_message(), "every-tier");
    expect("90 90:90", "90", (cukiln_options){.tier_limit = {80, 0}}, "TIER_LIMIT");
    assert_fails(open_on("90", (cukiln_options){.force_ptx_jit = true, .forbid_ptx_jit = true}),
                 CUKILN_ERROR_INVALID_ARGUMENT, "both");
}

static void expect_under(const char *name, const char *value, cukiln_options options, const char *loaded)
{
    setenv(name, value, 1);
    assert_ok(open_on("90", options));
    unsetenv(name); /* they are read once */
    assert_holds(saxpy(), loaded);
}

CASE(variables_steer_selection)
{
    static const char *const cases[][3] = {
        {"CUKILN_FORCE_PTX_JIT", "1", "tier 90 JIT"},
        {"CUKILN_FORCE_PTX_JIT", " 1\r", "tier 90 JIT"},
        {"CUKILN_FORCE_PTX_JIT", "0", "sm_90"},
        {"CUKILN_FORCE_PTX_JIT", "", "sm_90"},
        {"CUKILN_FORCE_PTX_JIT", "vector", "sm_90"},
        {"CUKILN_FORCE_PTX_JIT", "vector,demo.gemm", "JIT"},
        {"CUKILN_FORCE_PTX_JIT", "other.gemm", "sm_90"},
        {"CUDA_FORCE_PTX_JIT", "1", "tier 90 JIT"},
        {"CUKILN_TIER", "80", "tier 80 JIT"},
        {"CUKILN_TIER", "8.6", "tier 80 JIT"},
        {"CUKILN_TIER", "gemm:75,80", "tier 75"},
        {"CUKILN_TIER", "vector:75", "tier 90 sm_90"},
        {"CUDA_DISABLE_PTX_JIT", "1", "tier 90 sm_90"},
    };
    for (size_t i = 0; i < CK_COUNT(cases); i++)
        expect_under(cases[i][0], cases[i][1], DEFAULTS, cases[i][2]);
    expect_under("CUKILN_TIER", "80", (cukiln_options){.tier_limit = {75, 0}}, "tier 75");
    expect_under("CUKILN_TIER", "75", (cukiln_options){.tier_limit = {80, 0}}, "tier 75");
    expect_under("CUKILN_TIER", "75", (cukiln_options){.ignore_environment = true}, "tier 90");
    expect_under("CUDA_DISABLE_PTX_JIT", "1", (cukiln_options){.tier_limit = {80, 0}}, "JIT_FORBIDDEN");
}

CASE(malformed_variables_fail_open)
{
    static const char *const cases[][2] = {
        {"CUKILN_FORCE_PTX_JIT", "2"},
        {"CUKILN_FORCE_PTX_JIT", "True"},
        {"CUKILN_FORCE_PTX_JIT", "a.b.c"},
        {"CUKILN_FORCE_PTX_JIT", "vector,demo.gem"},
        {"CUKILN_TIER", "demo.GEMM:80"},
        {"CUKILN_TIER", "12"},
        {"CUKILN_TIER", "800"},
        {"CUKILN_TIER", ":80"},
        {"CUKILN_TIER", "gemm"},
        {"CUKILN_LOG", "yes"},
        {"CUKILN_LOG_FILE", "/nowhere/log"},
    };
    for (size_t i = 0; i < CK_COUNT(cases); i++) {
        setenv(cases[i][0], cases[i][1], 1);
        assert_fails(open_on("90", DEFAULTS), CUKILN_ERROR_ENVIRONMENT, cases[i][0], cases[i][1]);
        assert_null(runtime);
        unsetenv(cases[i][0]);
    }
    setenv("CUKILN_FORCE_PTX_JIT", "gemm", 1);
    assert_fails(open_on("90", (cukiln_options){.forbid_ptx_jit = true}), CUKILN_ERROR_ENVIRONMENT, "both",
                 "gemm");
}

static const char *saxpy_with_kept(const char *path, const char *text)
{
    FILE *file = fopen(path, "wb");
    assert_true(file && fputs(text, file) >= 0 && fclose(file) == 0);
    const char *loaded = saxpy();
    unlink(path);
    return loaded;
}

CASE(only_forced_jit_takes_kept_ptx_and_only_the_recorded_one)
{
    const struct sketch sketches[] = {{.name = "gemm", "-80 80:80", .text = ".entry saxpy() {}\n"}, {0}};
    fixture = make_fixture(&arena, "demo", sketches);
    const struct ck_label path = ck_kept_ptx_name("gemm", fixture.areas[0].artifacts.items);
    const char *ptx = ".version 8.0\n.target sm_80\n.entry saxpy() {}\n";
    setenv("CUKILN_PTX_DIR", ".", 1);
    assert_ok(open_on("90", DEFAULTS));
    assert_holds(saxpy_with_kept(path.text, ptx), "NO_ARTIFACT");
    assert_ok(open_on("80", (cukiln_options){.force_ptx_jit = true, .ignore_environment = true}));
    assert_holds(saxpy_with_kept(path.text, ptx), "NO_ARTIFACT");
    assert_ok(open_on("80", (cukiln_options){.force_ptx_jit = true}));
    assert_holds(saxpy(), "ERROR_FILE");
    assert_holds(saxpy_with_kept(path.text, ".version 8.0\n.target sm_75\n.entry saxpy() {}\n"), "DAMAGED");
    assert_int_equal(fake_counts().loads, 0);
    assert_holds(saxpy_with_kept(path.text, ptx), "tier 80 JIT");
}

static void collect(void *text, const char *line)
{
    ck_print(text, "%s\n", line);
}

CASE(the_log_says_that_jit_ran_why_and_for_how_long)
{
    char path[] = "/tmp/cukiln-log-XXXXXX";
    close(mkstemp(path));
    setenv("CUKILN_LOG_FILE", path, 1);
    setenv("CUKILN_TIER", "absent:75,other.mine:75,dmeo.gemm:80", 1);
    struct ck_text log = ck_text(&arena);
    expect(USUAL, "89", (cukiln_options){.log = collect, .log_user = &log}, "JIT");
    struct ck_bytes file;
    assert_true(ck_read_file(&arena, path, SIZE_MAX, &file));
    unlink(path);

    const char *parts[] = {"device 0 (Fake 0, sm_89)",
                           (CK_OS_DRIVER_LIBRARY ", CUDA 13.0"),
                           "CUKILN_TIER=absent:75",
                           "no such area: absent:75, dmeo.gemm:80\n",
                           "loaded gemm.compute_80.ptx sha256 ",
                           "no cubin for sm_89: add 89",
                           " ms, JIT "};
    for (size_t i = 0; i < CK_COUNT(parts); i++) {
        assert_holds(log.data, parts[i]);
        assert_holds(file.data, parts[i]);
    }
    assert_holds(log.data, ck_hex(ck_digest_at(fixture.table.digest)).text);
}

CASE(the_report_has_every_area_and_keeps_the_last_failure)
{
    expect("90a", "86", DEFAULTS, "NO_ARTIFACT");
    cukiln_fail(CUKILN_ERROR_DRIVER, "the caller's failure");
    char text[2000];
    const size_t length = cukiln_report(runtime, text, sizeof text);
    assert_int_equal(length, strlen(text));
    assert_holds(text, "\"gemm\" has nothing");
    assert_holds(text, "\"vector\" would load compute_80.sm_86.cubin");
    assert_string_equal(cukiln_error_message(), "the caller's failure");
    assert_int_equal(cukiln_report(runtime, text, 6), length);
    assert_string_equal(text, "table");
    assert_int_equal(cukiln_report(runtime, NULL, 0), length);
    assert_int_equal(cukiln_report(NULL, text, sizeof text), 0);
}

/* The rule as docs/targets.md words it, written with no regard for speed or for the loader's code. */
static bool model_is_tegra(uint32_t sm)
{
    return sm == 87 || sm == 110;
}

static bool model_shares_code(uint32_t older, uint32_t sm)
{
    return older == sm ||
           (older < sm && older / 10 == sm / 10 && !model_is_tegra(older) && !model_is_tegra(sm));
}

static bool model_runs(cukiln_tier tier, uint32_t sm)
{
    return tier.suffix == 'a'   ? tier.number == sm
           : tier.suffix == 'f' ? model_shares_code(tier.number, sm)
                                : tier.number <= sm;
}

static double model_rank(cukiln_tier tier)
{
    return tier.number + (tier.suffix == 'a' ? 0.2 : tier.suffix == 'f' ? 0.1 : 0);
}

static const struct ck_artifact *model_select(const struct ck_area *area, const struct ck_request *request)
{
    const struct ck_artifact *end = area->artifacts.items + area->artifacts.count;
    const struct ck_policy policy = request->policy;
    double best = 0;
    for (const struct ck_artifact *a = area->artifacts.items; a < end; a++)
        if (model_runs(a->tier, request->sm) && model_rank(a->tier) > best &&
            (!policy.tier_limit.number || model_rank(a->tier) <= model_rank(policy.tier_limit)))
            best = model_rank(a->tier);
    for (uint32_t sm = request->sm + 1; sm-- > 0;) {
        const bool allowed =
            sm == 0 ? !policy.forbid_jit
                    : !policy.force_jit && (sm == request->sm ||
                                            (policy.compatible_cubins && model_shares_code(sm, request->sm)));
        for (const struct ck_artifact *a = area->artifacts.items; allowed && a < end; a++)
            if (model_rank(a->tier) == best && a->sm == sm && a->shipped && a->min_driver <= request->driver)
                return a;
    }
    return NULL;
}

static const uint32_t all_sms[] = {70, 75, 80, 86, 87, 89, 90, 100, 103, 110, 120, 121, 130};
static const cukiln_tier all_tiers[] = {{0, 0},     {75, 0},    {80, 0},    {86, 0},    {90, 0},
                                        {90, 'a'},  {100, 0},   {100, 'f'}, {100, 'a'}, {103, 0},
                                        {110, 'f'}, {120, 'f'}, {121, 'a'}};

/* Some of its tiers have no PTX, not even withheld. */
static struct ck_area random_area(uint64_t *seed)
{
    struct ck_area area = {.name = "area"};
    for (size_t t = 1; t < CK_COUNT(all_tiers); t++) {
        if (next_random(seed) % 3)
            continue;
        struct ck_artifact artifact = {.tier = all_tiers[t], .kind = CUKILN_KIND_PTX};
        artifact.min_driver = next_random(seed) % 2 ? 12090 : 13000;
        artifact.shipped = next_random(seed) % 4;
        if (next_random(seed) % 5)
            ck_area_add_artifact(&arena, &area, artifact);
        for (size_t s = 0; s < CK_COUNT(all_sms); s++) {
            artifact = (struct ck_artifact){all_tiers[t], CUKILN_KIND_CUBIN, all_sms[s], .shipped = true};
            artifact.min_driver = next_random(seed) % 2 ? 12000 : 13000;
            if (model_runs(all_tiers[t], all_sms[s]) && next_random(seed) % 2)
                ck_area_add_artifact(&arena, &area, artifact);
        }
    }
    return area;
}

CASE(selection_agrees_with_a_naive_model)
{
    static const uint32_t drivers[] = {12040, 12090, 13000};
    uint64_t seed = 1;
    size_t served = 0;
    for (int round = 0; round < 60; round++) {
        const struct ck_area area = random_area(&seed);
        for (size_t i = 0; i < CK_COUNT(all_sms) * CK_COUNT(all_tiers) * CK_COUNT(drivers) * 6; i++) {
            const size_t rest = i / 6 / CK_COUNT(drivers);
            const struct ck_request request = {
                all_sms[rest % CK_COUNT(all_sms)],
                drivers[i / 6 % CK_COUNT(drivers)],
                "a device",
                {all_tiers[rest / CK_COUNT(all_sms)], i % 3 == 1, i % 3 == 2, i % 6 >= 3, false}};
            const struct ck_artifact *chosen;
            const cukiln_status status = ck_select(&area, &request, &chosen);
            assert_ptr_equal(chosen, model_select(&area, &request));
            assert_int_equal(status == CUKILN_OK, chosen != NULL);
            served += chosen != NULL;
        }
    }
    assert_true(served > 10000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_best_tier_and_its_exact_cubin_win),
        TEST(a_device_below_every_tier_is_told_the_fix),
        TEST(a_and_f_tiers_serve_only_their_own),
        TEST(compatible_cubins_are_opt_in_and_never_for_tegra),
        TEST(what_needs_a_newer_driver_never_reaches_it),
        TEST(jit_can_be_forced_or_forbidden),
        TEST(variables_steer_selection),
        TEST(malformed_variables_fail_open),
        TEST(only_forced_jit_takes_kept_ptx_and_only_the_recorded_one),
        TEST(the_log_says_that_jit_ran_why_and_for_how_long),
        TEST(the_report_has_every_area_and_keeps_the_last_failure),
        TEST(selection_agrees_with_a_naive_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
