/* Kernels and variables are found by the names that their sources give them, and no name finds another. */
#include "loader/harness.h"

#include "table/signature.h"

/* As nvcc mangles them. The first are kernels of ggml. */
/* clang-format off */
static const char *const symbols[] = {
    "_Z11k_bin_bcastIXadL_ZN43_INTERNAL_0b325d74_12_binbcast_cup_6840010b6op_addEffEEfffJPKfEEvPKT0_PKT1_PT2_jjj5uint3SB_SB_SB_SB_jjjjjjjjjjjDpT3_",
    "_Z11k_bin_bcastIXadL_ZN43_INTERNAL_0b325d74_12_binbcast_cup_6840010b6op_addEffEEfffJPKfS2_EEvPKT0_PKT1_PT2_jjj5uint3SB_SB_SB_SB_jjjjjjjjjjjDpT3_",
    "_Z16dequantize_blockILi32ELi2EXadL_ZN42_INTERNAL_b2bba57f_11_convert_cup_ecf1720215dequantize_q4_0EPKvliR6float2EE6__halfEvS2_PT2_lll5uint3lll",
    "_Z10cpy_scalarIXadL_ZN37_INTERNAL_b3361c05_7_cpy_cup_bfba63e212cpy_1_scalarIf6__halfEEvPKcPcEEEvS4_S5_lllllllllllllll",
    "_Z10cpy_scalarIXadL_ZN37_INTERNAL_b3361c05_7_cpy_cup_bfba63e212cpy_1_scalarIffEEvPKcPcEEEvS3_S4_lllllllllllllll",
    "_Z9cpy_q_f32IXadL_ZN37_INTERNAL_b3361c05_7_cpy_cup_bfba63e214cpy_blck_q_f32IXadL_ZNS0_15dequantize_q4_0EPKvliR6float2EELi32EEEvPKcPcEELi32EEvS7_S8_lllllllllllllll",
    "_Z9cpy_q_f32IXadL_ZN37_INTERNAL_b3361c05_7_cpy_cup_bfba63e214cpy_blck_q_f32IXadL_ZNS0_15dequantize_q4_1EPKvliR6float2EELi32EEEvPKcPcEELi32EEvS7_S8_lllllllllllllll",
    "_Z13k_get_rows_kqIfXadL_ZN42_INTERNAL_acd95e4e_11_getrows_cup_f63e7a9315dequantize_q2_KIfEEvPKvlPT_iEEEvS3_PKiS5_ll5uint3mmmmmmmmm",
    "_Z12rms_norm_f32IfLi1024ELi4ELb1ELb1ELb0ELb0EfEvPKT_PS0_iiilllfPKflll5uint3S6_S6_S6_PKT6_lllS6_S6_S6_S6_f",
    "_Z12rms_norm_f32IfLi1024ELi4ELb1ELb1ELb1ELb0EfEvPKT_PS0_iiilllfPKflll5uint3S6_S6_S6_PKT6_lllS6_S6_S6_S6_f",
    "_Z17soft_max_back_f32PKfS0_Pfif",
    "_Z15unary_op_kernelIXadL_ZN39_INTERNAL_512c6b69_9_unary_cup_eb6d536611op_gelu_erfEfEEfEvPKT0_PS1_i",
    "_Z15unary_op_kernelIXadL_ZN39_INTERNAL_512c6b69_9_unary_cup_eb6d53667op_geluEfEEfEvPKT0_PS1_i",

    "_Z4overPKfm",
    "_Z4overPfm",
    "_Z3mapIXadL_ZN39_INTERNAL_db086dc1_9_host_n_cu_b714d95641_GLOBAL__N__db086dc1_9_host_n_cu_b714d9565twiceEfEEfEvPT0_",
    "_Z3mapIXadL_ZN39_INTERNAL_db086dc1_9_host_n_cu_b714d9566thriceEfEEfEvPT0_",
    "_Z6valuesILj64ELb1ELc97ELln1EL4Mode2EEvv",
    "_Z6valuesILj64ELb0ELc97ELl1EL4Mode2EEvv",
    "_Z4typeIPKfEvv",
    "_Z4typeIKPfEvv",
    "_Z4typeIfEvv",
    "_Z4typeIjEvv",
    "_Z4typeIaEvv",
    "_Z4typeIcEvv",
    "_Z4typeIlEvv",
    "_Z4typeIyEvv",
    "_Z4typeI3VecI6__halfLi4EEEvv",
    "_Z4typeIFfiEEvv",
    "_Z4typeI4halfEvv",
    "_Z4tileIfLi64EEvPT_",
    "_Z4tileIiLi64EEvPT_",
    "_Z4tileIiLi8EEvPT_",
    "_Z4pickIiLi0EEvPT_",
    "_ZN41_GLOBAL__N__db086dc1_9_host_n_cu_b714d9566hiddenEi",
    "_Z6hiddeni",
    "_ZN3lib2v24zeroEPi",
    "_ZN3lib6detail3oneEPi",
    "_Z5clearIN4cuda3std3__47complexIfEEEvPT_",
    "_Z5clearIN6thrust23THRUST_300001_SM_900_NS4pairEEvPT_",
    "_Z5clearIN4sm904TileEEvPT_",
    "_Z6taggedB2v1B5cxx11Pi",
    "_Z4castILi258EEvv",
    "_Z4castILi2EEvv",
    "_Z4twinIfEvPT_",
    "_Z4twinIfENSt9enable_ifILb1EvE4typeEPT_",
};
/* clang-format on */

