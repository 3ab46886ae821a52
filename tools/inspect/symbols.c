#include "inspect/symbols.h"

#include "code/demangled.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

const char *symbol_title(struct ck_arena *arena, const char *symbol)
{
    symbol = ck_without_file_prefix(symbol);
    const char *title = ck_demangle_kernel(arena, symbol);
    return *title ? ck_without_hidden_scopes(arena, title) : symbol;
}

/* A kernel is never a member of a class, so its mangled name starts with its namespaces and itself, each as a
 * length and that many characters. Reading those needs no demangler, and so works for a name of any length.
 */
const char *symbol_family(struct ck_arena *arena, const char *symbol)
{
    symbol = ck_without_file_prefix(symbol);
    if (!ck_starts_with(symbol, "_Z"))
        return symbol;
    const bool is_nested = symbol[2] == 'N';
    const char *at = symbol + (is_nested ? 3 : 2);
    ck_strings parts = {0};
    do {
        at += strspn(at, "L"); /* it marks internal linkage */
        char *name;
        const unsigned long length = strtoul(at, &name, 10);
        if (!isdigit((unsigned char)*at) || strnlen(name, length) < length)
            break;
        if (!ck_starts_with(name, "_GLOBAL__N_") && !ck_starts_with(name, "_INTERNAL_"))
            ck_strings_add(arena, &parts, ck_copy(arena, name, length));
        at = name + length;
    } while (is_nested);
    return parts.count > 0 ? ck_strings_join(arena, parts, "::") : symbol;
}
