#include "code/compare.h"

#include "code/cubin.h"
#include "syntax/ptx.h"
#include "syntax/symbol.h"

#include <string.h>

/* The next line of code, or NULL. Debugging sections come last, and end the code. */
static const char *next_code_line(struct ck_arena *arena, char **rest)
{
    for (const char *line; (line = strsep(rest, "\n"));) {
        line = ck_ptx_skip_space(line, strchr(line, '\0'));
        if (ck_starts_with(line, ".section") && strstr(line, ".debug_"))
            break;
        if (*line && !ck_starts_with(line, ".file"))
            return ck_without_path_names(arena, line);
    }
    return NULL;
}

bool ck_ptx_same_code(struct ck_arena *arena, struct ck_bytes ours, struct ck_bytes theirs)
{
    char *our_rest = ck_copy(arena, ours.data, ours.size);
    char *their_rest = ck_copy(arena, theirs.data, theirs.size);
    for (;;) {
        const char *our_line = next_code_line(arena, &our_rest);
        const char *their_line = next_code_line(arena, &their_rest);
        if (!our_line && !their_line)
            return true;
        if (!our_line || !their_line || strcmp(our_line, their_line) != 0)
            return ck_error("it has \"%.200s\" where the compiler's has \"%.200s\"",
                            our_line ? our_line : "its end", their_line ? their_line : "its end");
    }
}

/* The static kernels of two linked files may have one name. */
static int compare_sections(const void *left, const void *right)
{
    const struct ck_cubin_section *a = left;
    const struct ck_cubin_section *b = right;
    const int order = strcmp(a->name, b->name);
    return order ? order : (a->contents.data > b->contents.data) - (a->contents.data < b->contents.data);
}

static ck_cubin_sections code_sections(struct ck_arena *arena, struct ck_bytes cubin)
{
    ck_cubin_sections all = {0};
    ck_cubin_sections list = {0};
    ck_cubin_read_sections(arena, cubin, &all);
    CK_EACH (struct ck_cubin_section, section, all) {
        section->name = ck_without_path_names(arena, section->name);
        if (ck_starts_with_any(section->name, ".text. .nv.constant .nv.global .nv.shared"))
            CK_PUSH(arena, list) = *section;
    }
    CK_SORT(list, compare_sections);
    return list;
}

bool ck_cubin_same_code(struct ck_arena *arena, struct ck_bytes ours, struct ck_bytes theirs)
{
    const ck_cubin_sections our_list = code_sections(arena, ours);
    const ck_cubin_sections their_list = code_sections(arena, theirs);
    for (size_t i = 0; i < our_list.count && i < their_list.count; i++) {
        const struct ck_cubin_section *a = &our_list.items[i];
        const struct ck_cubin_section *b = &their_list.items[i];
        if (strcmp(a->name, b->name) != 0)
            return ck_error("it has the section %s where the compiler's has %s", a->name, b->name);
        if (a->size != b->size || a->contents.size != b->contents.size ||
            memcmp(a->contents.data, b->contents.data, a->contents.size) != 0)
            return ck_error("its section %s differs from the compiler's", a->name);
    }
    return our_list.count == their_list.count ||
           ck_error("it has %zu sections of code and data, and the compiler's has %zu", our_list.count,
                    their_list.count);
}
