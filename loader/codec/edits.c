/* Which fields an edit changes is close to random, so mispredicted branches take most of the time. Masks
 * stand in for them wherever that was measured to be quicker. */
#include "codec/edits.h"

#include "base/endian.h"

struct editor {
    struct ck_cursor streams[CK_EDIT_STREAMS];
    uint32_t distance;
    uint32_t order; /* of the recent distances: 4 bits give each one's place, the current one's lowest */
    uint32_t constant_step;
    uint32_t renames; /* 0 only while all the steps are */
};

/* Apart from the editor, which may then live in registers. */
struct tables {
    uint8_t steps[CK_RENAMING_STEPS];
    uint32_t distances[CK_RECENT_DISTANCES];
    uint32_t widths[256]; /* for each register, a mask of as many bytes as ck_register_width gives */
};

/* Takes `count` bytes, which is 0 or 1, and returns the next byte either way. At its end a stream gives the
 * byte that follows it, so this is not for the last one. */
static inline uint8_t take(struct editor *editor, unsigned stream, unsigned count)
{
    struct ck_cursor *cursor = &editor->streams[stream];
    const uint8_t byte = *cursor->next;
    cursor->next += count & (cursor->next < cursor->end);
    return byte;
}

/* The stream's next byte if `is_changed` is 1, and `otherwise` if it is 0. */
static inline uint8_t take_if(struct editor *editor, unsigned stream, unsigned is_changed, uint8_t otherwise)
{
    return (uint8_t)(otherwise ^ ((take(editor, stream, is_changed) ^ otherwise) & (0U - is_changed)));
}

static inline uint32_t take_number(struct editor *editor, unsigned stream)
{
    struct ck_cursor *cursor = &editor->streams[stream];
    if (cursor->next < cursor->end && *cursor->next < 0x80)
        return *cursor->next++;
    struct ck_cursor copy = *cursor;
    const uint32_t number = ck_cursor_number(&copy);
    *cursor = copy;
    return number;
}

static inline void choose_source(struct editor *editor, struct tables *tables)
{
    const unsigned source = take(editor, CK_STREAM_SOURCES, 1);
    const unsigned shift = source / CK_SOURCE_RECENT % CK_RECENT_DISTANCES * 4;
    const uint32_t place = editor->order >> shift & 0xf;
    const uint32_t before = (1U << shift) - 1;
    editor->order = (editor->order & ~(before << 4 | 0xf)) | (editor->order & before) << 4 | place;
    uint32_t distance = tables->distances[place] + ck_difference_of(source % CK_SOURCE_RECENT);
    if (source >= CK_SOURCE_NEW) {
        if (source % CK_SOURCE_FORGETS == CK_SOURCE_NEW)
            distance =
                take_number(editor, CK_STREAM_HIGH_DISTANCES) << 8 | take(editor, CK_STREAM_LOW_DISTANCES, 1);
        if (source & CK_SOURCE_FORGETS) {
            memset(tables->steps, 0, sizeof tables->steps);
            editor->renames = 0;
        }
    }
    editor->distance = tables->distances[place] = distance;
}

static inline void change_rare_fields(struct editor *editor, unsigned changes, uint8_t *instruction)
{
    static const uint8_t offsets[] = CK_RARE_OFFSETS;
    const unsigned rare = take_if(editor, CK_STREAM_RARE_CHANGES, changes / CK_CHANGES_RARE, 0);
    for (unsigned i = 0; i < CK_RARE_BYTES; i++)
        instruction[offsets[i]] ^= take_if(editor, CK_STREAM_RARE_BYTES, rare >> i & 1, 0);
    uint32_t *step = &editor->constant_step;
    for (unsigned i = 0; changes & CK_CHANGES_CONSTANT && i < 3; i++)
        *step = (i ? *step : 0) | (uint32_t)take(editor, CK_STREAM_CONSTANTS, 1) << 8 * (i + 1);
    if (changes & CK_CHANGES_CONSTANT || rare & CK_RARE_REPEATS_STEP)
        ck_put32(instruction + CK_CONSTANT_WORD, ck_get32(instruction + CK_CONSTANT_WORD) + *step);
}

