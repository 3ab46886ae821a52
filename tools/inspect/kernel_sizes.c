#include "inspect/kernel_sizes.h"

#include "code/cubin.h"
#include "syntax/ptx.h"

#include <stdlib.h>
#include <string.h>

CK_COMPARE_TEXT(compare_symbols, struct kernel_size, symbol)

static struct kernel_size *find_kernel(kernel_sizes kernels, const char *symbol)
{
    const struct kernel_size key = {symbol, 0};
    return kernels.count ? bsearch(&key, kernels.items, kernels.count, sizeof key, compare_symbols) : NULL;
}

static bool is_empty(ck_cubin_sections sections)
{
    CK_EACH (const struct ck_cubin_section, section, sections)
        if (ck_starts_with_any(section->name, ".text .nv.global .nv.constant"))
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

/* Only names and extents are read. The build's reader would refuse what it does not know, and other people's
 * PTX may be newer than cukiln. */
bool measure_ptx(struct ck_arena *arena, struct ck_bytes text, struct code_facts *facts)
{
    *facts = (struct code_facts){.holds_ptx = true};
    text.data = ck_copy(arena, text.data, text.size);
    if (strlen(text.data) != text.size || !strstr(text.data, ".target"))
        return ck_error("it is not PTX");
    struct ck_ptx_lexer lexer = ck_ptx_lexer(text);
    for (struct ck_ptx_declaration found; ck_ptx_next_declaration(&lexer, &found);) {
        if (found.has_body && found.size == 0)
            return ck_error("its PTX is cut short");
        if (found.has_body && ck_span_is(found.kind, ".entry"))
            CK_PUSH(arena, facts->kernels) =
                (struct kernel_size){ck_copy(arena, found.name.text, found.name.length), found.size};
    }
    CK_SORT(facts->kernels, compare_symbols);
    return true;
}
