#include "inspect/kernel_sizes.h"

#include "code/cubin.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define ENTRY ".entry"
#define SPACE " \t\r\n"

static int compare_symbols(const void *a, const void *b)
{
    return strcmp(((const struct kernel_size *)a)->symbol, ((const struct kernel_size *)b)->symbol);
}

static struct kernel_size *find_kernel(kernel_sizes kernels, const char *symbol)
{
    const struct kernel_size key = {symbol, 0};
    return kernels.count ? bsearch(&key, kernels.items, kernels.count, sizeof key, compare_symbols) : NULL;
}

static bool is_empty(ck_cubin_sections sections)
{
    CK_EACH (const struct ck_cubin_section, section, sections)
        if (ck_starts_with(section->name, ".text") || ck_starts_with(section->name, ".nv.global") ||
            ck_starts_with(section->name, ".nv.constant"))
            return false;
    return true;
}

/* A kernel's own sections end in its symbol: .text.SYMBOL, .nv.info.SYMBOL, .nv.constant0.SYMBOL and more. */
bool measure_cubin(struct ck_arena *arena, struct ck_bytes cubin, struct code_facts *facts)
{
    struct ck_cubin read;
    ck_cubin_sections sections = {0};
    if (!ck_cubin_read(arena, cubin, &read) || !ck_cubin_read_sections(arena, cubin, &sections))
        return false;
    *facts = (struct code_facts){.holds_ptx = read.holds_ptx, .is_empty = is_empty(sections)};
    CK_EACH (const struct ck_usage, usage, read.kernels)
        CK_PUSH(arena, facts->kernels) = (struct kernel_size){usage->symbol, 0};

    /* Sections may share their bytes, as those of SM 100 and later do, and each byte must count only once. */
    const char *counted_to = cubin.data;
    CK_EACH (const struct ck_cubin_section, section, sections) {
        const char *dot = strrchr(section->name, '.');
        if (!dot || section->contents.size == 0 || section->contents.data < counted_to)
            continue;
        struct kernel_size *kernel = find_kernel(facts->kernels, dot + 1);
        if (kernel) {
            kernel->size += section->contents.size;
            counted_to = section->contents.data + section->contents.size;
        }
    }
    return true;
}

/* Past the comment or the string that starts here, or else past this one character. */
static const char *step_over(const char *at)
{
    if (at[0] == '/' && at[1] == '/')
        return strchrnul(at, '\n');
    if (at[0] == '/' && at[1] == '*') {
        const char *end = strstr(at + 2, "*/");
        return end ? end + 2 : strchr(at, '\0');
    }
    if (at[0] != '"')
        return at + 1;
    const char *end = at + 1 + strcspn(at + 1, "\"\n");
    return *end ? end + 1 : end;
}

/* Past the brace that closes the one at `at`. NULL if none does. */
static const char *end_of_braces(const char *at)
{
    size_t depth = 0;
    for (; *(at += strcspn(at, "{}/\"")); at = step_over(at)) {
        if (*at == '{')
            depth++;
        else if (*at == '}' && --depth == 0)
            return at + 1;
    }
    return NULL;
}

static struct kernel_size kernel_between(struct ck_arena *arena, const char *entry, const char *end)
{
    const char *name = entry + strlen(ENTRY) + strspn(entry + strlen(ENTRY), SPACE);
    return (struct kernel_size){ck_copy(arena, name, strcspn(name, SPACE "({./")), (uint64_t)(end - entry)};
}

/* Only names and extents are read. The build's reader would refuse what it does not know, and other people's
 * PTX may be newer than cukiln. */
bool measure_ptx(struct ck_arena *arena, struct ck_bytes text, struct code_facts *facts)
{
    *facts = (struct code_facts){.holds_ptx = true};
    const char *at = ck_copy(arena, text.data, text.size);
    if (strlen(at) != text.size || !strstr(at, ".target"))
        return ck_error("it is not PTX");
    const char *entry = NULL; /* the directive that the next body would belong to */
    while (*(at += strcspn(at, "./\"{="))) {
        if (*at == '{') {
            at = end_of_braces(at);
            if (!at)
                return ck_error("its PTX is cut short");
            if (entry)
                CK_PUSH(arena, facts->kernels) = kernel_between(arena, entry, at);
            entry = NULL;
            continue;
        }
        if (ck_starts_with(at, ENTRY) && isspace((unsigned char)at[strlen(ENTRY)]))
            entry = at;
        else if (*at == '=' || ck_starts_with(at, ".func") || ck_starts_with(at, ".section"))
            entry = NULL; /* so that one was only declared */
        at = step_over(at);
    }
    CK_SORT(facts->kernels, compare_symbols);
    return true;
}
