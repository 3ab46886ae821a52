#include "codec/cubin_restore.h"

#include "base/endian.h"

#include <string.h>

struct machine {
    struct ck_cursor script;
    struct ck_slice names;
    struct ck_slice name;
    uint8_t *image;
    uint32_t size;
    uint32_t unwritten; /* how many more bytes may be copied, which keeps the time linear */
    uint32_t position;
    uint32_t stride;
    uint32_t origin;
    uint32_t counters[CK_SCRIPT_COUNTERS];
};

static void write_bytes(struct machine *machine, struct ck_slice slice)
{
    if (slice.size > machine->unwritten || (uint64_t)machine->position + slice.size > machine->size) {
        machine->script.failed = true;
        return;
    }
    memcpy(machine->image + machine->position, slice.bytes, slice.size);
    machine->position += (uint32_t)slice.size;
    machine->unwritten -= (uint32_t)slice.size;
}

static void write_word(struct machine *machine, uint32_t offset, uint32_t word)
{
    if ((uint64_t)offset + 4 > machine->size) {
        machine->script.failed = true;
        return;
    }
    ck_put32(machine->image + offset, word);
}

static void choose_name(struct machine *machine, uint32_t choice)
{
    struct ck_cursor names = ck_cursor(machine->names);
    if (choice == CK_SCRIPT_NEXT_NAME)
        names.next = machine->name.bytes + machine->name.size;
    else
        ck_cursor_bytes(&names, choice - CK_SCRIPT_NAME_AT);
    machine->name = ck_cursor_slice(&names);
    machine->script.failed |= names.failed;
}

static void run_operation(struct machine *machine)
{
    struct ck_cursor *script = &machine->script;
    const unsigned byte = *script->next++;
    const enum ck_script_operation kind = (enum ck_script_operation)(byte % (1U << CK_SCRIPT_KIND_BITS));
    uint32_t *counter = &machine->counters[byte >> CK_SCRIPT_KIND_BITS];
    const uint32_t number = ck_cursor_number(script);

    switch (kind) {
    case CK_SCRIPT_BYTES:
        write_bytes(machine, ck_cursor_bytes(script, number));
        break;
    case CK_SCRIPT_MOVE:
        machine->position += ck_difference_of(number);
        break;
    case CK_SCRIPT_STRIDE:
        machine->stride = number;
        break;
    case CK_SCRIPT_WORDS:
    case CK_SCRIPT_DIFFERENCES:
        for (uint32_t i = 0; i < number && !script->failed; i++) {
            if (kind == CK_SCRIPT_WORDS)
                *counter = 0;
            *counter += ck_difference_of(ck_cursor_number(script));
            write_word(machine, machine->position, *counter);
            machine->position += machine->stride;
        }
        break;
    case CK_SCRIPT_NAME:
        if (number != CK_SCRIPT_SAME_NAME)
            choose_name(machine, number);
        write_bytes(machine, machine->name);
        break;
    case CK_SCRIPT_ORIGIN:
        machine->origin = machine->position;
        break;
    case CK_SCRIPT_LINK:
        *counter += ck_difference_of(number);
        write_word(machine, *counter, machine->position - machine->origin);
        break;
    }
}

void ck_code_restore_order(uint8_t *code, uint32_t size)
{
    for (; size >= CK_INSTRUCTION_SIZE; size -= CK_INSTRUCTION_SIZE, code += CK_INSTRUCTION_SIZE) {
        uint8_t stored[CK_INSTRUCTION_SIZE];
        memcpy(stored, code, sizeof stored);
        memcpy(code + 13, stored, 3);    /* scheduling */
        memcpy(code, stored + 3, 2);     /* opcode and predicate */
        memcpy(code + 9, stored + 5, 4); /* modifiers */
        memcpy(code + 5, stored + 9, 3); /* the high bytes of a constant */
        code[4] = stored[12];            /* the second, third and first sources */
        code[8] = stored[13];
        code[3] = stored[14];
        code[2] = stored[15]; /* the destination */
    }
}

bool ck_cubin_restore(struct ck_slice script, struct ck_code_range code, uint8_t *image, uint32_t size)
{
    if ((uint64_t)code.offset + code.size > size || code.size % CK_INSTRUCTION_SIZE != 0)
        return false;
    const uint32_t code_end = code.offset + code.size;
    memset(image, 0, code.offset);
    memset(image + code_end, 0, size - code_end);

    struct machine machine = {
        .script = ck_cursor(script),
        .image = image,
        .size = size,
        .unwritten = size,
    };
    machine.names = ck_cursor_slice(&machine.script);
    machine.name.bytes = machine.names.bytes;
    while (machine.script.next < machine.script.end && !machine.script.failed)
        run_operation(&machine);
    return !machine.script.failed;
}
