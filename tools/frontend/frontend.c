#include "frontend/frontend.h"

#include <string.h>

struct ck_bytes compiled_join(struct ck_arena *arena, const struct compiled *compiled)
{
    const char *declarations = compiled->declarations ? compiled->declarations : "";
    struct ck_text text = ck_text(arena);
    ck_append(&text, declarations, strlen(declarations) + 1);
    ck_append(&text, compiled->output.data, compiled->output.size);
    return ck_text_bytes(&text);
}

void compiled_split(struct ck_bytes joined, struct compiled *compiled)
{
    const size_t length = strlen(joined.data);
    const size_t start = length < joined.size ? length + 1 : length;
    compiled->declarations = joined.data;
    compiled->output = (struct ck_bytes){joined.data + start, joined.size - start};
}