/* Returns the new number of the register at this place among the steps. */
static inline uint8_t change_register(struct editor *editor, struct tables *tables, bool is_changed,
                                      unsigned place)
{
    if (!is_changed)
        return (uint8_t)(place + tables->steps[place]);
    const uint32_t step = take(editor, CK_STREAM_REGISTERS, 1);
    const uint32_t mask = (tables->widths[place % 256] & tables->widths[(place + step) % 256])
                          << place % 4 * 8;
    uint8_t *four = tables->steps + (place - place % 4);
    ck_put32(four, (ck_get32(four) & ~mask) | (step * 0x01010101 & mask));
    editor->renames |= mask;
    return (uint8_t)(place + step);
}

static inline void change_fields(struct editor *editor, struct tables *tables, const uint8_t *source,
                                 uint8_t *instruction)
{
    const unsigned changes = take(editor, CK_STREAM_CHANGES, 1);
    memcpy(instruction, source, CK_INSTRUCTION_SIZE);
    if (changes & (CK_CHANGES_RARE | CK_CHANGES_CONSTANT))
        change_rare_fields(editor, changes, instruction);
    const unsigned form = ck_renamings_for_form(instruction[1]);
    instruction[3] = change_register(editor, tables, changes & 1, source[3]);
    instruction[4] = change_register(editor, tables, changes & 2, source[4] + form);
    instruction[8] = change_register(editor, tables, changes & 4, source[8]);
    instruction[2] = change_register(editor, tables, changes & 8, source[2]);
    const unsigned barriers = changes / CK_CHANGES_BARRIERS % 2;
    instruction[13] = take_if(editor, CK_STREAM_SCHEDULE, changes / CK_CHANGES_STALL % 2, source[13]);
    instruction[14] = take_if(editor, CK_STREAM_SCHEDULE + 1, barriers, source[14]);
    instruction[15] = take_if(editor, CK_STREAM_SCHEDULE + 2, barriers, source[15]);
}

/* `steps` is NULL while they are all 0. */
static inline void copy(const uint8_t *steps, const uint8_t *source, uint8_t *instruction)
{
    memcpy(instruction, source, CK_INSTRUCTION_SIZE);
    if (!steps)
        return;
    instruction[2] = (uint8_t)(source[2] + steps[source[2]]);
    instruction[3] = (uint8_t)(source[3] + steps[source[3]]);
    instruction[4] = (uint8_t)(source[4] + steps[source[4] + ck_renamings_for_form(source[1])]);
    instruction[8] = (uint8_t)(source[8] + steps[source[8]]);
}

bool ck_edits_apply(struct ck_slice edits, struct ck_slice prefix, uint8_t *code, uint32_t size)
{
    const struct ck_edit_window window = {prefix.bytes, (uint32_t)(prefix.size / CK_INSTRUCTION_SIZE), code};
    struct editor editor = {.distance = window.prefix_count, .order = 0x76543210};
    struct tables tables = {.distances = CK_FIRST_DISTANCES(window.prefix_count)};
    for (unsigned i = 0; i < 256; i++)
        tables.widths[i] = (uint32_t)((UINT64_C(1) << 8 * ck_register_width((uint8_t)i)) - 1);
    struct ck_cursor all = ck_cursor(edits);
    for (size_t i = 0; i < CK_EDIT_STREAMS; i++)
        editor.streams[i] = ck_cursor(ck_cursor_slice(&all));
    if (!ck_cursor_finished(&all) || size % CK_INSTRUCTION_SIZE != 0)
        return false;

    const uint32_t count = size / CK_INSTRUCTION_SIZE;
    for (uint32_t index = 0; index < count; index++) {
        const uint32_t run = take_number(&editor, CK_STREAM_RUNS);
        if (editor.streams[CK_STREAM_RUNS].failed || run > count - index)
            return false;
        for (const uint32_t end = index + run; index < end; index++)
            copy(editor.renames ? tables.steps : NULL, ck_edit_source(&window, index, editor.distance),
                 code + (size_t)index * CK_INSTRUCTION_SIZE);
        if (index == count)
            break;
        if (ck_cursor_finished(&editor.streams[CK_STREAM_SOURCES]))
            return false;
        choose_source(&editor, &tables);
        change_fields(&editor, &tables, ck_edit_source(&window, index, editor.distance),
                      code + (size_t)index * CK_INSTRUCTION_SIZE);
    }
    bool finished = true;
    for (size_t i = 0; i < CK_EDIT_STREAMS; i++)
        finished &= ck_cursor_finished(&editor.streams[i]);
    return finished;
}
