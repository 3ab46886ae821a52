/* PTX spells a section as lists of numbers, among which a label or a symbol stands for an address:
 *
 *     .section .debug_info { .b32 1088  .b8 2, 0  .b32 .debug_abbrev ... }
 *
 * .debug_abbrev gives each code a tag and a list of attributes with their forms. An entry in .debug_info is a
 * code and those attributes' values. If it has children they follow it, up to a code of 0. */
#include "code/dwarf.h"

#include "codec/cursor.h"
#include "syntax/ptx.h"

#include <stdlib.h>
#include <string.h>

enum attribute {
    AT_NAME = 0x03,
    AT_BYTE_SIZE = 0x0b,
    AT_BIT_OFFSET = 0x0c,
    AT_BIT_SIZE = 0x0d,
    AT_COUNT = 0x37,
    AT_MEMBER_LOCATION = 0x38,
    AT_DECLARATION = 0x3c,
    AT_ENCODING = 0x3e,
    AT_TYPE = 0x49,
    AT_DATA_BIT_OFFSET = 0x6b,
    AT_LINKAGE_NAME = 0x6e,
    AT_MIPS_LINKAGE_NAME = 0x2007
};

enum form {
    FORM_ADDRESS = 0x01,
    FORM_BLOCK2 = 0x03,
    FORM_BLOCK4 = 0x04,
    FORM_DATA2 = 0x05,
    FORM_DATA4 = 0x06,
    FORM_DATA8 = 0x07,
    FORM_STRING = 0x08,
    FORM_BLOCK = 0x09,
    FORM_BLOCK1 = 0x0a,
    FORM_DATA1 = 0x0b,
    FORM_FLAG = 0x0c,
    FORM_SIGNED = 0x0d,
    FORM_UNSIGNED = 0x0f,
    FORM_REFERENCE4 = 0x13,
    FORM_SECTION_OFFSET = 0x17,
    FORM_EXPRESSION = 0x18,
    FORM_FLAG_PRESENT = 0x19
};

enum {
    NEWEST_VERSION = 4,
    ENCODING_FLOAT = 4
};

static size_t item_width(struct ck_span directive)
{
    static const char *const directives[] = {".b8", ".b16", ".b32", ".b64"};
    for (size_t i = 0; i < CK_COUNT(directives); i++)
        if (ck_span_is(directive, directives[i]))
            return (size_t)1 << i;
    return 0;
}

/* The lexer is at the section's opening brace. An address becomes 0. */
static struct ck_slice read_section(struct ck_arena *arena, struct ck_ptx_lexer *lexer)
{
    struct ck_text bytes = ck_text(arena);
    size_t width = 0;
    while (lexer->token.length > 0 && !ck_span_is(lexer->token, "}")) {
        const size_t new_width = item_width(lexer->token);
        const bool item_follows = new_width > 0 || ck_span_is(lexer->token, ",");
        width = new_width ? new_width : width;
        ck_ptx_advance(lexer);
        const uint64_t value = item_follows ? strtoull(lexer->token.text, NULL, 0) : 0;
        for (size_t i = 0; item_follows && i < width; i++)
            *ck_extend(&bytes, 1) = (char)(value >> 8 * i);
    }
    return (struct ck_slice){(const uint8_t *)ck_text_bytes(&bytes).data, bytes.size};
}

static struct ck_slice find_section(struct ck_arena *arena, struct ck_bytes ptx, const char *name)
{
    struct ck_ptx_lexer lexer = ck_ptx_lexer(ptx);
    while (lexer.token.length > 0) {
        if (ck_ptx_take(&lexer, ".section") && ck_ptx_take(&lexer, name))
            return read_section(arena, &lexer);
        if (ck_span_is(lexer.token, "{"))
            ck_ptx_skip_to_closing_brace(&lexer);
        ck_ptx_advance(&lexer);
    }
    return (struct ck_slice){(const uint8_t *)"", 0};
}

static uint64_t read_fixed(struct ck_cursor *cursor, size_t size)
{
    const struct ck_slice slice = ck_cursor_bytes(cursor, size);
    uint64_t value = 0;
    for (size_t i = 0; i < slice.size; i++)
        value |= (uint64_t)slice.bytes[i] << 8 * i;
    return value;
}

