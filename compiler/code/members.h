/* Where the device's compiler puts each member of a struct that a kernel takes or points to. */
#ifndef CK_MEMBERS_H
#define CK_MEMBERS_H

#include "support/arena.h"

enum ck_member_kind {
    CK_MEMBER_FLOATING = 'f',
    CK_MEMBER_SCALAR = 's', /* an integer, an enum or a pointer */
    CK_MEMBER_AGGREGATE = 'a',
    CK_MEMBER_EMPTY = 'e', /* a struct with no data, which has a size in C++ and none in C */
    CK_MEMBER_BITS = 'b'   /* a bit-field, whose offset and size count bits */
};

/* A type is listed as itself, with no `object` and no `path`, and then as its members at every depth. An
 * array's first element stands for all, as in "rows[0].x". What a member points to is another object, which
 * is listed in the same way: its `object` is the way to it, such as "next[0]". */
struct ck_member {
    const char *object;
    const char *path;
    uint64_t offset; /* in its object */
    uint64_t size;   /* 0 where it is not known */
    enum ck_member_kind kind;
    /* The type itself declares it, outside any union, so another type of that name must have it too. */
    bool is_required;
};

typedef CK_LIST(struct ck_member) ck_members;

/* Reads the PTX of a debug compile, and gives a text for ck_declarations_apply. A struct whose members no
 * device code needs may have none there. */
bool ck_members_declare(struct ck_arena *arena, struct ck_bytes debug_ptx, const char **declarations);

/* The `members` of a type of which only the size is known. */
const char *ck_members_of_opaque(struct ck_arena *arena, size_t size);

/* Reads the `members` of a struct ck_declared, or several of those joined. */
ck_members ck_members_read(struct ck_arena *arena, const char *text);

#endif
