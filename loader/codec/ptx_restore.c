#include "codec/ptx_restore.h"

#include <string.h>

struct reader {
    struct ck_cursor tokens;
    uint8_t *text;
    size_t room;
    struct ck_slice name;
    struct ck_slice label;
    uint8_t cleared; /* bit i is set once class i has been cleared for this function */
    struct ck_ptx_numbers classes[CK_PTX_CLASSES];
};

static void write_text(struct reader *reader, const void *text, size_t size)
{
    if (size > reader->room) {
        reader->tokens.failed = true;
        return;
    }
    memcpy(reader->text, text, size);
    reader->text += size;
    reader->room -= size;
}

static void write_decimal(struct reader *reader, uint32_t number)
{
    char digits[10];
    size_t first = sizeof digits;
    do {
        digits[--first] = (char)('0' + number % 10);
        number /= 10;
    } while (number > 0);
    write_text(reader, digits + first, sizeof digits - first);
}

static uint32_t read_number(struct ck_cursor *tokens, struct ck_ptx_numbers *numbers, unsigned code)
{
    const bool has_operand = code == CK_PTX_FAR_RANK || code >= CK_PTX_DIFFERENCE;
    const uint32_t operand = has_operand ? ck_cursor_number(tokens) : code;
    uint32_t rank = CK_PTX_RECENT - 1; /* a new number pushes the oldest out */
    uint32_t number;
    if (code < CK_PTX_NEXT) {
        rank = operand % CK_PTX_RECENT;
        number = numbers->recent[rank];
    } else {
        uint32_t *last = &numbers->series[(code - CK_PTX_NEXT) % CK_PTX_SERIES];
        *last += has_operand ? ck_difference_of(operand) : 1;
        number = *last;
    }
    memmove(numbers->recent + 1, numbers->recent, rank * sizeof numbers->recent[0]);
    numbers->recent[0] = number;
    return number;
}

static void restore_number(struct reader *reader, unsigned token)
{
    static const char prefixes[][4] = CK_PTX_REGISTER_PREFIXES;
    const unsigned class_index = (token - CK_PTX_NUMBER) / CK_PTX_CODES;
    struct ck_ptx_numbers *numbers = &reader->classes[class_index];
    if (!(reader->cleared & (1U << class_index)))
        memset(numbers, 0, sizeof *numbers);
    reader->cleared |= (uint8_t)(1U << class_index);

    if (class_index == CK_PTX_LABEL_CLASS)
        write_text(reader, reader->label.bytes, reader->label.size);
    else
        write_text(reader, prefixes[class_index], strlen(prefixes[class_index]));
    write_decimal(reader, read_number(&reader->tokens, numbers, token % CK_PTX_CODES));
}

static void restore_string(struct reader *reader, unsigned token)
{
    const struct ck_slice slice = ck_cursor_slice(&reader->tokens);
    if (token == CK_PTX_QUOTE) {
        write_text(reader, slice.bytes, slice.size);
    } else if (token == CK_PTX_ARRAY) {
        for (size_t i = 0; i < slice.size; i++) {
            write_text(reader, ", ", i > 0 ? 2 : 0);
            write_decimal(reader, slice.bytes[i]);
        }
    } else if (token == CK_PTX_SET_NAME) {
        reader->name = slice;
        reader->cleared = 0;
    } else {
        reader->label = slice;
    }
}

bool ck_ptx_restore(struct ck_slice tokens, uint8_t *text, uint32_t size)
{
    struct reader reader = {
        .tokens = ck_cursor(tokens),
        .text = text,
        .room = size,
        .name = {tokens.bytes, 0},
        .label = {tokens.bytes, 0},
    };
    while (reader.tokens.next < reader.tokens.end && !reader.tokens.failed) {
        const uint8_t *token = reader.tokens.next++;
        if (*token >= CK_PTX_NUMBER)
            restore_number(&reader, *token);
        else if (*token == CK_PTX_NAME)
            write_text(&reader, reader.name.bytes, reader.name.size);
        else if (*token >= CK_PTX_QUOTE && *token <= CK_PTX_SET_LABEL)
            restore_string(&reader, *token);
        else
            write_text(&reader, token, 1);
    }
    return !reader.tokens.failed && reader.room == 0;
}
