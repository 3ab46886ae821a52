/* The text has a line for each list: its letter, the kernel's symbol, and a tab before each item. */
#include "code/declarations.h"

#include "code/demangled.h"

#include <stdlib.h>
#include <string.h>

enum list_letter {
    NAMES = 'n',
    TYPES = 't',
    BUILTIN_TYPES = 'b',
    MEMBERS = 'm',
    STRUCT_TAGS = 's'
};

static void print_list(struct ck_text *text, enum list_letter letter, const char *symbol, ck_strings items)
{
    if (items.count > 0)
        ck_print(text, "%c%s\t%s\n", letter, symbol, ck_strings_join(text->owner, items, "\t"));
}

void ck_declaration_print(struct ck_text *text, const struct ck_declaration *declaration)
{
    print_list(text, NAMES, declaration->symbol, declaration->names);
    print_list(text, TYPES, declaration->symbol, declaration->types);
    print_list(text, BUILTIN_TYPES, declaration->symbol, declaration->builtin_types);
    print_list(text, MEMBERS, declaration->symbol, declaration->members);
    print_list(text, STRUCT_TAGS, declaration->symbol, declaration->struct_tags);
}

/* A list of another length is about some other function, or was misread. */
static void apply_list(const struct ck_kernel *kernel, enum list_letter letter, ck_strings items)
{
    if (items.count != kernel->layout.count)
        return;
    for (size_t i = 0; i < items.count; i++) {
        if (!*items.items[i])
            continue;
        if (letter == NAMES)
            kernel->declared[i].name = items.items[i];
        else if (letter == TYPES)
            kernel->layout.items[i].type = items.items[i];
        else if (letter == MEMBERS)
            kernel->declared[i].members = items.items[i];
        else if (letter == STRUCT_TAGS)
            kernel->declared[i].struct_tag = items.items[i];
        else
            kernel->declared[i].builtin_type = items.items[i];
    }
}

struct line {
    const char *symbol;
    enum list_letter letter;
    ck_strings items;
};

typedef CK_LIST(struct line) line_list;

CK_COMPARE_TEXT(compare_lines, struct line, symbol)

static line_list read_lines(struct ck_arena *arena, const char *text)
{
    line_list lines = {0};
    for (char *rest = ck_format(arena, "%s", text), *fields; (fields = strsep(&rest, "\n"));) {
        if (!*fields)
            continue;
        const char *head = strsep(&fields, "\t");
        struct line line = {*head ? head + 1 : head, (enum list_letter)head[0], {0}};
        while (fields)
            ck_strings_add(arena, &line.items, strsep(&fields, "\t"));
        CK_PUSH(arena, lines) = line;
    }
    CK_SORT(lines, compare_lines);
    return lines;
}

static void apply_lines(const struct ck_kernel *kernel, line_list lines)
{
    const struct line wanted = {.symbol = kernel->symbol};
    const struct line *line =
        lines.count ? bsearch(&wanted, lines.items, lines.count, sizeof wanted, compare_lines) : NULL;
    if (!line)
        return;
    while (line > lines.items && compare_lines(line - 1, &wanted) == 0)
        line--;
    for (; line < lines.items + lines.count && compare_lines(line, &wanted) == 0; line++)
        apply_list(kernel, line->letter, line->items);
}

static void mark_pointers(struct ck_arena *arena, const struct ck_kernel *kernel)
{
    for (size_t i = 0; i < kernel->layout.count; i++) {
        struct ck_parameter *parameter = &kernel->layout.items[i];
        const char *type = parameter->type ? parameter->type : "";
        const char *builtin = kernel->declared[i].builtin_type ? kernel->declared[i].builtin_type : "";
        parameter->is_pointer =
            parameter->size == sizeof(uint64_t) && !ck_type_is_function_pointer(type) &&
            (ck_type_is_data_pointer(arena, type) || ck_type_is_data_pointer(arena, builtin));
    }
}

void ck_declarations_apply(struct ck_arena *arena, const char *text, ck_kernels kernels)
{
    const line_list lines = read_lines(arena, text);
    CK_EACH (struct ck_kernel, kernel, kernels) {
        if (!kernel->declared)
            kernel->declared = ck_alloc(arena, kernel->layout.count + 1, sizeof *kernel->declared);
        kernel->signature = ck_demangle_kernel(arena, kernel->symbol);
        apply_list(kernel, TYPES, ck_parameter_types(arena, kernel->signature));
        apply_lines(kernel, lines);
        mark_pointers(arena, kernel);
    }
}
