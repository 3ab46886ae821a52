#include "code/extern_variables.h"

#include "syntax/ptx.h"
#include "syntax/symbol.h"

static bool is_variable(struct ck_ptx_declaration declaration)
{
    return ck_span_is_one_of(declaration.kind, ".global .const");
}

bool ck_may_have_extern_variables(const char *ptx)
{
    struct ck_ptx_lexer lexer = ck_ptx_lexer(ck_string_bytes(ptx));
    for (struct ck_ptx_declaration found; ck_ptx_next_declaration(&lexer, &found);)
        if (is_variable(found) && found.linkage.length == 0 && !found.has_body &&
            !ck_is_static_symbol(found.name))
            return true;
    return false;
}

bool ck_check_no_extern_variables(struct ck_arena *arena, const char *relocatable_ptx)
{
    ck_strings names = {0};
    struct ck_ptx_lexer lexer = ck_ptx_lexer(ck_string_bytes(relocatable_ptx));
    for (struct ck_ptx_declaration found; ck_ptx_next_declaration(&lexer, &found);)
        if (is_variable(found) && ck_span_is(found.linkage, ".extern"))
            ck_strings_add(arena, &names,
                           ck_symbol_readable(arena, ck_copy(arena, found.name.text, found.name.length)));
    return names.count == 0 ||
           ck_error(
               "%s %s declared extern and never defined, so the kernels would use zeros of their own. "
               "Each area is a module by itself: add the file with the definition to the area's sources, or "
               "drop \"extern\" if the host sets the value",
               ck_strings_join(arena, names, ", "), names.count == 1 ? "is" : "are");
}
