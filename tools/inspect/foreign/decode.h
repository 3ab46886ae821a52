/* Learns what an entry's payload holds, going no deeper than a verb needs. */
#ifndef FOREIGN_DECODE_H
#define FOREIGN_DECODE_H

#include "inspect/foreign/model.h"
#include "report/json.h"

/* Each level includes those before it. */
enum foreign_depth {
    FOREIGN_IGNORE,
    FOREIGN_HEADERS, /* where the modules are, and each entry's target and oldest driver */
    FOREIGN_HASHES,
    FOREIGN_KERNELS
};

struct decoder {
    struct ck_arena *arena;
    enum foreign_depth depth;
    struct unpacker *unpacker;
    json_t *symbols; /* its keys are the one copy of each, since every target repeats them */
    json_t *drivers; /* the oldest driver for each sort of cubin header that this file has had */
};

struct decoder decoder_open(struct ck_arena *arena, enum foreign_depth depth);

void decoder_start_file(const struct decoder *decoder);
void decoder_start_module(const struct decoder *decoder);

/* Fills in the entry, or else its fault. From FOREIGN_HASHES on, gives the bytes that were hashed, which last
 * until the next call. */
struct ck_bytes foreign_decode(const struct decoder *decoder, enum foreign_form form,
                               struct foreign_entry *entry);

#endif
