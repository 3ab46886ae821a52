/* Undoes the PTX transform.
 *
 * The compiler numbers registers and labels in order, so two functions that do the same thing seldom have the
 * same text. The transform gives a number by how recently it was used or, if it is new, by its difference
 * from an earlier new one. It also stands one byte for the function's name, and stores arrays of bytes as the
 * bytes that a cubin has for them. Everything else stays text. */
#ifndef CK_CODEC_PTX_RESTORE_H
#define CK_CODEC_PTX_RESTORE_H

#include "codec/cursor.h"

/* A byte that is none of these stands for itself. The tokens from CK_PTX_QUOTE to CK_PTX_SET_LABEL are
 * followed by a length and that many bytes. */
enum ck_ptx_token {
    CK_PTX_QUOTE = 1,     /* writes the bytes */
    CK_PTX_ARRAY = 2,     /* writes the bytes in decimal, with ", " between them */
    CK_PTX_SET_NAME = 3,  /* starts a function of this name, and forgets all numbers */
    CK_PTX_SET_LABEL = 4, /* sets the text that comes before a label's number */
    CK_PTX_NAME = 5,      /* writes the function's name */
    CK_PTX_NUMBER = 0x80  /* and above: plus CK_PTX_CODES times a class, plus a code */
};

/* How a number is given. A code below CK_PTX_FAR_RANK is itself a rank among the recent numbers. */
enum ck_ptx_code {
    CK_PTX_FAR_RANK = 9,    /* the rank follows */
    CK_PTX_NEXT = 10,       /* plus a series: one more than its last number */
    CK_PTX_DIFFERENCE = 13, /* plus a series: the difference from its last number follows */
    CK_PTX_CODES = 16
};

enum {
    CK_PTX_CLASSES = 8,
    CK_PTX_LABEL_CLASS = 7,
    CK_PTX_SERIES = 3, /* the compiler numbers temporaries, longer-lived values and loop variables apart */
    CK_PTX_RECENT = 256
};

/* What comes before the number in each class of registers. */
#define CK_PTX_REGISTER_PREFIXES                     \
    {                                                \
        "%r", "%rd", "%rs", "%f", "%fd", "%p", "%rq" \
    }

/* The numbers of one class that the current function has used. All are zero at its start. */
struct ck_ptx_numbers {
    uint32_t recent[CK_PTX_RECENT]; /* the latest first */
    uint32_t series[CK_PTX_SERIES];
};

/* Restores the PTX of exactly `size` bytes to `text`, and adds no terminator.
 *
 * Any input is safe, and the time is linear in the two sizes. Returns false if it is malformed. Well-formed
 * input can still give the wrong bytes, so the caller must check their hash. */
bool ck_ptx_restore(struct ck_slice tokens, uint8_t *text, uint32_t size);

#endif
