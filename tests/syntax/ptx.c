/* PTX's lexer, and the two readers on top of it, which must find the same kernels. */
#include "check.h"

#include "code/ptx.h"
#include "inspect/kernel_sizes.h"
#include "syntax/ptx.h"

static const char *tokens_of(const char *text)
{
    ck_strings tokens = {0};
    for (struct ck_ptx_lexer lexer = ck_ptx_lexer(ck_string_bytes(text)); lexer.token.length > 0;
         ck_ptx_advance(&lexer))
        ck_strings_add(&arena, &tokens, ck_copy(&arena, lexer.token.text, lexer.token.length));
    return ck_strings_join(&arena, tokens, " ");
}

CASE(a_token_is_a_word_a_directive_or_a_sign)
{
    assert_string_equal(tokens_of("ld.param.u64\t%rd1,[k$0+8];\r\n"), "ld .param .u64 %rd1 , [ k$0 + 8 ] ;");
    assert_string_equal(tokens_of(".version 9.0"), ".version 9 .0");
    assert_string_equal(tokens_of("a/b /*/ c */ d // e \\\nf"), "a / b d f");
    assert_string_equal(tokens_of("a /* open"), "a");
}

CASE(a_string_ends_at_the_next_quote_as_in_ptxas)
{
    assert_string_equal(tokens_of(".file 1 \"C:\\dir\\\" a"), ".file 1 a");
    assert_string_equal(tokens_of("\"two\nlines // \" a \"open"), "a");
}

CASE(braces_in_comments_and_strings_do_not_count)
{
    struct ck_ptx_lexer lexer = ck_ptx_lexer(ck_string_bytes("{ {1/2} // }\n /* } */ \"}\" } next { {}"));
    assert_true(ck_ptx_skip_to_closing_brace(&lexer));
    assert_true(ck_ptx_take(&lexer, "}") && ck_ptx_take(&lexer, "next"));
    assert_false(ck_ptx_skip_to_closing_brace(&lexer));
    assert_int_equal(lexer.token.length, 0);
}

CASE(declarations_have_a_linkage_a_kind_and_a_name)
{
    struct ck_ptx_lexer lexer = ck_ptx_lexer(ck_string_bytes(
        ".version 8.0 .extern .func (.param .b32 r) vprintf\n(.param .b64 .ptr .global p);\n"
        ".visible .global .attribute(.managed) .align 4 .b8 v[2] = {1, 2}; .const .u32 $c = 1;\n"
        ".section .debug_info { .b8 1 .global } .entry k() .pragma \"a\"; { .shared .u32 s; } .weak .func "
        "f() {"));
    struct ck_text all = ck_text(&arena);
    for (struct ck_ptx_declaration d; ck_ptx_next_declaration(&lexer, &d);)
        ck_print(&all, "%.*s%.*s %.*s%s%s|", (int)d.linkage.length, d.linkage.text, (int)d.kind.length,
                 d.kind.text, (int)d.name.length, d.name.text, d.has_body ? " body" : "",
                 d.size ? "" : " cut");
    assert_string_equal(
        all.data,
        ".extern.func vprintf|.visible.global v body|.const $c body|.entry k body|.weak.func f body cut|");
}

CASE(space_is_skipped_only_up_to_the_end_that_is_given)
{
    const char *text = " /* a */ // b\n x";
    assert_string_equal(ck_ptx_skip_space(text, strchr(text, '\0')), "x");
    assert_ptr_equal(ck_ptx_skip_space(text, text + 2), text + 1);
    assert_ptr_equal(ck_ptx_skip_space(text, text + 7), text + 7);
}

CASE(the_build_and_the_size_report_find_the_same_kernels)
{
    const struct ck_bytes text = ck_string_bytes(".version 8.0\n.target sm_80\n.address_size 64\n"
                                                 ".file 1 \"dir\\\"\n"
                                                 ".entry/* named */a() .pragma \"nounroll\"; { ret; }\n"
                                                 ".extern .entry declared();\n"
                                                 ".global .u32 v[2] = {1, 2};\n"
                                                 "// .entry commented() { ret; }\n"
                                                 ".entry b() { ret; }\n");
    struct ck_ptx built;
    struct code_facts measured = {0};
    assert_true(ck_ptx_read(&arena, text, &built) && measure_ptx(&arena, text, &measured));
    assert_int_equal(built.kernels.count, 2);
    assert_int_equal(measured.kernels.count, 2);
    for (size_t i = 0; i < measured.kernels.count; i++) {
        assert_string_equal(built.kernels.items[i].symbol, i ? "b" : "a");
        assert_string_equal(measured.kernels.items[i].symbol, i ? "b" : "a");
        if (i == 1)
            assert_int_equal(measured.kernels.items[i].size, strlen(".entry b() { ret; }"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_token_is_a_word_a_directive_or_a_sign),
        cmocka_unit_test(a_string_ends_at_the_next_quote_as_in_ptxas),
        cmocka_unit_test(braces_in_comments_and_strings_do_not_count),
        cmocka_unit_test(declarations_have_a_linkage_a_kind_and_a_name),
        cmocka_unit_test(space_is_skipped_only_up_to_the_end_that_is_given),
        cmocka_unit_test(the_build_and_the_size_report_find_the_same_kernels),
    };
    return cmocka_run_group_tests(tests, NULL, free_arena);
}
