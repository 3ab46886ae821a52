/* Reads the headers of an nvcc fatbin. It takes any bytes, and unpacks nothing. */
#ifndef CK_FATBIN_H
#define CK_FATBIN_H

#include "support/arena.h"
#include "table/fatbin.h"

enum {
    /* Drivers pass over a group unless they know of groups. That of CUDA 13.0 does not, and this is the first
     * release whose nvcc writes them. */
    CK_FATBIN_GROUP_DRIVER = 13040
};

enum ck_entry_kind {
    CK_ENTRY_PTX,
    CK_ENTRY_CUBIN,
    CK_ENTRY_LTO_IR,
    CK_ENTRY_TILE_IR,
    CK_ENTRY_OTHER
};

enum ck_entry_packing {
    CK_ENTRY_STORED,
    CK_ENTRY_LZ4, /* one raw block */
    CK_ENTRY_ZSTD,
    CK_ENTRY_OPAQUE /* encoded in a way that NVIDIA has not published */
};

struct ck_fatbin_entry {
    enum ck_entry_kind kind;
    enum ck_entry_packing packing;
    cukiln_tier target;     /* as the header has it, so perhaps not a valid one */
    uint16_t major_version; /* of the PTX language, the cubin's layout or the IR */
    uint16_t minor_version;
    struct ck_bytes extras;  /* the rest of the header: a name, ptxas's options, or a cubin's requirements */
    struct ck_bytes payload; /* as it is stored; no NUL follows it */
    uint64_t size;           /* what the header says that the payload unpacks to */
    uint64_t stored_size;    /* with the header and the padding */

    /* nvcc --concat compresses several entries as one group. Each then has the whole group's payload, and a
     * share of its stored size. */
    uint64_t group_size;   /* what that payload unpacks to; 0 for an entry on its own */
    uint64_t group_offset; /* of this entry's code in that */
};

struct ck_fatbin {
    struct ck_bytes bytes;
    size_t read;       /* the offset of the next entry */
    uint64_t unread;   /* how many bytes of entries the header still promises */
    const char *fault; /* why the reading stopped early, or NULL */

    struct ck_fatbin_entry group;  /* the one that is being read, with the offset of its next entry's code */
    struct ck_bytes group_headers; /* of the entries that it has yet to give */
};

/* The bytes may run on past the fatbin. False unless they start with one, whole or cut short. */
bool ck_fatbin_open(struct ck_bytes bytes, struct ck_fatbin *fatbin);

/* False after the last entry, or at a fault. A group gives its entries, and never itself. */
bool ck_fatbin_next(struct ck_fatbin *fatbin, struct ck_fatbin_entry *entry);

/* The entry's header without what depends on its packing, as an artifact keeps it. */
struct ck_bytes ck_fatbin_stored_header(struct ck_arena *arena, const struct ck_fatbin_entry *entry);

/* The part of such a header that has the options for JIT, or a cubin's requirements. It may be empty. */
struct ck_bytes ck_fatbin_options(struct ck_bytes header);

/* An unpacked PTX entry without the NULs that end it. */
struct ck_bytes ck_fatbin_ptx_text(struct ck_bytes payload);

#endif
