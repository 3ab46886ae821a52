/* The reader of symbols. Those with hidden scopes are as nvcc 13.0 wrote them. */
#include "check.h"

#include "cli/demangle_guard.h"
#include "syntax/symbol.h"

#include <sys/resource.h>

#define TILE "_ZN2ns4tileIfLi64EEEvPKT_i"
#define FILE_PREFIX "__nv_static_31__6b744ddd_4_b_cu_6c95d9ec_29906_"
#define ANONYMOUS "_ZN42_GLOBAL__N__6b744ddd_4_b_cu_6c95d9ec_299064noneEv"
#define DIGITS "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"

static const char *repeated(const char *text, size_t count)
{
    struct ck_text all = ck_text(&arena);
    while (count-- > 0)
        ck_print(&all, "%s", text);
    return all.data;
}

/* The pattern is repeated for each digit of a substitution's number, with that digit for each '#'. */
static const char *for_each_digit(const char *start, const char *pattern)
{
    struct ck_text symbol = ck_text(&arena);
    ck_print(&symbol, "%s", start);
    for (const char *digit = DIGITS; *digit; digit++)
        for (const char *at = pattern; *at; at++)
            ck_append(&symbol, *at == '#' ? digit : at, 1);
    return symbol.data;
}

CASE(a_kernel_has_a_signature_a_title_and_a_family)
{
    assert_string_equal(ck_demangle(&arena, TILE), "void ns::tile<float, 64>(float const*, int)");
    assert_string_equal(ck_demangle_kernel(&arena, TILE), "ns::tile<float, 64>(float const*, int)");
    assert_string_equal(ck_symbol_title(&arena, TILE), "ns::tile<float, 64>(float const*, int)");
    assert_string_equal(ck_symbol_family(&arena, TILE), "ns::tile");
    assert_string_equal(ck_symbol_family(&arena, "_ZL4lonei"), "lone");
    assert_int_equal(ck_length_before_parameters("k<(char)1>(void (*)(int))"), strlen("k<(char)1>"));
}

CASE(what_is_not_mangled_stands_for_itself)
{
    const char *const symbols[] = {"saxpy", "i", "", "_Z", "_Z99short", "__nv_static_99_short"};
    for (size_t i = 0; i < CK_COUNT(symbols); i++) {
        assert_string_equal(ck_demangle(&arena, symbols[i]), "");
        assert_string_equal(ck_symbol_title(&arena, symbols[i]), symbols[i]);
        assert_string_equal(ck_symbol_family(&arena, symbols[i]), symbols[i]);
    }
}

CASE(hidden_scopes_and_prefixes_are_left_out)
{
    assert_true(ck_is_mangled(FILE_PREFIX ANONYMOUS));
    assert_string_equal(ck_demangle(&arena, FILE_PREFIX ANONYMOUS), CK_ANONYMOUS_SCOPE "none()");
    assert_string_equal(ck_symbol_title(&arena, FILE_PREFIX ANONYMOUS), "none()");
    assert_string_equal(ck_symbol_family(&arena, FILE_PREFIX ANONYMOUS), "none");
    assert_string_equal(ck_without_abi_tags(&arena, ck_demangle(&arena, "_ZN2ns1kB2v1B1xEPA4_i")),
                        "ns::k(int (*) [4])");
    assert_string_equal(ck_without_path_names(&arena, ".text." FILE_PREFIX ANONYMOUS " 12"),
                        ".text.(file)_ZN(path)4noneEv 12");
}

CASE(a_variable_takes_the_name_that_its_source_gives_it)
{
    struct ck_global hidden = {.symbol = "_ZN31_INTERNAL_6b744ddd_4_b_cu_c95d92ns5countE"};
    assert_true(ck_global_name(&arena, &hidden) && ck_global_is_private(&hidden));
    assert_string_equal(hidden.name, "ns::count");
    struct ck_global plain = {.symbol = "gain"};
    assert_true(ck_global_name(&arena, &plain) && !ck_global_is_private(&plain));
    assert_string_equal(plain.name, "gain");
    assert_false(ck_global_name(&arena, &(struct ck_global){.symbol = "$str$1"}));
}

/* Without the guard, each of these takes the demangler days. */
CASE(a_name_that_demangles_to_terabytes_stays_mangled)
{
    const char *const endless[] = {
        for_each_digit("_Z1f1AIiiE", "S_IS#_S#_E"),
        for_each_digit("_Z1f1AIiiE", "S_IS000#_S000#_E"),
        ck_format(&arena, "_Z1fI%si%sEvv", repeated("Z1gI", 20), repeated("EvT_T_T_T_E1A", 20)),
        ck_format(&arena, "_Z1fIJ%sEEv%s%s", repeated("i", 100), repeated("DpFvT_", 8), repeated("E", 8)),
    };
    assert_int_equal(setrlimit(RLIMIT_CPU, &(struct rlimit){5, 5}), 0);
    guard_demangler();
    for (size_t i = 0; i < CK_COUNT(endless); i++)
        assert_string_equal(ck_symbol_title(&arena, endless[i]), endless[i]);
    const char *harmless = for_each_digit("_Z1f1APS_", "PS#_"); /* with as many references */
    assert_true(ck_starts_with(ck_symbol_title(&arena, harmless), "f(A, A*, A**,"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_kernel_has_a_signature_a_title_and_a_family),
        cmocka_unit_test(what_is_not_mangled_stands_for_itself),
        cmocka_unit_test(hidden_scopes_and_prefixes_are_left_out),
        cmocka_unit_test(a_variable_takes_the_name_that_its_source_gives_it),
        cmocka_unit_test(a_name_that_demangles_to_terabytes_stays_mangled),
    };
    return cmocka_run_group_tests(tests, NULL, free_arena);
}
