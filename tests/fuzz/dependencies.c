/* A source's directives, and the way from the preprocessor's output to a depfile. */
#include "fuzz.h"

#include "emit/depfile.h"
#include "frontend/preprocessed.h"

void fuzz(struct ck_arena *arena, char *input, size_t size)
{
    struct ck_trace text = {0};
    const struct ck_bytes bytes = {input, size};
    REQUIRE(preprocessed_read(arena, bytes, "k.cu", &text).text.size <= size);
    preprocessed_read_log(arena, input, &text);
    struct ck_directives file = {".", ck_directives_of(arena, bytes)};
    ck_tested_headers(arena, (ck_directive_list){&file, 1, 1}, &text.lookups);
    for (size_t i = 0; i < text.headers.count; i++) {
        struct ck_text rule = ck_text(arena);
        if (!depfile_escape(&rule, text.headers.items[i]))
            continue;
        const char *path = text.headers.items[i];
        for (const char *at = ck_text_bytes(&rule).data; *at; at++) { /* read back as make does */
            REQUIRE(!strchr(" #:;|\n", *at));
            at += *at == '\\' || *at == '$';
            REQUIRE(*at == *path++);
        }
        REQUIRE(*path == '\0');
    }
}
