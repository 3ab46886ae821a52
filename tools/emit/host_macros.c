#include "emit/host_macros.h"

#include <string.h>

/* A compiler only warns of a macro that is defined again, so the two texts are also compared. */
static const char check_definition[] =
    "#if !defined(CUKILN_CHECK_MACRO) && defined(__GNUC__)\n"
    "#define CUKILN_MACRO_TEXT(...) #__VA_ARGS__\n"
    "#ifdef __cplusplus\n"
    "#define CUKILN_CHECK_MACRO(a, b, message) \\\n"
    "    static_assert(!__builtin_strcmp(CUKILN_MACRO_TEXT(a), CUKILN_MACRO_TEXT(b)), message);\n"
    "#else\n"
    "#define CUKILN_CHECK_MACRO(a, b, message) \\\n"
    "    __extension__ _Static_assert(__extension__ !__builtin_strcmp(CUKILN_MACRO_TEXT(a), "
    "CUKILN_MACRO_TEXT(b)), "
    "message);\n"
    "#endif\n"
    "#endif\n";

static void print_macro(struct ck_text *text, const char *table, const char *macro)
{
    const int name = (int)strcspn(macro, "=(");
    const int head = (int)strcspn(macro, "=");
    const char *value = macro[head] ? macro + head + 1 : "1";
    const char *end = ck_ends_with(value, "\\") ? " /**/" : ""; /* which would continue the line */
    const bool is_comparable = !strstr(value, "//") && !strstr(macro, "...") && !strchr(value, '#') && !*end;
    if (is_comparable)
        ck_print(text,
                 "#if defined(%.*s) && defined(CUKILN_CHECK_MACRO)\n"
                 "CUKILN_CHECK_MACRO((%.*s), (%s), \"%.*s has another value in the kernels of %s\")\n"
                 "#else\n",
                 name, macro, head, macro, value, name, macro, table);
    ck_print(text, "#define %.*s %s%s\n%s", head, macro, value, end, is_comparable ? "#endif\n" : "");
}

struct ck_bytes with_host_macros(struct ck_arena *arena, struct ck_bytes header, const char *table,
                                 ck_strings macros)
{
    if (macros.count == 0)
        return header;
    struct ck_text text = ck_text(arena);
    ck_append(&text, header.data, header.size);
    ck_print(&text,
             "\n/* The macros that the kernels were compiled with. */\n"
             "#if !defined(CUKILN_MACROS_OF_%s) && !defined(CUKILN_NO_TABLE_MACROS)\n"
             "#define CUKILN_MACROS_OF_%s\n%s",
             table, table, check_definition);
    for (size_t i = 0; i < macros.count; i++)
        print_macro(&text, table, macros.items[i]);
    ck_print(&text, "#endif\n");
    return ck_text_bytes(&text);
}
