/* Undoes the cubin transform.
 *
 * A transformed cubin has two parts, which are compressed apart. The code is the one range of the file that
 * holds its instructions. The script writes all the rest. It is a list of names, then operations of one byte
 * and one number each. The operations know nothing of ELF, so a later writer can put them to better use
 * without a new format. */
#ifndef CK_CODEC_CUBIN_RESTORE_H
#define CK_CODEC_CUBIN_RESTORE_H

#include "codec/cursor.h"

/* An operation's byte holds its kind in the low bits, and one of the counters in the others. */
enum ck_script_operation {
    CK_SCRIPT_BYTES = 0,       /* writes the N bytes that follow */
    CK_SCRIPT_MOVE = 1,        /* moves the position by the difference N */
    CK_SCRIPT_STRIDE = 2,      /* sets how far the position moves after each word */
    CK_SCRIPT_WORDS = 3,       /* writes N words, each given as a difference from zero */
    CK_SCRIPT_DIFFERENCES = 4, /* writes N words, each given as a change of the counter */
    CK_SCRIPT_NAME = 5,        /* writes the name of the list that N chooses */
    CK_SCRIPT_ORIGIN = 6,      /* makes the position the origin of links */
    CK_SCRIPT_LINK =
        7 /* changes the counter by N, and writes the position at the offset that it then holds */
};

enum ck_script_name_choice {
    CK_SCRIPT_SAME_NAME = 0,
    CK_SCRIPT_NEXT_NAME = 1,
    CK_SCRIPT_NAME_AT = 2 /* plus the offset of a name in the list */
};

enum {
    CK_SCRIPT_KIND_BITS = 3,
    CK_SCRIPT_COUNTERS = 32,
    CK_INSTRUCTION_SIZE = 16
};

/* Where the instructions lie in a cubin. The size is a multiple of CK_INSTRUCTION_SIZE, and may be 0. */
struct ck_code_range {
    uint32_t offset;
    uint32_t size;
};

/* Restores the cubin of `size` bytes at `image`. The caller has put the code part at its range there, so that
 * it needs no buffer of its own; the other bytes may hold anything.
 *
 * Any script and range are safe, and the time is linear in the two sizes. Returns false if they are
 * malformed. A well-formed script can still give the wrong bytes, so the caller must check their hash. */
bool ck_cubin_restore(struct ck_slice script, struct ck_code_range code, uint8_t *image, uint32_t size);

/* Format 2 stored the bytes of each instruction in another order, which this undoes. */
void ck_code_restore_order(uint8_t *code, uint32_t size);

#endif
