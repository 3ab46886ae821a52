#include "inspect/symbols.h"

#include "code/demangled.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define STATIC_PREFIX "__nv_static_"

enum {
    REFERENCE_SLOTS = 2 * (36 * 36 + 1), /* for S and T, with up to two digits of base 36 */
    LONGEST_EXPANSION = 1 << 24
};

/* Under -rdc, nvcc renames a static kernel __nv_static_N_ID_SYMBOL, where ID has N characters and differs
 * from build to build. */
static const char *without_static_prefix(const char *symbol)
{
    if (!ck_starts_with(symbol, STATIC_PREFIX))
        return symbol;
    char *end;
    const unsigned long length = strtoul(symbol + strlen(STATIC_PREFIX), &end, 10);
    return length < strlen(end) && length + 2 < strlen(end) ? end + length + 2 : symbol;
}

/* The slot of the back reference, such as S_, S1_ or T0_, that starts here; or -1. */
static int reference_slot(const char *at)
{
    if (*at != 'S' && *at != 'T')
        return -1;
    const size_t digits = strspn(at + 1, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    if (digits > 2 || at[1 + digits] != '_')
        return -1;
    const int number = digits == 0 ? 0 : (int)strtol(at + 1, NULL, 36) + 1;
    return 2 * number + (*at == 'T');
}

/* Back references let 200 characters demangle to terabytes, and the demangler takes no limit. Each stands for
 * no more than all that came before its first use, which bounds the result. */
static bool is_safe_to_demangle(const char *symbol)
{
    uint32_t sizes[REFERENCE_SLOTS] = {0};
    uint32_t total = 1;
    for (const char *at = symbol; *at && total < LONGEST_EXPANSION; at++) {
        const int slot = reference_slot(at);
        if (slot >= 0 && sizes[slot] == 0)
            sizes[slot] = total;
        total += slot >= 0 ? sizes[slot] : 1;
    }
    return total < LONGEST_EXPANSION;
}

const char *symbol_title(struct ck_arena *arena, const char *symbol)
{
    symbol = without_static_prefix(symbol);
    const char *title = is_safe_to_demangle(symbol) ? ck_demangle_kernel(arena, symbol) : "";
    return *title ? ck_without_hidden_scopes(arena, title) : symbol;
}

/* A kernel is never a member of a class, so its mangled name starts with its namespaces and itself, each as a
 * length and that many characters. Reading those needs no demangler, and so works for a name of any length.
 */
const char *symbol_family(struct ck_arena *arena, const char *symbol)
{
    symbol = without_static_prefix(symbol);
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
