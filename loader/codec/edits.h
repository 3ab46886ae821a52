/* Machine code as edits. Each instruction is a copy of an earlier one, its source, with a few fields changed.
 *
 * Similar code differs mostly in the numbers of its registers, which breaks a byte-wise codec's every match.
 * So a change of register is remembered as a renaming, and later copies follow it. Each kind of value has a
 * stream of its own, so that the codec behind this gives each its own statistics. docs/formats.md has the
 * bytes. What the writer must do alike is defined here. */
#ifndef CK_CODEC_EDITS_H
#define CK_CODEC_EDITS_H

#include "codec/cubin_restore.h"

#include <string.h>

enum ck_edit_stream {
    CK_STREAM_RUNS, /* how many instructions before each edit are copied with no change */
    CK_STREAM_SOURCES,
    CK_STREAM_CHANGES,
    CK_STREAM_REGISTERS,
    CK_STREAM_SCHEDULE, /* three streams, one for each of an instruction's last three bytes */
    CK_STREAM_CONSTANTS = CK_STREAM_SCHEDULE + 3,
    CK_STREAM_RARE_CHANGES,
    CK_STREAM_RARE_BYTES,
    CK_STREAM_LOW_DISTANCES,
    CK_STREAM_HIGH_DISTANCES,
    CK_EDIT_STREAMS
};

/* A source is one of the recent distances with a small shift, as a difference, or else a new distance. */
enum {
    CK_RECENT_DISTANCES = 8,
    CK_SOURCE_RECENT = 0x10, /* times its rank, plus the shift */
    CK_SOURCE_NEW = 0x7f,    /* it replaces the oldest */
    CK_SOURCE_FORGETS = 0x80 /* added to either, it first ends all renamings */
};

#define CK_FIRST_DISTANCES(prefix_count)    \
    {                                       \
        (prefix_count), 1, 2, 3, 4, 5, 6, 7 \
    }

/* The bits of an edit's changes. The lowest four stand for its registers: the three sources at bytes 3, 4
 * and 8, and the destination at byte 2. */
enum {
    CK_EDIT_REGISTERS = 4,
    CK_CHANGES_STALL = 0x10,    /* byte 13 */
    CK_CHANGES_BARRIERS = 0x20, /* bytes 14 and 15 */
    CK_CHANGES_CONSTANT = 0x40,
    CK_CHANGES_RARE = 0x80
};

/* The bits of its rare changes. The lowest six stand for the bytes of its opcode and modifiers. */
enum {
    CK_RARE_BYTES = 6,
    CK_RARE_REPEATS_STEP = 0x40 /* the constant changes as the last one did */
};

/* Offsets in an instruction, as from SM 70 on. */
#define CK_RARE_OFFSETS     \
    {                       \
        0, 1, 9, 10, 11, 12 \
    }
enum {
    CK_CONSTANT_WORD = 4, /* the constant is this word's three high bytes */
    CK_SCHEDULE_OFFSET = 13
};

/* A renaming is a step to add to a register's number. There is one for each register, and then one for each
 * value of byte 4 where that is no register, but the low byte of a constant. */
enum {
    CK_RENAMING_STEPS = 2 * 256
};

/* The instructions that may be sources: those of the prefix, and then those of the code so far. */
struct ck_edit_window {
    const uint8_t *prefix;
    uint32_t prefix_count;
    const uint8_t *code;
};

/* The source of the code's instruction `index`. Outside the window it is zeros. */
static inline const uint8_t *ck_edit_source(const struct ck_edit_window *window, uint32_t index,
                                            uint32_t distance)
{
    static const uint8_t zeros[CK_INSTRUCTION_SIZE];
    if (distance - 1 < index)
        return window->code + (size_t)(index - distance) * CK_INSTRUCTION_SIZE;
    if (distance - 1 - index < window->prefix_count)
        return window->prefix + (size_t)(window->prefix_count + index - distance) * CK_INSTRUCTION_SIZE;
    return zeros;
}

/* Where the renamings of byte 4 start, given the instruction's byte 1, which has the form of its operands. */
static inline unsigned ck_renamings_for_form(uint8_t form)
{
    return (form & 0x0e) == 0x02 ? 0 : 256;
}

/* A change renames as many registers as both its numbers allow. Wide operands lie in aligned pairs and fours.
 * An unused field is 0, and 255 is the register that is always zero, so neither tells anything. */
static inline unsigned ck_register_width(uint8_t number)
{
    return number == 0 || number == 255 ? 0 : number % 4 == 0 ? 4 : number % 2 == 0 ? 2 : 1;
}

/* Writes exactly `size` bytes of code, a multiple of 16. Any edits are safe, and the time is linear. Returns
 * false for most that are malformed; the caller must check the result's hash. */
bool ck_edits_apply(struct ck_slice edits, struct ck_slice prefix, uint8_t *code, uint32_t size);

#endif
