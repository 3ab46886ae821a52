#include "frontend/frontend.h"

struct ck_bytes compiled_join(struct ck_arena *arena, const struct compiled *compiled)
{
    struct ck_text text = ck_text(arena);
    ck_append(&text, compiled->ptx.data, compiled->ptx.size + 1);
    ck_print(&text, "%s", compiled->declarations ? compiled->declarations : "");
    return ck_text_bytes(&text);
}

void compiled_split(struct ck_bytes joined, struct compiled *compiled)
{
    compiled->ptx = ck_string_bytes(joined.data);
    compiled->declarations = compiled->ptx.size < joined.size ? joined.data + compiled->ptx.size + 1 : NULL;
}
