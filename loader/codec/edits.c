#include "codec/edits.h"

#include "base/endian.h"

struct editor {
    struct ck_cursor streams[CK_EDIT_STREAMS];
    struct ck_edit_state state;
};

static inline uint8_t take(struct editor *editor, unsigned stream)
{
    struct ck_cursor *cursor = &editor->streams[stream];
    if (cursor->next < cursor->end)
        return *cursor->next++;
    cursor->failed = true;
    return 0;
}

static void copy_run(const struct ck_edit_state *state, const struct ck_edit_window *window, uint8_t *code,
                     uint32_t first, uint32_t end)
{
    const uint32_t distance = state->distances[0];
    const uint8_t *steps = state->renames ? state->renamings.steps : NULL;
    for (uint32_t index = first; index < end; index++) {
        const uint8_t *source = ck_edit_source(window, index, distance);
        uint8_t *instruction =
            memcpy(code + (size_t)index * CK_INSTRUCTION_SIZE, source, CK_INSTRUCTION_SIZE);
        if (!steps)
            continue;
        instruction[2] = (uint8_t)(source[2] + steps[source[2]]);
        instruction[3] = (uint8_t)(source[3] + steps[source[3]]);
        instruction[4] = (uint8_t)(source[4] + steps[source[4] + ck_renamings_for_form(source[1])]);
        instruction[8] = (uint8_t)(source[8] + steps[source[8]]);
    }
}

static void choose_source(struct editor *editor)
{
    const unsigned source = take(editor, CK_STREAM_SOURCES);
    const unsigned choice = source % CK_SOURCE_FORGETS;
    uint32_t distance = 0;
    if (choice < CK_SOURCE_NEW)
        distance = editor->state.distances[choice / CK_DISTANCE_SHIFTS] +
                   ck_difference_of(choice % CK_DISTANCE_SHIFTS);
    else
        distance = ck_cursor_number(&editor->streams[CK_STREAM_HIGH_DISTANCES]) << 8 |
                   take(editor, CK_STREAM_LOW_DISTANCES);
    ck_edits_choose(&editor->state, source, distance);
}

static void change_rare_fields(struct editor *editor, unsigned changes, uint8_t *instruction)
{
    static const uint8_t offsets[] = CK_RARE_OFFSETS;
    const unsigned rare = changes & CK_CHANGES_RARE ? take(editor, CK_STREAM_RARE_CHANGES) : 0;
    for (unsigned i = 0; i < CK_RARE_BYTES; i++)
        if (rare >> i & 1)
            instruction[offsets[i]] ^= take(editor, CK_STREAM_RARE_BYTES);
    uint32_t *step = &editor->state.constant_step;
    for (unsigned i = 0; changes & CK_CHANGES_CONSTANT && i < 3; i++)
        *step = (i ? *step : 0) | (uint32_t)take(editor, CK_STREAM_CONSTANTS) << 8 * (i + 1);
    if (changes & CK_CHANGES_CONSTANT || rare & CK_RARE_REPEATS_STEP)
        ck_put((char *)instruction + CK_CONSTANT_WORD, ck_get32(instruction + CK_CONSTANT_WORD) + *step, 4);
}

/* Returns its new number. */
static inline uint8_t change_register(struct editor *editor, bool is_changed, uint8_t from,
                                      unsigned renamings)
{
    uint8_t *steps = editor->state.renamings.steps + renamings + from;
    if (!is_changed)
        return (uint8_t)(from + *steps);
    const uint8_t step = take(editor, CK_STREAM_REGISTERS);
    const unsigned count = ck_renamed_count(from, (uint8_t)(from + step));
    for (unsigned i = 0; i < count; i++)
        steps[i] = step;
    editor->state.renames |= count > 0;
    return (uint8_t)(from + step);
}

static void change_fields(struct editor *editor, const uint8_t *source, uint8_t *instruction)
{
    static const uint8_t offsets[] = CK_REGISTER_OFFSETS;
    const unsigned changes = take(editor, CK_STREAM_CHANGES);
    memcpy(instruction, source, CK_INSTRUCTION_SIZE);
    if (changes & (CK_CHANGES_RARE | CK_CHANGES_CONSTANT))
        change_rare_fields(editor, changes, instruction);
    for (unsigned i = 0; i < CK_EDIT_REGISTERS; i++)
        instruction[offsets[i]] = change_register(editor, changes >> i & 1, source[offsets[i]],
                                                  i == 1 ? ck_renamings_for_form(instruction[1]) : 0);
    if (changes & CK_CHANGES_STALL)
        instruction[CK_SCHEDULE_OFFSET] = take(editor, CK_STREAM_SCHEDULE);
    if (changes & CK_CHANGES_BARRIERS) {
        instruction[CK_SCHEDULE_OFFSET + 1] = take(editor, CK_STREAM_SCHEDULE + 1);
        instruction[CK_SCHEDULE_OFFSET + 2] = take(editor, CK_STREAM_SCHEDULE + 2);
    }
}

bool ck_edits_apply(struct ck_slice edits, struct ck_slice prefix, uint8_t *code, uint32_t size)
{
    const struct ck_edit_window window = {prefix.bytes, (uint32_t)(prefix.size / CK_INSTRUCTION_SIZE), code};
    struct editor editor;
    ck_edits_start(&editor.state, window.prefix_count);
    struct ck_cursor all = ck_cursor(edits);
    for (size_t i = 0; i < CK_EDIT_STREAMS; i++)
        editor.streams[i] = ck_cursor(ck_cursor_slice(&all));

    const uint32_t count = size / CK_INSTRUCTION_SIZE;
    struct ck_cursor *runs = &editor.streams[CK_STREAM_RUNS];
    for (uint32_t index = 0; index < count; index++) {
        const uint32_t run = ck_cursor_number(runs);
        if (runs->failed || run > count - index)
            return false;
        copy_run(&editor.state, &window, code, index, index + run);
        index += run;
        if (index == count)
            break;
        choose_source(&editor);
        change_fields(&editor, ck_edit_source(&window, index, editor.state.distances[0]),
                      code + (size_t)index * CK_INSTRUCTION_SIZE);
    }
    bool finished = ck_cursor_finished(&all) && size % CK_INSTRUCTION_SIZE == 0;
    for (size_t i = 0; i < CK_EDIT_STREAMS; i++)
        finished &= ck_cursor_finished(&editor.streams[i]);
    return finished;
}
