#include "inspect/symbols.h"

#include "syntax/symbol.h"

const char *symbol_title(struct ck_arena *arena, const char *symbol)
{
    return ck_symbol_title(arena, symbol);
}

const char *symbol_family(struct ck_arena *arena, const char *symbol)
{
    return ck_symbol_family(arena, symbol);
}
