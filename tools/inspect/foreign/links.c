/* The CUDA runtime is handed each fatbin in a wrapper, which the toolkit's fatbinary_section.h describes. The
 * wrapper of a linked fatbin has version 2, and that fatbin's inputs lie in a section of their own. Which
 * inputs belong to which link is known only at run time. */
#include "inspect/foreign/links.h"

#include "base/endian.h"
#include "inspect/foreign/sections.h"
#include "syntax/elf.h"

#include <stdlib.h>
#include <string.h>

#define LINKED_WRAPPER_START "\xb1\x43\x62\x46\x02\0\0\0"

enum {
    POINTER_SIZE = 8,
    WRAPPER_POINTER = 8, /* the offset of the fatbin's address */
    PE_NAME_SIZE = 8
};

/* NULL if there is none. */
static const struct section *find_section(section_list sections, const char *name)
{
    CK_EACH (const struct section, section, sections)
        if (section->bytes.size > 0 &&
            (ck_span_is(section->name, name) ||
             (section->name.length == PE_NAME_SIZE && memcmp(section->name.text, name, PE_NAME_SIZE) == 0)))
            return section;
    return NULL;
}

/* A copy of the section with its pointers filled in. Some linkers leave them to the relocations alone. */
static const uint8_t *relocate(struct ck_arena *arena, section_list sections, const struct section *wrappers)
{
    char *copy = ck_copy(arena, wrappers->bytes.data, wrappers->bytes.size);
    const struct section *table = find_section(sections, ".rela.dyn");
    struct ck_bytes rest = table ? table->bytes : ck_string_bytes("");
    for (Elf64_Rela relocation; ck_elf_next_relocation(&rest, &relocation);) {
        const uint64_t offset = relocation.r_offset - wrappers->address;
        if (ELF64_R_SYM(relocation.r_info) == STN_UNDEF && offset < wrappers->bytes.size &&
            wrappers->bytes.size - offset >= POINTER_SIZE)
            ck_put(copy + offset, (uint64_t)relocation.r_addend, POINTER_SIZE);
    }
    return (const uint8_t *)copy;
}

CK_COMPARE_NUMBER(compare_offsets, struct foreign_module, offset)

static bool mark_linked(struct ck_arena *arena, struct ck_bytes bytes, section_list sections,
                        struct foreign_file *file)
{
    const struct section *wrappers = find_section(sections, ".nvFatBinSegment");
    const struct section *fatbins = find_section(sections, ".nv_fatbin");
    if (!wrappers || !fatbins || fatbins->address == 0) /* an object's sections have no addresses yet */
        return false;
    const uint8_t *start = relocate(arena, sections, wrappers);
    bool found = false;
    for (size_t at = 0; at + WRAPPER_POINTER + POINTER_SIZE <= wrappers->bytes.size; at += POINTER_SIZE) {
        if (memcmp(start + at, LINKED_WRAPPER_START, WRAPPER_POINTER) != 0)
            continue;
        const uint64_t place = ck_get64(start + at + WRAPPER_POINTER) - fatbins->address;
        const struct foreign_module key = {.offset = (size_t)(fatbins->bytes.data - bytes.data) + place};
        struct foreign_module *module =
            bsearch(&key, file->modules.items, file->modules.count, sizeof key, compare_offsets);
        if (module)
            module->role = FOREIGN_LINKED;
        found |= module != NULL;
    }
    return found;
}

void foreign_find_links(struct ck_bytes bytes, struct foreign_file *file)
{
    if (file->modules.count == 0)
        return;
    struct ck_arena scratch = {0};
    const section_list sections = sections_read(&scratch, bytes);
    const struct section *inputs = find_section(sections, "__nv_relfatbin");
    if (mark_linked(&scratch, bytes, sections, file) && inputs) {
        const size_t first = (size_t)(inputs->bytes.data - bytes.data);
        CK_EACH (struct foreign_module, module, file->modules)
            if (module->offset >= first && module->offset - first < inputs->bytes.size)
                module->role = FOREIGN_LINK_INPUT;
    }
    ck_arena_free(&scratch);
}
