/* How a host program spells the type of a kernel's parameter. */
#ifndef HOST_TYPES_H
#define HOST_TYPES_H

#include "pack/area.h"
#include "report/json.h"

enum language {
    LANGUAGE_C,
    LANGUAGE_CXX,
    LANGUAGE_COUNT
};

struct host_type {
    const char *before; /* the declaration up to the name; NULL if the host has no such type */
    const char *after;  /* the rest of it, which only a pointer to a function has */
    size_t size;        /* on the device; 0 if it varies */
    bool is_pointer;    /* to data */
    bool points_to_const;
    bool is_from_header; /* it is passed by value, and is a host header's, whose size may be wrong */
};

/* The name of the struct, union or enum that a parameter is or points to, as C++ spells it; else NULL. */
const char *type_named_by(struct ck_arena *arena, const struct ck_parameter *parameter);

/* `declared` gives the host's spelling of each such name that its headers declare, and may be NULL. */
struct host_type host_type_of(struct ck_arena *arena, const struct ck_kernel *kernel, size_t parameter,
                              const json_t *declared);

/* A type that takes an argument for either. */
struct host_type host_type_common(struct host_type a, struct host_type b);

#endif
