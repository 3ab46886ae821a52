/* Reads the tree of DWARF entries in the PTX of a debug compile, as far as it describes types and functions.
 */
#ifndef CK_DWARF_H
#define CK_DWARF_H

#include "support/arena.h"

enum ck_dwarf_tag {
    CK_DWARF_ARRAY = 0x01,
    CK_DWARF_CLASS = 0x02,
    CK_DWARF_PARAMETER = 0x05,
    CK_DWARF_MEMBER = 0x0d,
    CK_DWARF_POINTER = 0x0f,
    CK_DWARF_REFERENCE = 0x10,
    CK_DWARF_STRUCT = 0x13,
    CK_DWARF_TYPEDEF = 0x16,
    CK_DWARF_UNION = 0x17,
    CK_DWARF_INHERITANCE = 0x1c,
    CK_DWARF_BASE_TYPE = 0x24,
    CK_DWARF_CONST = 0x26,
    CK_DWARF_FUNCTION = 0x2e,
    CK_DWARF_VOLATILE = 0x35,
    CK_DWARF_RESTRICT = 0x37,
    CK_DWARF_RVALUE_REFERENCE = 0x42
};

typedef CK_LIST(struct ck_dwarf_entry *) ck_dwarf_entries;

/* A number that the entry lacks is 0, and a name "". */
struct ck_dwarf_entry {
    uint64_t tag;
    const char *name;
    const char *symbol;
    const struct ck_dwarf_entry *type; /* or NULL */
    ck_dwarf_entries children;
    uint64_t size;      /* in bytes */
    uint64_t count;     /* of one dimension of an array */
    uint64_t offset;    /* of a member, in bytes */
    uint64_t first_bit; /* of a bit-field, from the start of its struct */
    uint64_t bit_count;
    bool is_floating;
    bool is_declaration; /* as a static member is */
};

/* Gives every entry, whatever its depth; none if the PTX has no debug information. */
bool ck_dwarf_read(struct ck_arena *arena, struct ck_bytes ptx, ck_dwarf_entries *entries);

#endif
