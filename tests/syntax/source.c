/* The reader of C++ source text. */
#include "check.h"

#include "syntax/source.h"

static const char *tokens_of(const char *text)
{
    ck_strings tokens = {0};
    for (struct ck_source_lexer lexer = ck_source_lexer(text); lexer.token.length > 0;
         ck_source_advance(&lexer))
        ck_strings_add(&arena, &tokens, ck_copy(&arena, lexer.token.text, lexer.token.length));
    return ck_strings_join(&arena, tokens, " ");
}

static const char *directives_of(const char *text)
{
    return ck_source_directives(&arena, ck_string_bytes(text));
}

/* Such as "ns::k(a,b)". */
static const char *heads_of(const char *text)
{
    const ck_kernel_heads heads = ck_source_kernel_heads(&arena, text);
    ck_strings lines = {0};
    CK_EACH (const struct ck_kernel_head, head, heads)
        ck_strings_add(&arena, &lines,
                       ck_format(&arena, "%s%s(%s)", head->scope, head->name,
                                 ck_strings_join(&arena, head->parameters, ",")));
    return ck_strings_join(&arena, lines, " ");
}

CASE(comments_part_tokens)
{
    assert_string_equal(tokens_of("a/*/ x */b$c/d // y\r\n::e"), "a b$c / d : : e");
    assert_string_equal(tokens_of("a // x \\\n y \\\r\n z\nb /* open"), "a b");
}

CASE(literals_hide_what_is_in_them)
{
    assert_string_equal(tokens_of("a \"x // \\\" y\" b '\"' c '\\'' d"), "a b c d");
    assert_string_equal(tokens_of("u8R\"end(x )\" \n /*)end\" a BAR\"(\" b"), "u8R a BAR b");
    assert_string_equal(tokens_of("don't\na \"open\nb"), "don a b");
}

CASE(a_quote_between_digits_starts_no_literal)
{
    assert_string_equal(tokens_of("1'000 + 0xab'cd'ef + x"), "1 ' 000 + 0xab ' cd ' ef + x");
}

CASE(directives_are_found_however_they_are_written)
{
    assert_string_equal(
        directives_of("#if A\n#include <b>\n # /* c */ elif/**/B\n%:define C 1 // d\n#ifdef E"),
        "\nif A\nif B\ndefine C 1  ");
    assert_string_equal(directives_of("\xef\xbb\xbf#def\\\r\nine A \\ \n 1\r#if B/*\n*/C"),
                        "\ndefine A  1\nif B C");
    assert_string_equal(directives_of("/*\n#if A\n*/ R\"(\n#if B\n)\"\nx #if C\n// \\\n#if D"), "");
}

CASE(a_head_has_its_scope_and_its_parameters_names)
{
    assert_string_equal(heads_of("namespace a::b { struct S {}; namespace { __global__ void j(int n) {} }\n"
                                 "__global__ void __launch_bounds__(64) k(const float *__restrict__ x) {} }\n"
                                 "template <class T> __global__ void t(T v) // one value\r\n{}"),
                        "a::b::(anonymous namespace)::j(n) a::b::k(x) t(v)");
    assert_string_equal(
        heads_of(
            "__global__ void k(unsigned int, P<int, 2> p, ns::T, int (*f)(int, int), int d = g(1, e)) {}"),
        "k(,p,,f,d)");
    assert_string_equal(heads_of("__global__ void declared(int a); /* __global__ void k(int b) {} */"), "");
}

CASE(heads_that_disagree_give_no_names)
{
    const ck_kernel_heads heads = ck_source_kernel_heads(
        &arena,
        "__global__ void k(int a) {} __global__ void k(float b) {} __global__ void k(int c, int d) {}");
    assert_int_equal(ck_kernel_heads_parameters(heads, "k", 1).count, 0);
    assert_string_equal(ck_strings_join(&arena, ck_kernel_heads_parameters(heads, "k", 2), " "), "c d");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(comments_part_tokens),
        cmocka_unit_test(literals_hide_what_is_in_them),
        cmocka_unit_test(a_quote_between_digits_starts_no_literal),
        cmocka_unit_test(directives_are_found_however_they_are_written),
        cmocka_unit_test(a_head_has_its_scope_and_its_parameters_names),
        cmocka_unit_test(heads_that_disagree_give_no_names),
    };
    return cmocka_run_group_tests(tests, NULL, free_arena);
}