static void open_text(const char *artifacts, const char *text)
{
    cukiln_close(runtime);
    runtime = NULL;
    fixture = make_fixture(&arena, "demo", (struct sketch[]){{.name = "k", artifacts, .text = text}, {0}});
    assert_ok(open_on("90", DEFAULTS));
}

static void open_symbols(void)
{
    struct ck_text text = ck_text(&arena);
    for (size_t i = 0; i < CK_COUNT(symbols); i++)
        ck_print(&text, ".entry %s() {}\n", symbols[i]);
    open_text("90", text.data);
}

/* The symbol that the driver was asked for, or the status's name. */
static const char *symbol_of(const char *name)
{
    struct CUfunc_st *function;
    const cukiln_status status = cukiln_function_named(runtime, "k", name, &function);
    if (status)
        return cukiln_status_name(status);
    const char *description = fake_describe(function);
    return ck_copy(&arena, description, strcspn(description, " "));
}

CASE(every_listed_name_finds_its_kernel)
{
    open_symbols();
    assert_int_equal(fixture.areas->kernels.count, CK_COUNT(symbols));
    CK_EACH (const struct ck_kernel, kernel, fixture.areas->kernels) {
        assert_string_equal(symbol_of(kernel->symbol), kernel->symbol);
        if (ck_starts_with(kernel->signature, "twin"))
            continue;
        assert_string_equal(symbol_of(ck_kernel_title(kernel)), kernel->symbol);
        assert_string_equal(symbol_of(ck_format(&arena, "void %s", kernel->signature)), kernel->symbol);
    }
    assert_fails(cukiln_kernel_named(runtime, "k", "twin<float>", &(cukiln_kernel){0}),
                 CUKILN_ERROR_AMBIGUOUS, "_Z4twinIfEvPT_", "_Z4twinIfENSt9enable_if");
}

