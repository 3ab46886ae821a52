#include "pack/script.h"

#include "base/endian.h"

/* A shorter run costs the codec less than the operations that would skip it. */
enum {
    SHORTEST_SKIPPED_RUN = 96
};

static void write_operation(struct ck_script *script, enum ck_script_operation kind, unsigned counter,
                            uint32_t number)
{
    ck_encode_byte(script->out, counter << CK_SCRIPT_KIND_BITS | kind);
    ck_encode_number(script->out, number);
}

static void move_to(struct ck_script *script, uint32_t offset)
{
    if (offset != script->position)
        write_operation(script, CK_SCRIPT_MOVE, 0, ck_number_of(offset - script->position));
    script->position = offset;
}

static void write_literally(struct ck_script *script, uint32_t start, uint32_t end)
{
    if (start == end)
        return;
    move_to(script, start);
    write_operation(script, CK_SCRIPT_BYTES, 0, end - start);
    ck_append(script->out, script->file + start, end - start);
    script->position = end;
}

void ck_script_bytes(struct ck_script *script, uint32_t start, uint32_t end)
{
    uint32_t run = start; /* where the current run of zeros began */
    for (uint32_t offset = start; offset <= end; offset++) {
        if (offset < end && script->file[offset] == 0)
            continue;
        if (offset - run >= SHORTEST_SKIPPED_RUN) {
            write_literally(script, start, run);
            start = offset;
        }
        run = offset + 1;
    }
    write_literally(script, start, end);
}

void ck_script_column(struct ck_script *script, enum ck_script_operation kind, unsigned counter,
                      struct ck_column column)
{
    move_to(script, column.offset);
    if (column.stride != script->stride)
        write_operation(script, CK_SCRIPT_STRIDE, 0, column.stride);
    script->stride = column.stride;

    write_operation(script, kind, counter, column.count);
    for (uint32_t i = 0; i < column.count; i++) {
        const uint32_t word = ck_get32(script->file + script->position);
        const uint32_t base = kind == CK_SCRIPT_WORDS ? 0 : script->counters[counter];
        ck_encode_number(script->out, ck_number_of(word - base));
        script->counters[counter] = word;
        script->position += column.stride;
    }
}

void ck_script_name(struct ck_script *script, uint32_t offset, uint32_t size, uint32_t choice)
{
    move_to(script, offset);
    write_operation(script, CK_SCRIPT_NAME, 0, choice);
    script->position += size;
}

void ck_script_origin(struct ck_script *script, uint32_t origin)
{
    move_to(script, origin);
    write_operation(script, CK_SCRIPT_ORIGIN, 0, 0);
}

void ck_script_link(struct ck_script *script, unsigned counter, uint32_t word, uint32_t target)
{
    move_to(script, target);
    write_operation(script, CK_SCRIPT_LINK, counter, ck_number_of(word - script->counters[counter]));
    script->counters[counter] = word;
}