static uint64_t read_leb128(struct ck_cursor *cursor, bool is_signed)
{
    uint64_t value = 0;
    uint64_t byte = 0x80;
    unsigned shift = 0;
    for (; byte & 0x80; shift += 7) {
        byte = read_fixed(cursor, 1);
        value |= shift < 64 ? (byte & 0x7f) << shift : 0;
    }
    return is_signed && (byte & 0x40) && shift < 64 ? value | UINT64_MAX << shift : value;
}

/* The only block that matters is a member's location, which is DW_OP_plus_uconst and then the offset. */
static uint64_t read_block(struct ck_cursor *cursor, uint64_t size)
{
    struct ck_cursor block = ck_cursor(ck_cursor_bytes(cursor, size));
    read_fixed(&block, 1);
    return read_leb128(&block, false);
}

static uint64_t read_number(struct ck_cursor *cursor, uint64_t form)
{
    switch (form) {
    case FORM_FLAG_PRESENT:
        return 1;
    case FORM_DATA1:
    case FORM_FLAG:
        return read_fixed(cursor, 1);
    case FORM_DATA2:
        return read_fixed(cursor, 2);
    case FORM_DATA4:
    case FORM_REFERENCE4:
    case FORM_SECTION_OFFSET:
        return read_fixed(cursor, 4);
    case FORM_DATA8:
    case FORM_ADDRESS:
        return read_fixed(cursor, 8);
    case FORM_SIGNED:
    case FORM_UNSIGNED:
        return read_leb128(cursor, form == FORM_SIGNED);
    case FORM_BLOCK1:
        return read_block(cursor, read_fixed(cursor, 1));
    case FORM_BLOCK2:
        return read_block(cursor, read_fixed(cursor, 2));
    case FORM_BLOCK4:
        return read_block(cursor, read_fixed(cursor, 4));
    case FORM_BLOCK:
    case FORM_EXPRESSION:
        return read_block(cursor, read_leb128(cursor, false));
    default:
        cursor->failed = true;
        return 0;
    }
}

static const char *read_string(struct ck_cursor *cursor)
{
    const char *text = (const char *)cursor->next;
    ck_cursor_bytes(cursor, strnlen(text, (size_t)(cursor->end - cursor->next)) + 1);
    return cursor->failed ? "" : text;
}

struct abbreviation {
    uint64_t tag;
    bool has_children;
    struct ck_cursor attributes;
};

/* An entry, with what it takes to find its type once all are read. Places count from the section's start. */
struct placed_entry {
    struct ck_dwarf_entry entry;
    uint64_t place;
    uint64_t type_place;
};

struct reader {
    struct ck_arena *arena;
    CK_LIST(struct abbreviation) abbreviations; /* the one for code 1 comes first */
    struct ck_slice section;
    struct ck_cursor cursor;
    ck_dwarf_entries *entries; /* each is a struct placed_entry */
};

static bool read_abbreviations(struct reader *reader, struct ck_slice section)
{
    struct ck_cursor cursor = ck_cursor(section);
    for (uint64_t code; (code = read_leb128(&cursor, false)) != 0;) {
        struct abbreviation abbreviation = {.tag = read_leb128(&cursor, false)};
        abbreviation.has_children = read_fixed(&cursor, 1) != 0;
        abbreviation.attributes = cursor;
        for (uint64_t name = 1; name != 0; read_leb128(&cursor, false))
            name = read_leb128(&cursor, false);
        CK_PUSH(reader->arena, reader->abbreviations) = abbreviation;
        if (code != reader->abbreviations.count)
            return false;
    }
    return !cursor.failed;
}

static void set_number(struct ck_dwarf_entry *entry, uint64_t attribute, uint64_t value)
{
    if (attribute == AT_BYTE_SIZE)
        entry->size = value;
    else if (attribute == AT_COUNT)
        entry->count = value;
    else if (attribute == AT_MEMBER_LOCATION)
        entry->offset = value;
    else if (attribute == AT_BIT_SIZE)
        entry->bit_count = value;
    else if (attribute == AT_BIT_OFFSET || attribute == AT_DATA_BIT_OFFSET)
        entry->first_bit = value;
    else if (attribute == AT_ENCODING)
        entry->is_floating = value == ENCODING_FLOAT;
    else if (attribute == AT_DECLARATION)
        entry->is_declaration = value != 0;
}

