/* One instruction as an edit of its source, and what that costs. codec/edits.h has the model. */
#ifndef CK_PACK_EDIT_H
#define CK_PACK_EDIT_H

#include "codec/edits.h"
#include "pack/encode.h"

enum {
    CK_BIT = 16, /* the unit of prices, which are integers so that every machine chooses alike */
    CK_MOST_EDIT_VALUES = 19
};

/* A byte for one of the streams, as 256 times the stream plus the byte. */
typedef uint16_t ck_edit_value;

/* What a reader knows before an instruction. */
struct ck_edit_state {
    uint32_t distances[CK_RECENT_DISTANCES]; /* in instructions, with the current one first */
    uint32_t constant_step;
    uint8_t steps[CK_RENAMING_STEPS];
};

struct ck_renaming {
    uint16_t first; /* among the steps */
    uint8_t count;
    uint8_t step;
};

struct ck_edit {
    unsigned count; /* 0 if the instruction is a plain copy */
    ck_edit_value values[CK_MOST_EDIT_VALUES];
    uint32_t constant_step;
    unsigned renaming_count;
    struct ck_renaming renamings[CK_EDIT_REGISTERS];
};

/* How an instruction's source is named: a byte of CK_STREAM_SOURCES, and the distance that it stands for. */
struct ck_edit_choice {
    unsigned source;
    uint32_t distance;
};

/* The streams so far, and the prices that their statistics give. */
struct ck_edit_writer {
    struct ck_text streams[CK_EDIT_STREAMS];
    uint32_t run; /* plain copies since the last edit */
    uint32_t copies;
    uint32_t edits;
    uint32_t counts[CK_EDIT_STREAMS * 256];
    uint16_t prices[CK_EDIT_STREAMS * 256];
    uint32_t copy_price;
    uint32_t edit_price; /* of ending a run */
};

/* Without the predicate that shares its two bytes. */
static inline unsigned ck_opcode(const uint8_t *instruction)
{
    return instruction[0] | (instruction[1] & 0x0fU) << 8;
}

/* The cheapest way to name this distance. */
struct ck_edit_choice ck_edit_choice_for(const struct ck_edit_state *state, uint32_t distance);

/* Finds what turns `source` into `instruction`, given the state before `choice` is made. */
void ck_edit_find(const struct ck_edit_state *state, struct ck_edit_choice choice, const uint8_t *source,
                  const uint8_t *instruction, struct ck_edit *edit);

/* Changes the state as a reader of this edit would. */
void ck_edit_follow(struct ck_edit_state *state, struct ck_edit_choice choice, const struct ck_edit *edit);

uint32_t ck_edit_price(const struct ck_edit_writer *writer, struct ck_edit_choice choice,
                       const struct ck_edit *edit);

/* Its prices are guesses until ck_edit_writer_learn takes them from what has been written. */
struct ck_edit_writer *ck_edit_writer(struct ck_arena *arena);
void ck_edit_write(struct ck_edit_writer *writer, struct ck_edit_choice choice, const struct ck_edit *edit);
void ck_edit_writer_learn(struct ck_edit_writer *writer);

/* Ends the last run, and joins the streams. */
struct ck_slice ck_edit_writer_finish(struct ck_arena *arena, struct ck_edit_writer *writer);

#endif
