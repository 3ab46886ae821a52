#include "pack/cubin_tables.h"

#include "base/endian.h"

#include <string.h>

enum {
    WORD = 4,
    FRAME_LENGTH = 4,    /* after the word that marks 64-bit DWARF */
    FRAME_POINTER = 12,  /* the offset of the record that this one extends */
    INSTRUCTION_STEP = 8 /* divides every offset of an instruction */
};

enum counter {
    COLUMN_COUNTER,
    FRAME_COUNTER,
    FIRST_SYMBOL_COUNTER /* and one more for each of SYMBOL_ATTRIBUTES */
};

/* How each word of a row is given: as a difference from the row above (d), as it is (w), or by a link (-).
 * The sizes of sections stay as they are, because the codec then finds them again as the differences of the
 * offsets. */
static const char HEADER_COLUMNS[] = "-ddddddd"
                                     "wddddddd";
static const char SYMBOL_COLUMNS[] = "-dwwww";
static const char RELOCATION_COLUMNS[] = "ddddww";

/* The attributes that start with a symbol's index: the bank of parameters, three sizes of the stack, and the
 * number of registers. */
static const uint8_t SYMBOL_ATTRIBUTES[] = {0x0a, 0x11, 0x12, 0x23, 0x2f};

static uint32_t word_at(const struct ck_script *script, uint32_t offset)
{
    return ck_get32(script->file + offset);
}

static bool is_all_zero(const struct ck_script *script, struct ck_column column)
{
    for (uint32_t i = 0; i < column.count; i++) {
        if (word_at(script, column.offset + i * column.stride) != 0)
            return false;
    }
    return true;
}

static void write_rows(struct ck_script *script, const struct ck_section *table, const char *columns)
{
    for (uint32_t i = 0; i < table->row_size / WORD; i++) {
        const struct ck_column column = {table->offset + i * WORD, table->row_size,
                                         table->size / table->row_size};
        if (columns[i] != '-' && !is_all_zero(script, column))
            ck_script_column(script, columns[i] == 'w' ? CK_SCRIPT_WORDS : CK_SCRIPT_DIFFERENCES,
                             COLUMN_COUNTER, column);
    }
}

static bool lists_instructions(const struct ck_script *script, uint32_t offset, uint32_t size)
{
    if (size < 2 * WORD || size % WORD != 0)
        return false;
    uint32_t previous = 0;
    for (uint32_t i = 0; i < size; i += WORD) {
        const uint32_t word = word_at(script, offset + i);
        if (word <= previous || word % INSTRUCTION_STEP != 0)
            return false;
        previous = word;
    }
    return true;
}

static void write_attributes(struct ck_script *script, const struct ck_section *section)
{
    const uint32_t end = section->offset + section->size;
    uint32_t unwritten = section->offset;
    struct ck_bytes records = {(const char *)script->file + section->offset, section->size};
    for (struct ck_elf_attribute attribute; ck_elf_next_attribute(&records, &attribute);) {
        if (!attribute.data)
            continue;
        const uint32_t payload = (uint32_t)(attribute.data - script->file);
        const uint32_t size = attribute.value;
        const struct ck_column first = {payload, WORD, 1};
        const uint8_t *kind = memchr(SYMBOL_ATTRIBUTES, attribute.id, sizeof SYMBOL_ATTRIBUTES);
        if (kind && size >= WORD) {
            ck_script_bytes(script, unwritten, payload);
            ck_script_column(script, CK_SCRIPT_DIFFERENCES,
                             FIRST_SYMBOL_COUNTER + (unsigned)(kind - SYMBOL_ATTRIBUTES), first);
            unwritten = payload + WORD;
        } else if (lists_instructions(script, payload, size)) {
            ck_script_bytes(script, unwritten, payload);
            ck_script_column(script, CK_SCRIPT_WORDS, COLUMN_COUNTER, first);
            ck_script_column(script, CK_SCRIPT_DIFFERENCES, COLUMN_COUNTER,
                             (struct ck_column){payload + WORD, WORD, size / WORD - 1});
            unwritten = payload + size;
        }
    }
    ck_script_bytes(script, unwritten, end);
}

static void write_frames(struct ck_script *script, const struct ck_section *section)
{
    const uint32_t end = section->offset + section->size;
    uint32_t unwritten = section->offset;
    for (uint32_t offset = section->offset; end - offset >= FRAME_POINTER + WORD;) {
        const uint32_t pointer = offset + FRAME_POINTER;
        const uint32_t length = word_at(script, offset + FRAME_LENGTH);
        if (length < WORD || length > end - pointer)
            break;
        offset = pointer + length;
        if (word_at(script, pointer) == UINT32_MAX) /* it extends no other */
            continue;
        ck_script_bytes(script, unwritten, pointer);
        ck_script_column(script, CK_SCRIPT_DIFFERENCES, FRAME_COUNTER, (struct ck_column){pointer, WORD, 1});
        unwritten = pointer + WORD;
    }
    ck_script_bytes(script, unwritten, end);
}

void ck_script_table(struct ck_script *script, const struct ck_section *section)
{
    switch (section->content) {
    case CK_CONTENT_HEADERS:
        write_rows(script, section, HEADER_COLUMNS);
        break;
    case CK_CONTENT_SYMBOLS:
        write_rows(script, section, SYMBOL_COLUMNS);
        break;
    case CK_CONTENT_RELOCATIONS:
        write_rows(script, section, RELOCATION_COLUMNS);
        break;
    case CK_CONTENT_ATTRIBUTES:
        write_attributes(script, section);
        break;
    case CK_CONTENT_FRAMES:
        write_frames(script, section);
        break;
    case CK_CONTENT_OTHER:
    case CK_CONTENT_CODE:
    case CK_CONTENT_STRINGS:
        break;
    }
}
