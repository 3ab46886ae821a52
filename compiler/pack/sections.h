/* What each of a cubin's sections holds, as far as its transform must know. */
#ifndef CK_PACK_SECTIONS_H
#define CK_PACK_SECTIONS_H

#include "syntax/elf.h"

enum ck_section_content {
    CK_CONTENT_OTHER,
    CK_CONTENT_CODE,
    CK_CONTENT_STRINGS,
    CK_CONTENT_SYMBOLS,
    CK_CONTENT_RELOCATIONS,
    CK_CONTENT_ATTRIBUTES, /* .nv.info */
    CK_CONTENT_FRAMES,     /* .debug_frame */
    CK_CONTENT_HEADERS     /* no section, but the table of them */
};

/* It lies within the file. One that has no bytes there, or claims some outside it, has size 0. */
struct ck_section {
    enum ck_section_content content;
    uint32_t index;
    uint32_t offset;
    uint32_t size;
    uint32_t row_size; /* for symbols, relocations and headers, it divides the size */
    uint32_t strings;  /* for symbols and headers, the index of the section that has their names */
};

/* These two are for a file of less than 4 GB. */
struct ck_section ck_section_headers(const struct ck_elf *elf);
struct ck_section ck_section_at(const struct ck_elf *elf, uint32_t index);

#endif
