/* Writes the operations of codec/cubin_restore.h. Each call makes the script reproduce some bytes of the
 * file, so the order of the calls affects only how well the script compresses. */
#ifndef CK_PACK_SCRIPT_H
#define CK_PACK_SCRIPT_H

#include "codec/cubin_restore.h"
#include "pack/encode.h"

/* Set the first two members, and leave the others zero: they follow the state of the script's reader. */
struct ck_script {
    const uint8_t *file;
    struct ck_text *out;
    uint32_t position;
    uint32_t stride;
    uint32_t counters[CK_SCRIPT_COUNTERS];
};

/* Words of the file at equal distances. */
struct ck_column {
    uint32_t offset;
    uint32_t stride;
    uint32_t count;
};

/* Reproduces the bytes from `start` up to `end` as they are, but for long runs of zeros, which need no
 * writing. */
void ck_script_bytes(struct ck_script *script, uint32_t start, uint32_t end);

/* Reproduces a column by CK_SCRIPT_WORDS or CK_SCRIPT_DIFFERENCES. */
void ck_script_column(struct ck_script *script, enum ck_script_operation kind, unsigned counter,
                      struct ck_column column);

/* Reproduces the `size` bytes at `offset`, which are the name that `choice` gives. */
void ck_script_name(struct ck_script *script, uint32_t offset, uint32_t size, uint32_t choice);

void ck_script_origin(struct ck_script *script, uint32_t origin);

/* Reproduces the word at `word`, which is the distance from the origin to `target`. */
void ck_script_link(struct ck_script *script, unsigned counter, uint32_t word, uint32_t target);

#endif
