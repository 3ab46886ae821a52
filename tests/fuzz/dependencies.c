/* From the preprocessor's line markers to a depfile. */
#include "fuzz.h"

#include "frontend/preprocessed.h"
#include "output/output.h"

void fuzz(struct ck_arena *arena, char *input, size_t size)
{
    const struct preprocessed text = preprocessed_read(arena, (struct ck_bytes){input, size});
    ck_included_names(arena, input);
    for (size_t i = 0; i < text.headers.count; i++) {
        struct ck_text rule = {.arena = arena};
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
