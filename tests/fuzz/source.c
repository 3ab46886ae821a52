/* The lexer must end on any text, and the names that it finds reach generated code, so they must be words. */
#include "fuzz.h"

#include "syntax/source.h"

void fuzz(struct ck_arena *arena, char *input, size_t size)
{
    const char *end = input;
    for (struct ck_source_lexer lexer = ck_source_lexer(input); lexer.token.length > 0;
         ck_source_advance(&lexer)) {
        REQUIRE(lexer.token.text >= end);
        end = lexer.token.text + lexer.token.length;
    }
    REQUIRE(end <= input + size);

    const char *directives = ck_source_directives(arena, (struct ck_bytes){input, size});
    REQUIRE(!*directives || ck_starts_with(directives, "\nif ") || ck_starts_with(directives, "\ndefine "));

    const ck_kernel_heads heads = ck_source_kernel_heads(arena, input);
    CK_EACH (const struct ck_kernel_head, head, heads) {
        REQUIRE(ck_span_is(ck_word_at(head->name), head->name));
        for (size_t i = 0; i < head->parameters.count; i++)
            REQUIRE(ck_span_is(ck_word_at(head->parameters.items[i]), head->parameters.items[i]));
    }
}