static void read_attributes(struct reader *reader, struct ck_cursor attributes, uint64_t unit,
                            struct placed_entry *placed)
{
    struct ck_dwarf_entry *entry = &placed->entry;
    bool counts_from_top = false;
    for (uint64_t name; (name = read_leb128(&attributes, false)) != 0;) {
        const uint64_t form = read_leb128(&attributes, false);
        const char *text = form == FORM_STRING ? read_string(&reader->cursor) : "";
        const uint64_t number = form == FORM_STRING ? 0 : read_number(&reader->cursor, form);
        counts_from_top |= name == AT_BIT_OFFSET;
        if (name == AT_NAME)
            entry->name = text;
        else if (name == AT_LINKAGE_NAME || name == AT_MIPS_LINKAGE_NAME)
            entry->symbol = text;
        else if (name == AT_TYPE)
            placed->type_place = unit + number;
        else
            set_number(entry, name, number);
    }
    if (counts_from_top) /* of the word that holds the bit-field */
        entry->first_bit = (entry->offset + entry->size) * 8 - entry->first_bit - entry->bit_count;
}

static uint64_t place(const struct reader *reader)
{
    return (uint64_t)(reader->cursor.next - reader->section.bytes);
}

static bool read_unit(struct reader *reader)
{
    struct ck_cursor *cursor = &reader->cursor;
    const uint64_t unit = place(reader);
    const uint64_t end = unit + sizeof(uint32_t) + read_fixed(cursor, sizeof(uint32_t));
    if (read_fixed(cursor, sizeof(uint16_t)) > NEWEST_VERSION)
        return false;
    ck_cursor_bytes(cursor, sizeof(uint32_t) + 1); /* where its abbreviations are, and an address's size */
    ck_dwarf_entries parents = {0};
    while (place(reader) < end && !cursor->failed) {
        const uint64_t start = place(reader);
        const uint64_t code = read_leb128(cursor, false);
        if (code > reader->abbreviations.count)
            return false;
        if (code == 0) {
            parents.count -= parents.count > 0;
            continue;
        }
        const struct abbreviation *abbreviation = &reader->abbreviations.items[code - 1];
        struct placed_entry *placed = ck_alloc(reader->arena, 1, sizeof *placed);
        *placed = (struct placed_entry){{abbreviation->tag, .name = "", .symbol = ""}, .place = start};
        read_attributes(reader, abbreviation->attributes, unit, placed);
        CK_PUSH(reader->arena, *reader->entries) = &placed->entry;
        if (parents.count > 0)
            CK_PUSH(reader->arena, parents.items[parents.count - 1]->children) = &placed->entry;
        if (abbreviation->has_children)
            CK_PUSH(reader->arena, parents) = &placed->entry;
    }
    return !cursor->failed;
}

static int compare_to_place(const void *wanted, const void *item)
{
    const uint64_t a = *(const uint64_t *)wanted;
    const uint64_t b = ((const struct placed_entry *)*(struct ck_dwarf_entry *const *)item)->place;
    return (a > b) - (a < b);
}

static void link_types(ck_dwarf_entries entries)
{
    for (size_t i = 0; i < entries.count; i++) {
        struct placed_entry *placed = (struct placed_entry *)entries.items[i];
        struct ck_dwarf_entry *const *type = bsearch(&placed->type_place, entries.items, entries.count,
                                                     sizeof(struct ck_dwarf_entry *), compare_to_place);
        placed->entry.type = type ? *type : NULL;
    }
}

bool ck_dwarf_read(struct ck_arena *arena, struct ck_bytes ptx, ck_dwarf_entries *entries)
{
    *entries = (ck_dwarf_entries){0};
    struct reader reader = {arena, .section = find_section(arena, ptx, ".debug_info"), .entries = entries};
    reader.cursor = ck_cursor(reader.section);
    bool understood =
        reader.section.size == 0 || read_abbreviations(&reader, find_section(arena, ptx, ".debug_abbrev"));
    while (understood && !ck_cursor_finished(&reader.cursor))
        understood = read_unit(&reader);
    link_types(*entries);
    return understood || ck_error("the compiler's debug information is in a form that cukiln does not know");
}
