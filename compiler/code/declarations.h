/* What a compiler knows of its kernels' parameters, and PTX or a cubin does not keep. A front end hands it on
 * as text, so that it is cached with the code. Texts may be joined, and what no text tells is simply not
 * known. */
#ifndef CK_DECLARATIONS_H
#define CK_DECLARATIONS_H

#include "pack/area.h"

/* What is known of a parameter beyond the table's model. Each is NULL where it is not known. */
struct ck_declared {
    const char *name;
    /* The nearest type that needs no declaration, in the demangler's spelling: "float const*" for a typedef
     * of that, "unsigned int" for PTX's .u32. */
    const char *builtin_type;
    const char *members;    /* of the type that it is or points to, for ck_members_read */
    const char *struct_tag; /* of that type, where C would call it `struct TAG` */
};

struct ck_declaration {
    const char *symbol;
    /* Each list is either empty or has an item for every parameter, which may be "". */
    ck_strings names;
    ck_strings types; /* needed only where the symbol is not mangled, or has a dependent name for the type */
    ck_strings builtin_types;
    ck_strings members;
    ck_strings struct_tags;
};

void ck_declaration_print(struct ck_text *text, const struct ck_declaration *declaration);

/* Gives each kernel the types that its symbol tells, and then all that `text` tells of it. */
void ck_declarations_apply(struct ck_arena *arena, const char *text, ck_kernels kernels);

#endif
