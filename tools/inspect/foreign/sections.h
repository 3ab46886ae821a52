/* The sections of a 64-bit little-endian ELF or PE file, such as a library. */
#ifndef FOREIGN_SECTIONS_H
#define FOREIGN_SECTIONS_H

#include "support/arena.h"

struct section {
    struct ck_span name; /* PE keeps only its first 8 characters */
    uint64_t address;
    struct ck_bytes bytes; /* empty if it takes no room in the file, or lies outside it */
    bool is_cut_short;
};

typedef CK_LIST(struct section) section_list;

/* Takes any bytes, and gives none for another kind of file. The result points into them. */
section_list sections_read(struct ck_arena *arena, struct ck_bytes file);

/* Whether this is an ELF or PE file, other than a cubin, that ends before its own headers say. */
bool host_binary_is_cut_short(struct ck_bytes file);

#endif
