#include "pack/edit.h"

#include "base/endian.h"

enum {
    USE_WEIGHT = 16,             /* of a written value in the counts; a guess starts at 1 or more */
    HIGH_BYTE_PRICE = 7 * CK_BIT /* for each byte after the first of a distance's high part */
};

struct ck_edit_choice ck_edit_choice_for(const struct ck_edit_state *state, uint32_t distance)
{
    struct ck_edit_choice choice = {CK_SOURCE_NEW, distance};
    uint32_t least = CK_SOURCE_RECENT - 1;
    for (unsigned i = 0; i < CK_RECENT_DISTANCES; i++) {
        const uint32_t shift = ck_number_of(distance - state->distances[i]);
        if (shift < least) {
            least = shift;
            choice.source = i * CK_SOURCE_RECENT + shift;
        }
    }
    return choice;
}

static inline void add(struct ck_edit *edit, unsigned stream, unsigned byte)
{
    edit->values[edit->count++] = (ck_edit_value)(stream * 256 + (uint8_t)byte);
}

/* A change renames a register at once, so also for the rest of its own instruction. */
static inline unsigned find_register_changes(const uint8_t *steps, const uint8_t *source,
                                             const uint8_t *instruction, struct ck_edit *edit)
{
    static const uint8_t offsets[] = {3, 4, 8, 2};
    unsigned changes = 0;
    for (unsigned i = 0; i < CK_EDIT_REGISTERS; i++) {
        const uint8_t from = source[offsets[i]];
        const uint8_t to = instruction[offsets[i]];
        const unsigned place = from + (i == 1 ? ck_renamings_for_form(instruction[1]) : 0);
        uint8_t expected = steps[place];
        for (unsigned j = 0; j < edit->renaming_count; j++)
            if (place - edit->renamings[j].first < edit->renamings[j].count)
                expected = edit->renamings[j].step;
        const uint8_t step = (uint8_t)(to - from);
        if (step == expected)
            continue;
        changes |= 1U << i;
        add(edit, CK_STREAM_REGISTERS, step);
        const unsigned widths[] = {ck_register_width(from), ck_register_width(to)};
        edit->renamings[edit->renaming_count++] =
            (struct ck_renaming){(uint16_t)place, (uint8_t)widths[widths[1] < widths[0]], step};
    }
    return changes;
}

static unsigned find_rare_changes(const uint8_t *source, const uint8_t *instruction, struct ck_edit *edit)
{
    static const uint8_t offsets[] = CK_RARE_OFFSETS;
    unsigned changes = 0;
    unsigned rare = 0;
    for (unsigned i = 0; i < CK_RARE_BYTES; i++) {
        const unsigned flipped = source[offsets[i]] ^ instruction[offsets[i]];
        if (flipped) {
            rare |= 1U << i;
            add(edit, CK_STREAM_RARE_BYTES, flipped);
        }
    }
    const uint32_t step =
        (ck_get32(instruction + CK_CONSTANT_WORD) & ~0xffU) - (ck_get32(source + CK_CONSTANT_WORD) & ~0xffU);
    if (step && step == edit->constant_step) {
        rare |= CK_RARE_REPEATS_STEP;
    } else if (step) {
        changes = CK_CHANGES_CONSTANT;
        edit->constant_step = step;
        for (unsigned i = 1; i < 4; i++)
            add(edit, CK_STREAM_CONSTANTS, step >> 8 * i);
    }
    if (rare)
        add(edit, CK_STREAM_RARE_CHANGES, rare);
    return changes | (rare ? CK_CHANGES_RARE : 0);
}

void ck_edit_find(const struct ck_edit_state *state, struct ck_edit_choice choice, const uint8_t *source,
                  const uint8_t *instruction, struct ck_edit *edit)
{
    static const uint8_t no_steps[CK_RENAMING_STEPS];
    edit->count = 0;
    edit->renaming_count = 0;
    edit->constant_step = state->constant_step;
    const uint8_t *steps = choice.source & CK_SOURCE_FORGETS ? no_steps : state->steps;
    unsigned changes = find_register_changes(steps, source, instruction, edit);

    const uint64_t low = ck_get64(source) ^ ck_get64(instruction);
    const uint64_t high = ck_get64(source + 8) ^ ck_get64(instruction + 8);
    const bool differs_rarely = low & UINT64_C(0xffffff000000ffff) || high & UINT64_C(0xffffffff00);
    if (differs_rarely)
        changes |= find_rare_changes(source, instruction, edit);
    if (source[CK_SCHEDULE_OFFSET] != instruction[CK_SCHEDULE_OFFSET]) {
        changes |= CK_CHANGES_STALL;
        add(edit, CK_STREAM_SCHEDULE, instruction[CK_SCHEDULE_OFFSET]);
    }
    if (high >> 48) {
        changes |= CK_CHANGES_BARRIERS;
        add(edit, CK_STREAM_SCHEDULE + 1, instruction[CK_SCHEDULE_OFFSET + 1]);
        add(edit, CK_STREAM_SCHEDULE + 2, instruction[CK_SCHEDULE_OFFSET + 2]);
    }
    if (changes || choice.source) {
        add(edit, CK_STREAM_CHANGES, changes);
        add(edit, CK_STREAM_SOURCES, choice.source);
    }
}

