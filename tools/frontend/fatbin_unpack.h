/* Unpacks the payloads of fatbin entries, one after another, into one buffer. */
#ifndef FATBIN_UNPACK_H
#define FATBIN_UNPACK_H

#include "code/fatbin.h"

/* It lasts until the arena is freed. */
struct unpacker *unpacker_open(struct ck_arena *arena);

/* Gives the first `wanted` bytes, or the whole if it has no more. They last until the next call, and no NUL
 * follows them. Only the whole is checked for damage. */
bool unpack_entry(struct unpacker *unpacker, const struct ck_fatbin_entry *entry, uint64_t wanted,
                  struct ck_bytes *bytes);

/* A group is unpacked once for all its entries, and is known again by its address. So this must be called
 * before an entry of another fatbin is unpacked. */
void unpacker_start_fatbin(struct unpacker *unpacker);

#endif
