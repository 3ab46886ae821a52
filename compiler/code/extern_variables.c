#include "code/extern_variables.h"

#include "code/demangled.h"

#include <string.h>

/* The compilers write each variable of a module on one line, which starts with its directives. */
static bool is_variable(const char *line)
{
    return ck_starts_with(line, ".global ") || ck_starts_with(line, ".const ");
}

static const char *next_line(const char *line)
{
    line = strchrnul(line, '\n');
    return *line ? line + 1 : line;
}

static struct ck_span symbol_on(const char *line)
{
    const char *end = line + strcspn(line, "[;=\n");
    const char *start = end;
    while (start[-1] != ' ')
        start--;
    return (struct ck_span){start, (size_t)(end - start)};
}

bool ck_may_have_extern_variables(const char *ptx)
{
    for (const char *line = ptx; *line; line = next_line(line)) {
        if (!is_variable(line) || line[strcspn(line, "=\n")] == '=')
            continue;
        const struct ck_span symbol = symbol_on(line);
        if (!memmem(symbol.text, symbol.length, "_INTERNAL_", strlen("_INTERNAL_")))
            return true;
    }
    return false;
}

bool ck_check_no_extern_variables(struct ck_arena *arena, const char *relocatable_ptx)
{
    ck_strings names = {0};
    for (const char *line = relocatable_ptx; *line; line = next_line(line)) {
        if (!ck_starts_with(line, ".extern ") || !is_variable(line + strlen(".extern ")))
            continue;
        const struct ck_span symbol = symbol_on(line);
        const char *name = ck_copy(arena, symbol.text, symbol.length);
        ck_strings_add(arena, &names, ck_is_mangled(name) ? ck_demangle(arena, name) : name);
    }
    return names.count == 0 ||
           ck_error(
               "%s %s declared extern and never defined, so the kernels would use zeros of their own. "
               "Each area is a module by itself: add the file with the definition to the area's sources, or "
               "drop \"extern\" if the host sets the value",
               ck_strings_join(arena, names, ", "), names.count == 1 ? "is" : "are");
}