void ck_edit_follow(struct ck_edit_state *state, struct ck_edit_choice choice, const struct ck_edit *edit)
{
    if (choice.source & CK_SOURCE_FORGETS)
        memset(state->steps, 0, sizeof state->steps);
    for (unsigned i = choice.source % CK_SOURCE_FORGETS / CK_SOURCE_RECENT; i > 0; i--)
        state->distances[i] = state->distances[i - 1];
    state->distances[0] = choice.distance;
    state->constant_step = edit->constant_step;
    for (unsigned i = 0; i < edit->renaming_count; i++)
        for (unsigned j = 0; j < edit->renamings[i].count; j++)
            state->steps[edit->renamings[i].first + j] = edit->renamings[i].step;
}

static bool is_new(struct ck_edit_choice choice)
{
    return choice.source % CK_SOURCE_FORGETS == CK_SOURCE_NEW;
}

/* The first byte of the number that holds a distance's high part. */
static unsigned high_value(uint32_t distance)
{
    const uint32_t high = distance >> 8;
    return CK_STREAM_HIGH_DISTANCES * 256 + (high < 0x80 ? high : 0x80 + high % 0x80);
}

uint32_t ck_edit_price(const struct ck_edit_writer *writer, struct ck_edit_choice choice,
                       const struct ck_edit *edit)
{
    if (edit->count == 0)
        return writer->copy_price;
    uint32_t price = writer->edit_price;
    for (unsigned i = 0; i < edit->count; i++)
        price += writer->prices[edit->values[i]];
    if (is_new(choice))
        price += (uint32_t)writer->prices[CK_STREAM_LOW_DISTANCES * 256 + choice.distance % 256] +
                 writer->prices[high_value(choice.distance)] + (choice.distance >> 15 ? HIGH_BYTE_PRICE : 0U);
    return price;
}

/* The base 2 logarithm in CK_BIT, taken as linear between the powers of 2. */
static uint32_t logarithm(uint64_t number)
{
    const unsigned whole = 63U - (unsigned)__builtin_clzll(number);
    return whole * CK_BIT + (uint32_t)((number * CK_BIT >> whole) - CK_BIT);
}

void ck_edit_writer_learn(struct ck_edit_writer *writer)
{
    for (size_t first = 0; first < CK_COUNT(writer->counts); first += 256) {
        uint64_t total = 0;
        for (size_t i = first; i < first + 256; i++)
            total += writer->counts[i];
        const uint32_t whole = logarithm(total);
        for (size_t i = first; i < first + 256; i++)
            writer->prices[i] = (uint16_t)(whole - logarithm(writer->counts[i]));
    }
    const uint32_t all = logarithm((uint64_t)writer->copies + writer->edits);
    writer->copy_price = (all - logarithm(writer->copies)) * 3 / 5;
    writer->edit_price = all - logarithm(writer->edits) + CK_BIT / 2;
}

/* How often a value is expected, before any has been written. */
static uint32_t guess_count(unsigned stream, unsigned byte)
{
    const unsigned choice = byte % CK_SOURCE_FORGETS;
    switch (stream) {
    case CK_STREAM_SOURCES:
        return byte == 0 ? 1024 : choice == CK_SOURCE_NEW ? 128 : choice % CK_SOURCE_RECENT == 0 ? 32 : 4;
    case CK_STREAM_CHANGES:
    case CK_STREAM_RARE_CHANGES:
        return 1U << (8 - __builtin_popcount(byte));
    case CK_STREAM_HIGH_DISTANCES:
        return byte == 0 ? 512 : 2;
    default:
        return 2;
    }
}

struct ck_edit_writer *ck_edit_writer(struct ck_arena *arena)
{
    struct ck_edit_writer *writer = ck_alloc(arena, 1, sizeof *writer);
    for (unsigned stream = 0; stream < CK_EDIT_STREAMS; stream++) {
        writer->streams[stream] = ck_text(arena);
        for (unsigned byte = 0; byte < 256; byte++)
            writer->counts[stream * 256 + byte] = guess_count(stream, byte);
    }
    writer->copies = writer->edits = 64;
    ck_edit_writer_learn(writer);
    return writer;
}

static void write_value(struct ck_edit_writer *writer, unsigned value)
{
    ck_encode_byte(&writer->streams[value / 256], value);
    writer->counts[value] += USE_WEIGHT;
}

void ck_edit_write(struct ck_edit_writer *writer, struct ck_edit_choice choice, const struct ck_edit *edit)
{
    if (edit->count == 0) {
        writer->run++;
        writer->copies++;
        return;
    }
    ck_encode_number(&writer->streams[CK_STREAM_RUNS], writer->run);
    writer->run = 0;
    writer->edits++;
    for (unsigned i = 0; i < edit->count; i++)
        write_value(writer, edit->values[i]);
    if (is_new(choice)) {
        write_value(writer, CK_STREAM_LOW_DISTANCES * 256 + choice.distance % 256);
        ck_encode_number(&writer->streams[CK_STREAM_HIGH_DISTANCES], choice.distance >> 8);
        writer->counts[high_value(choice.distance)] += USE_WEIGHT;
    }
}

struct ck_slice ck_edit_writer_finish(struct ck_arena *arena, struct ck_edit_writer *writer)
{
    if (writer->run > 0)
        ck_encode_number(&writer->streams[CK_STREAM_RUNS], writer->run);
    struct ck_text out = ck_text(arena);
    for (size_t i = 0; i < CK_EDIT_STREAMS; i++)
        ck_encode_slice(&out, ck_text_slice(&writer->streams[i]));
    return ck_text_slice(&out);
}
