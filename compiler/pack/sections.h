/* Where a cubin's ELF sections lie, which is all that its transform must know. */
#ifndef CK_PACK_SECTIONS_H
#define CK_PACK_SECTIONS_H

#include "base/endian.h"
#include "codec/cursor.h"

enum {
    CK_SECTION_HEADER_SIZE = 64,
    CK_SYMBOL_SIZE = 24
};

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

struct ck_sections {
    struct ck_slice file;
    struct ck_section headers;
    uint32_t count;
};

/* Returns false unless the file is a 64-bit little-endian ELF file for CUDA, with its section headers inside
 * it. */
bool ck_sections_read(struct ck_slice file, struct ck_sections *sections);

/* An index that is out of range gives an empty section. */
struct ck_section ck_section_at(const struct ck_sections *sections, uint32_t index);

#endif