CASE(names_are_spelled_as_in_the_source)
{
    static const char *const cases[][2] = {
        {"map<twice, float>", "5twiceEfEEfEv"},
        {"map<&thrice, float>(float *)", "6thriceEfEEfEv"},
        {"::map< ::twice,float >", "5twiceEfEEfEv"},
        {"map<<unnamed>::twice, float>", "5twiceEfEEfEv"},
        {"unary_op_kernel<op_gelu, float>", "7op_geluEf"},
        {"k_bin_bcast<op_add, float, float, float, const float *>", "fffJPKfEE"},
        {"k_bin_bcast<op_add, float, float, float, const float *, const float *>", "fffJPKfS2_EE"},
        {"cpy_scalar<cpy_1_scalar<float, half>>", "cpy_1_scalarIf6__half"},
        {"cpy_q_f32<cpy_blck_q_f32<dequantize_q4_1, 32>, 32>", "dequantize_q4_1"},
        {"k_get_rows_kq<float, dequantize_q2_K>", "dequantize_q2_KIf"},
        {"rms_norm_f32<float, 1024, 4, true, true, true, false, float>", "Li4ELb1ELb1ELb1ELb0Ef"},
        {"values<64, true, 'a', -1, 2>", "valuesILj64ELb1"},
        {"values<0x40UL, (bool)0, (char)97, (long)1, (Mode)2>", "valuesILj64ELb0"},
        {"values<0b1000000, 1, 97, (long)(-1), 2>(void)", "valuesILj64ELb1"},
        {"type<const float *>", "typeIPKf"},
        {"type<float *const>", "typeIKPf"},
        {"type<unsigned>", "typeIj"},
        {"type<std::uint32_t>", "typeIj"},
        {"type<int8_t>", "typeIa"},
        {"type<char>", "typeIc"},
        {"type<signed long int>", "typeIl"},
        {"type<int64_t>", "typeIl"},
        {"type<size_t>", "typeIy"},
        {"type<struct Vec<half, 4>>", "typeI3Vec"},
        {"type<struct half>", "typeI4half"},
        {"type<float>", "typeIf"},
        {"type<float(signed)>", "typeIFfi"},
        {"tile<float, (int)64>", "tileIfLi64"},
        {"values<(uint32_t)64, true, 97, -1, 2>", "valuesILj64ELb1"},
        {"lib::zero", "3lib2v24zero"},
        {"lib::v2::zero(int *)", "3lib2v24zero"},
        {"clear<cuda::std::complex<float>>", "7complexIf"},
        {"clear<thrust::pair>(thrust::pair *)", "NS4pair"},
        {"tagged", "6tagged"},
        {"tagged(int *)", "6tagged"},
        {"&tile<int, 8u>", "tileIiLi8"},
        {"pick", "pickIi"},
        {"over(const float *__restrict__, size_t)", "overPKfm"},
        {"over(float *, unsigned long int)", "overPfm"},
        {"hidden(int)", "_Z6hiddeni"},
        {"(anonymous namespace)::hidden(int)", "_GLOBAL__N_"},
    };
    open_symbols();
    for (size_t i = 0; i < CK_COUNT(cases); i++)
        assert_holds(ck_format(&arena, "%s for %s", symbol_of(cases[i][0]), cases[i][0]), cases[i][1]);
}

CASE(a_name_never_finds_another_kernel)
{
    static const char *const absent[] = {
        "map<twic, float>",
        "map<twice, double>",
        "map<twice, float, 1>",
        "map<float, twice>",
        "map<twice,, float>",
        "unary_op_kernel<op_gelu, const float>",
        "values<65, true, 'a', -1, 2>",
        "values<64, true, 'a', 1, 2>",
        "values<64, true, 'a', (2)-1, 2>",
        "values<64, true, 'a', ((2))-1, 2>",
        "values<64, true, 'a', -1u, 2>",
        "values<64, true, 'a', -1, (Other)2>",
        "values<6 4x, true, 'a', -1, 2>",
        "values<18446744073709551680, true, 'a', -1, 2>",
        "cast<(unsigned char)258>",
        "cast<(int)(unsigned char)258>",
        "cast<(bool)2>",
        "tile<float>",
        "pick<int>",
        "pick<>",
        "type<Vec<half>>",
        "k_bin_bcast<op_add, float, float, float>",
        "cpy_scalar<cpy_1_scalar<float>>",
        "zero",
        "lib::v1::zero",
        "lib::one",
        "clear<Tile>",
        "tagged[abi:v2]",
        "type<float *>",
        "type<const float>",
        "type<const float *const>",
        "type<int>",
        "type<unsigned char>",
        "type<long long>",
        "type<unsigned long>",
        "type<long double>",
        "type<__half>",
        "type<mine::size_t>",
        "type<Vec<half, 8>>",
        "type<Vec<float>>",
        "type<float(long)>",
        "tile<float, 8>",
        "tile<float, 064>",
        "tile<float",
        "tile<float)",
        "over(float *)",
        "over()",
        "ns::over",
        "void",
        "&",
        "<>",
    };
    static const char *const ambiguous[] = {
        "tile", "map", "values", "over", "hidden", "cpy_scalar<cpy_1_scalar>",
    };
    open_symbols();
    for (size_t i = 0; i < CK_COUNT(absent); i++)
        assert_holds(ck_format(&arena, "%s for %s", symbol_of(absent[i]), absent[i]), "ERROR_NOT_FOUND");
    for (size_t i = 0; i < CK_COUNT(ambiguous); i++)
        assert_holds(ck_format(&arena, "%s for %s", symbol_of(ambiguous[i]), ambiguous[i]),
                     "ERROR_AMBIGUOUS");
    assert_fails(cukiln_kernel_named(runtime, "k", "tile<int>", &(cukiln_kernel){0}), CUKILN_ERROR_NOT_FOUND,
                 "every template argument", "instantiate", "tile<int, 8>");
}

