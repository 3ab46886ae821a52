/* How a host program spells the type of a kernel's parameter. */
#ifndef HOST_TYPES_H
#define HOST_TYPES_H

#include "pack/area.h"

enum language {
    LANGUAGE_C,
    LANGUAGE_CXX,
    LANGUAGE_COUNT
};

/* A struct, union or enum of the kernels that the host headers declare too. */
struct host_declaration {
    const char *name; /* as the demangler spells it */
    const char *spelling;
    ck_strings assertions; /* that hold its layout to the device's, and call it cukiln_type */
    bool is_empty_in_c;    /* so it has no byte to pass, where the kernel takes one */
    bool differs_in_c;     /* its empty members take no room, so C cannot pass it */
};

typedef CK_LIST(struct host_declaration) host_declarations; /* sorted by name */

/* NULL if the list has none of this name. */
const struct host_declaration *host_declaration_named(host_declarations declared, const char *name);

struct host_type {
    const char *before; /* the declaration up to the name; NULL if the host has no such type */
    const char *after;  /* the rest of it, which a pointer to a function or an array has */
    size_t size;        /* on the device; 0 if it varies */
    bool is_pointer;    /* to data */
    bool points_to_const;
    const char *builtin; /* the built-in type that it is or points to, or an enum's integer; else NULL */
    /* What it is or points to has one of these, unless that is a built-in type or is not known. */
    const struct host_declaration *declaration;
    const char *undeclared; /* the name that C++ compares with that of an argument's type */
    bool needs_tag;         /* C spells it as a pointer to `struct UNDECLARED` */
};

/* The name of the struct, union or enum that a parameter is or points to, as C++ spells it; else NULL. */
const char *type_named_by(struct ck_arena *arena, const struct ck_parameter *parameter);

struct host_type host_type_of(struct ck_arena *arena, const struct ck_kernel *kernel, size_t parameter,
                              host_declarations declared);

/* A type that takes an argument for either. */
struct host_type host_type_common(struct ck_arena *arena, struct host_type a, struct host_type b);

/* Whether it is one of the toolkit's structs for floating-point numbers of 16 bits or fewer, such as __half.
 */
bool is_toolkit_number(const char *name);

#endif
