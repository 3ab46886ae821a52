/* Reads 64-bit little-endian ELF files: cubins, and the host's objects, libraries and programs. Any bytes may
 * be given. What lies out of range reads as empty, or as zeros. */
#ifndef CK_SYNTAX_ELF_H
#define CK_SYNTAX_ELF_H

#include "support/arena.h"

#include <elf.h>

struct ck_elf {
    struct ck_bytes file;
    Elf64_Ehdr header;
    uint32_t section_count;
    uint32_t names_index; /* of the section that has the sections' names */
    size_t symbol_count;

    struct ck_bytes sections;
    struct ck_bytes section_names;
    struct ck_bytes symbols;
    struct ck_bytes symbol_names;
    struct ck_bytes symbol_sections; /* for the symbols whose section numbers do not fit in 16 bits */
    size_t budget; /* names and sections may overlap, and must not make a small file cost quadratic time */
};

/* Whether the bytes start as an ELF file of any class does. */
bool ck_is_elf(struct ck_bytes file);

/* Needs only the start of the file. For any other kind of file it returns false, and the header is zeros. */
bool ck_elf_read_header(struct ck_bytes file, Elf64_Ehdr *header);

/* Returns false, with no message, unless the file has its whole table of sections. `elf` then has no sections
 * and no symbols, and its header is what ck_elf_read_header gives. */
bool ck_elf_open(struct ck_bytes file, struct ck_elf *elf);

/* Fails with a message unless the file is a cubin, with its tables of sections and of segments. */
bool ck_elf_open_cubin(struct ck_bytes file, struct ck_elf *elf);

/* How far the file reaches: to the end of its last table, section or segment, in whatever order they lie.
 * The bytes that were opened may go on after that. It is 0 if they stop short of it. */
size_t ck_elf_size(const struct ck_elf *elf);

Elf64_Shdr ck_elf_section(const struct ck_elf *elf, uint32_t index);
const char *ck_elf_section_name(struct ck_elf *elf, Elf64_Shdr section);

/* Where the section lies in the file. Empty if it takes no room there, or claims some outside it. */
struct ck_bytes ck_elf_peek(const struct ck_elf *elf, Elf64_Shdr section);

/* The same, for a caller that will read all the bytes. They count against the budget, which is 16 times the
 * size of the file; past that, they are empty. */
struct ck_bytes ck_elf_contents(struct ck_elf *elf, Elf64_Shdr section);

Elf64_Sym ck_elf_symbol(const struct ck_elf *elf, uint64_t index);
const char *ck_elf_symbol_name(struct ck_elf *elf, Elf64_Sym symbol);

/* The index of the section that has this symbol, or 0 if the symbol is undefined, absolute or common. Use it
 * in place of st_shndx, which is too short for a file of more than 65,279 sections. */
uint32_t ck_elf_symbol_section(const struct ck_elf *elf, uint64_t index);

/* Takes the first relocation off the contents of an SHT_RELA section. False at their end. */
bool ck_elf_next_relocation(struct ck_bytes *table, Elf64_Rela *relocation);

/* The rest is what NVIDIA adds for cubins. */

bool ck_elf_is_kernel(Elf64_Sym symbol);

/* The sections .nv.info, .nv.info.KERNEL and .nv.compat are runs of these. */
struct ck_elf_attribute {
    uint8_t id;
    uint16_t value;      /* or the size of the data */
    const uint8_t *data; /* NULL if the value is all that it has */
};

/* Takes the first off `records`. False at their end; what is left then is a record that was cut short. */
bool ck_elf_next_attribute(struct ck_bytes *records, struct ck_elf_attribute *attribute);

/* The attribute's 32-bit word at this index, or 0. */
uint32_t ck_elf_attribute_word(struct ck_elf_attribute attribute, size_t index);

#endif
