#include "pack/cubin_transform.h"

#include "pack/cubin_strings.h"
#include "pack/cubin_tables.h"

#include <stdlib.h>
#include <string.h>

/* From the first instruction to the last. The tools put all the sections of code side by side. */
static struct ck_code_range find_code(const struct ck_sections *sections)
{
    uint32_t start = UINT32_MAX;
    uint32_t end = 0;
    for (uint32_t i = 0; i < sections->count; i++) {
        const struct ck_section section = ck_section_at(sections, i);
        if (section.content != CK_CONTENT_CODE)
            continue;
        if (section.offset < start)
            start = section.offset;
        if (section.offset + section.size > end)
            end = section.offset + section.size;
    }
    if (end == 0)
        return (struct ck_code_range){0, 0};
    return (struct ck_code_range){start, (end - start) / CK_INSTRUCTION_SIZE * CK_INSTRUCTION_SIZE};
}

static void write_code(struct ck_span cubin, struct ck_cubin_parts *parts)
{
    static const uint8_t order[CK_INSTRUCTION_SIZE] = {13, 14, 15, 0, 1, 9, 10, 11, 12, 5, 6, 7, 4, 8, 3, 2};
    const uint8_t *code = cubin.bytes + parts->range.offset;
    ck_stream_bytes(&parts->code, code, parts->range.size);
    for (size_t offset = 0; offset < parts->code.size; offset += CK_INSTRUCTION_SIZE) {
        for (size_t i = 0; i < CK_INSTRUCTION_SIZE; i++)
            parts->code.bytes[offset + i] = code[offset + order[i]];
    }
}

static int compare_places(const void *first, const void *second)
{
    const struct ck_section *a = first;
    const struct ck_section *b = second;
    if (a->offset != b->offset)
        return a->offset < b->offset ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

/* Lists what gets special treatment, in the order of the file and with nothing that overlaps another. The
 * code counts as one section. `list` has room for all the sections and two more. */
static size_t list_special(const struct ck_sections *sections, struct ck_code_range code,
                           struct ck_section *list)
{
    size_t count = 0;
    list[count++] = sections->headers;
    list[count++] = (struct ck_section){
        .content = CK_CONTENT_CODE, .index = sections->count + 1, .offset = code.offset, .size = code.size};
    for (uint32_t i = 0; i < sections->count; i++) {
        const struct ck_section section = ck_section_at(sections, i);
        if (section.content != CK_CONTENT_OTHER && section.content != CK_CONTENT_CODE)
            list[count++] = section;
    }
    qsort(list, count, sizeof *list, compare_places);

    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (kept == 0 || list[i].offset >= list[kept - 1].offset + list[kept - 1].size)
            list[kept++] = list[i];
    }
    return kept;
}

static bool write_script(const struct ck_sections *sections, struct ck_cubin_parts *parts)
{
    struct ck_section *special = calloc((size_t)sections->count + 2, sizeof *special);
    if (!special)
        return false;
    const size_t count = list_special(sections, parts->range, special);
    struct ck_script script = {.file = sections->file.bytes, .stream = &parts->script};
    const bool has_strings = ck_script_strings(&script, special, count);

    uint32_t unwritten = 0;
    for (size_t i = 0; i < count; i++) {
        ck_script_bytes(&script, unwritten, special[i].offset);
        ck_script_table(&script, &special[i]);
        unwritten = special[i].offset + special[i].size;
    }
    ck_script_bytes(&script, unwritten, (uint32_t)sections->file.size);
    free(special);
    return has_strings && !parts->script.failed;
}

static enum ck_transform_result verify(struct ck_span cubin, const struct ck_cubin_parts *parts)
{
    uint8_t *restored = malloc(cubin.size);
    if (!restored)
        return CK_TRANSFORM_NO_MEMORY;
    if (parts->code.size > 0)
        memcpy(restored + parts->range.offset, parts->code.bytes, parts->code.size);
    const bool same =
        ck_cubin_restore(ck_stream_contents(&parts->script), parts->range, restored, (uint32_t)cubin.size) &&
        memcmp(restored, cubin.bytes, cubin.size) == 0;
    free(restored);
    return same ? CK_TRANSFORM_DONE : CK_TRANSFORM_DECLINED;
}

enum ck_transform_result ck_cubin_transform(struct ck_span cubin, struct ck_cubin_parts *parts)
{
    *parts = (struct ck_cubin_parts){0};
    struct ck_sections sections;
    if (cubin.size > CK_TRANSFORM_MAX_SIZE || !ck_sections_read(cubin, &sections))
        return CK_TRANSFORM_DECLINED;

    parts->range = find_code(&sections);
    write_code(cubin, parts);
    const bool written = !parts->code.failed && write_script(&sections, parts);
    const enum ck_transform_result result = written ? verify(cubin, parts) : CK_TRANSFORM_NO_MEMORY;
    if (result != CK_TRANSFORM_DONE)
        ck_cubin_parts_free(parts);
    return result;
}

void ck_cubin_parts_free(struct ck_cubin_parts *parts)
{
    ck_stream_free(&parts->script);
    ck_stream_free(&parts->code);
    parts->range = (struct ck_code_range){0, 0};
}
