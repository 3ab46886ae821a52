/* The fatbins in one of the host's objects, and how references take their place. */
#ifndef LINK_OBJECT_H
#define LINK_OBJECT_H

#include "syntax/elf.h"

struct object_fatbin {
    struct ck_bytes bytes;
    const char *label;   /* of its object */
    const char *stem;    /* of its source, as an identifier */
    const char *wrapper; /* where that lies in the object */
    const char *area;    /* set by names.h */
};

struct host_object {
    const char *label;  /* "libk.a(a.o)" */
    const char *holder; /* the path of its file, or of its archive */
    const char *stem;   /* of its own name, as an identifier */
    bool is_member;
    struct ck_bytes bytes;
    const char *why_it_stays; /* set if it has device code that cannot be moved, and then it has no fatbins */
    CK_LIST(struct object_fatbin) fatbins;
    uint32_t fatbin_section;
    bool has_weak_kernel; /* that is not hidden */
};

/* A range of a file that its copy has otherwise. */
struct patch {
    const char *place; /* in the original */
    size_t size;
    const void *bytes; /* NULL for zeros */
};

typedef CK_LIST(struct patch) patches;

/* Fills in the rest of an object that has its label, holder, is_member and bytes. Any bytes may be given. */
void object_read(struct ck_arena *arena, const char *name, struct host_object *object);

/* Adds what empties the object's section of fatbins, and makes each wrapper a reference to its area. Nothing
 * in the object moves, so an archive's index stays true. */
void object_add_patches(struct ck_arena *arena, const struct host_object *object, patches *list);

/* Whether it is LLVM's bitcode or holds GCC's, from which the linker will compile other code. */
bool object_is_lto(struct ck_bytes object);

/* The index of the first section of this name, or 0. */
uint32_t object_find_section(struct ck_elf *elf, const char *name);

typedef CK_LIST(uint64_t) reference_keys;

/* Adds the key of each reference in a linked product. If a linker script has put the wrappers in another
 * section, the whole file is searched. */
void product_references(struct ck_arena *arena, struct ck_bytes product, reference_keys *keys);

/* Whether a linked product registers any fatbin or reference. */
bool product_has_wrappers(struct ck_bytes product);

#endif
