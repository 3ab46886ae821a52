/* Whatever the PTX inspector accepts must give an index that the loader's reader accepts. */
#include "fuzz.h"

#include "code/kernels.h"
#include "support/fixture.h"
#include "syntax/ptx.h"

/* The quick way to a closing brace must end where the way token by token does. */
static void check_lexer(struct ck_bytes text)
{
    struct ck_ptx_lexer quick = {0};
    size_t depth = 0;
    for (struct ck_ptx_lexer slow = ck_ptx_lexer(text); slow.token.length > 0; ck_ptx_advance(&slow)) {
        if (ck_span_is(slow.token, "{") && depth++ == 0) {
            quick = slow;
            ck_ptx_skip_to_closing_brace(&quick);
        } else if (ck_span_is(slow.token, "}") && depth > 0 && --depth == 0) {
            REQUIRE(quick.token.text == slow.token.text);
        }
    }
    REQUIRE(depth == 0 || quick.token.length == 0);

    quick = ck_ptx_lexer(text);
    for (struct ck_ptx_declaration found; ck_ptx_next_declaration(&quick, &found);)
        REQUIRE(found.size == 0 || strchr(";}", found.kind.text[found.size - 1]));
}

void fuzz(struct ck_arena *arena, char *input, size_t size)
{
    check_lexer(ck_string_bytes(input));
    const struct ck_bytes text = {input, size};
    struct ck_ptx ptx;
    if (!ck_ptx_read(arena, text, &ptx))
        return;
    struct ck_artifact artifact = {.tier = ptx.target, .kind = CUKILN_KIND_PTX, .min_driver = ptx.min_driver};
    struct ck_area area = {.name = "fuzzed"};
    ck_area_add_artifact(arena, &area, artifact);
    if (!ck_kernels_merge(arena, &ptx, 1, &area))
        return;
    const struct ck_packed packed = pack_area(arena, &area, &text, CK_COMPRESS_NONE);
    REQUIRE(ck_seal(arena, "table", &packed, 1, &(struct ck_table){0}));
}
