#include "pack/cubin_transform.h"

#include "pack/cubin_strings.h"
#include "pack/cubin_tables.h"
#include "table/area.h"

#include <stdlib.h>
#include <string.h>

/* The tools put all the sections of code side by side. */
struct ck_code_range ck_cubin_code(const struct ck_elf *elf)
{
    uint32_t start = UINT32_MAX;
    uint32_t end = 0;
    for (uint32_t i = 0; i < elf->section_count; i++) {
        const struct ck_section section = ck_section_at(elf, i);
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
static size_t list_special(const struct ck_elf *elf, struct ck_code_range code, struct ck_section *list)
{
    size_t count = 0;
    list[count++] = ck_section_headers(elf);
    list[count++] = (struct ck_section){.content = CK_CONTENT_CODE,
                                        .index = elf->section_count + 1,
                                        .offset = code.offset,
                                        .size = code.size};
    for (uint32_t i = 0; i < elf->section_count; i++) {
        const struct ck_section section = ck_section_at(elf, i);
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

static struct ck_slice write_script(struct ck_arena *arena, const struct ck_elf *elf,
                                    struct ck_code_range code)
{
    struct ck_section *special = ck_alloc(arena, (size_t)elf->section_count + 2, sizeof *special);
    const size_t count = list_special(elf, code, special);
    struct ck_text out = ck_text(arena);
    struct ck_script script = {.file = (const uint8_t *)elf->file.data, .out = &out};
    ck_script_strings(&script, special, count);

    uint32_t unwritten = 0;
    for (size_t i = 0; i < count; i++) {
        ck_script_bytes(&script, unwritten, special[i].offset);
        ck_script_table(&script, &special[i]);
        unwritten = special[i].offset + special[i].size;
    }
    ck_script_bytes(&script, unwritten, (uint32_t)elf->file.size);
    return ck_text_slice(&out);
}

static bool restores(struct ck_arena *arena, struct ck_slice cubin, const struct ck_cubin_parts *parts)
{
    struct ck_arena *scratch = ck_subarena(arena);
    uint8_t *restored = ck_alloc(scratch, cubin.size, 1);
    memcpy(restored + parts->range.offset, parts->code.bytes, parts->code.size);
    const bool same = ck_cubin_restore(parts->script, parts->range, restored, (uint32_t)cubin.size) &&
                      memcmp(restored, cubin.bytes, cubin.size) == 0;
    ck_arena_free(scratch);
    return same;
}

bool ck_cubin_transform(struct ck_arena *arena, struct ck_slice cubin, struct ck_cubin_parts *parts)
{
    struct ck_elf elf;
    if (cubin.size > CK_MAX_ARTIFACT_SIZE ||
        !ck_elf_open_cubin((struct ck_bytes){(const char *)cubin.bytes, cubin.size}, &elf))
        return false;
    parts->range = ck_cubin_code(&elf);
    parts->code = (struct ck_slice){cubin.bytes + parts->range.offset, parts->range.size};
    parts->script = write_script(arena, &elf, parts->range);
    return restores(arena, cubin, parts);
}
