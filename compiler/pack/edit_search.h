/* Turns machine code into edits, by choosing a source for each instruction. */
#ifndef CK_PACK_EDIT_SEARCH_H
#define CK_PACK_EDIT_SEARCH_H

#include "pack/encode.h"

enum ck_edit_effort {
    CK_EDITS_QUICK,
    CK_EDITS_GOOD,
    CK_EDITS_THOROUGH
};

/* The code's size is a multiple of 16, and the prefix may be empty. ck_edits_apply undoes it. */
struct ck_slice ck_edits_search(struct ck_arena *arena, struct ck_slice code, struct ck_slice prefix,
                                enum ck_edit_effort effort);

#endif