static size_t size_of(const char *variable)
{
    size_t size = 0;
    cukiln_global(runtime, area_of(&fixture, 0), variable, &(uint64_t){0}, &size);
    return size;
}

CASE(variables_are_found_by_their_source_names)
{
    open_text("90", ".const .b8 _ZN2ns4gainE[1];\n"
                    ".global .b8 _ZN41_GLOBAL__N__db086dc1_9_host_n_cu_b714d9566hiddenE[2];\n"
                    ".global .b8 _Z5tableIfLj4EE[3];\n"
                    ".global .b8 _Z5tableIfLj8EE[4];\n"
                    ".global .b8 plain[5];\n"
                    ".global .b8 _ZN12_GLOBAL__N_15plainE[6];\n"
                    ".entry k() {}\n");
    assert_int_equal(size_of("ns::gain"), 1);
    assert_int_equal(size_of("_ZN2ns4gainE"), 1);
    assert_int_equal(size_of("hidden"), 2);
    assert_int_equal(size_of("table<float, 8>"), 4);
    assert_int_equal(size_of("plain"), 5);
    const cukiln_area area = area_of(&fixture, 0);
    assert_fails(cukiln_global(runtime, area, "table", &(uint64_t){0}, NULL), CUKILN_ERROR_AMBIGUOUS,
                 "table<float, 4u>", "table<float, 8u>");
    assert_fails(cukiln_global(runtime, area, "ns::gian", &(uint64_t){0}, NULL), CUKILN_ERROR_NOT_FOUND,
                 "did you mean ns::gain");
}

CASE(every_listed_name_finds_its_variable)
{
    open_text("90", ".global .b8 _ZN35_INTERNAL_6b643b84_5_v_cup_01a3d9172ns2stE[1];\n"
                    ".global .b8 _ZN35_INTERNAL_6b643b84_5_v_cup_01a3d91712_GLOBAL__N_12stE[2];\n"
                    ".global .b8 __nv_static_28__36714316_7_v_v_cup_01a3d917_linked[3];\n"
                    ".global .b8 _ZZ5localfE5count[4];\n"
                    ".const .b8 _Z2tcI3TagIiEE[5];\n"
                    ".const .b8 _Z2tcIN12_GLOBAL__N_11HEE[6];\n"
                    ".global .b8 _Z2teIL1E1ELb1EE[7];\n"
                    ".global .b8 te[8];\n"
                    ".entry k() {}\n");
    assert_int_equal(fixture.areas->globals.count, 8);
    CK_EACH (const struct ck_global, global, fixture.areas->globals) {
        assert_null(strstr(global->name, "_"));
        assert_int_equal(size_of(global->name), global->size);
    }
    assert_fails(cukiln_global(runtime, area_of(&fixture, 0), "local", &(uint64_t){0}, NULL),
                 CUKILN_ERROR_NOT_FOUND, "no variable \"local\"");
}

CASE(deep_nesting_is_bounded)
{
    struct ck_text signature = ck_text(&arena);
    struct ck_text name = ck_text(&arena);
    for (int i = 0; i < 2000; i++) {
        ck_print(&signature, "%s", i < 1000 ? "a<" : i == 1000 ? "1u>" : ">");
        ck_print(&name, "%s", i < 1000 ? "a<" : i == 1000 ? "1>" : ">");
    }
    assert_int_equal(ck_signature_match(signature.data, signature.data), CK_MATCH_WHOLE);
    assert_int_equal(ck_signature_match(signature.data, name.data), CK_MATCH_NONE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_listed_name_finds_its_kernel),   TEST(names_are_spelled_as_in_the_source),
        TEST(a_name_never_finds_another_kernel),    TEST(variables_are_found_by_their_source_names),
        TEST(every_listed_name_finds_its_variable), TEST(deep_nesting_is_bounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
