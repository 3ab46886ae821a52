#include "inspect/kernel_sizes.h"

#include "code/cubin.h"
#include "code/ptx.h"

#include <stdlib.h>
#include <string.h>

#define ENTRY ".entry"
#define SPACE " \t\r\n"

static int compare_symbols(const void *a, const void *b)
{
    return strcmp(((const struct kernel_size *)a)->symbol, ((const struct kernel_size *)b)->symbol);
}

static int compare_with_name(const void *key, const void *item)
{
    const struct ck_span *name = key;
    const char *symbol = ((const struct kernel_size *)item)->symbol;
    const int order = strncmp(name->text, symbol, name->length);
    return order ? order : -(symbol[name->length] != '\0');
}

static struct kernel_size *find_kernel(kernel_sizes kernels, struct ck_span name)
{
    if (kernels.count == 0)
        return NULL;
    return bsearch(&name, kernels.items, kernels.count, sizeof *kernels.items, compare_with_name);
}

/* A kernel's own sections end in its symbol: .text.SYMBOL, .nv.info.SYMBOL, .nv.constant0.SYMBOL and more. */
bool measure_cubin(struct ck_arena *arena, struct ck_bytes cubin, struct code_facts *facts)
{
    struct ck_cubin read;
    ck_cubin_sections sections = {0};
    if (!ck_cubin_read(arena, cubin, &read) || !ck_cubin_read_sections(arena, cubin, &sections))
        return false;
    *facts = (struct code_facts){.holds_ptx = read.holds_ptx};
    CK_EACH (const struct ck_usage, usage, read.kernels)
        CK_PUSH(arena, facts->kernels) = (struct kernel_size){usage->symbol, 0};

    /* Sections may share their bytes, as those of SM 100 and later do, and each byte must count only once. */
    const char *counted_to = cubin.data;
    CK_EACH (const struct ck_cubin_section, section, sections) {
        const char *dot = strrchr(section->name, '.');
        if (!dot || section->contents.size == 0 || section->contents.data < counted_to)
            continue;
        struct kernel_size *kernel = find_kernel(facts->kernels, ck_span(dot + 1));
        if (kernel) {
            kernel->size += section->contents.size;
            counted_to = section->contents.data + section->contents.size;
        }
    }
    return true;
}

/* Past the brace that closes the first one to open, or at the end of the text. */
static const char *end_of_body(const char *at)
{
    size_t depth = 0;
    while (*(at += strcspn(at, "{}"))) {
        if (*at++ == '{')
            depth++;
        else if (depth == 0 || --depth == 0)
            break;
    }
    return at;
}

bool measure_ptx(struct ck_arena *arena, struct ck_bytes text, struct code_facts *facts)
{
    text.data = ck_copy(arena, text.data, text.size);
    struct ck_ptx read;
    if (!ck_ptx_read(arena, text, &read))
        return false;
    *facts = (struct code_facts){.holds_ptx = true};
    CK_EACH (const struct ck_kernel, kernel, read.kernels)
        if (facts->kernels.count == 0 || strcmp(kernel[-1].symbol, kernel->symbol) != 0)
            CK_PUSH(arena, facts->kernels) = (struct kernel_size){kernel->symbol, 0};
    CK_SORT(facts->kernels, compare_symbols);

    const char *text_end = text.data + text.size;
    for (const char *at = text.data; (at = memmem(at, (size_t)(text_end - at), ENTRY, strlen(ENTRY)));) {
        const char *name = at + strlen(ENTRY) + strspn(at + strlen(ENTRY), SPACE);
        const size_t length = strcspn(name, SPACE "({.");
        struct kernel_size *kernel = find_kernel(facts->kernels, (struct ck_span){name, length});
        const char *end = kernel ? name + strcspn(name, "{;") : name;
        if (kernel && *end == '{') { /* and so it is no mere declaration */
            end = end_of_body(end);
            kernel->size += (uint64_t)(end - at);
        }
        at = end;
    }
    return true;
}
