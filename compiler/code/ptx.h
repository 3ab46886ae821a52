/* Reads from PTX text what the index needs. It is no validator: ptxas sees every text too. */
#ifndef CK_PTX_H
#define CK_PTX_H

#include "pack/area.h"

/* A request of "instantiate". */
struct ck_instance {
    const char *name;
    const char *expression;
};

typedef CK_LIST(struct ck_instance) ck_instances;

struct ck_ptx {
    cukiln_tier target;
    uint32_t min_driver;
    ck_kernels kernels;   /* with names, symbols and layouts; an instance appears under its own name */
    ck_strings variables; /* the symbols of the .global and .const variables that the module defines */
};

/* A failure's message starts with "line N: " where it has a line. Nothing points into `text` afterwards. */
bool ck_ptx_read(struct ck_arena *arena, struct ck_bytes text, struct ck_ptx *ptx);

/* Source to compile after an area's own. It takes each kernel's address, which instantiates a template and
 * makes the PTX name its symbol. */
struct ck_bytes ck_instances_source(struct ck_arena *arena, ck_instances instances);

bool ck_instance_valid(const struct ck_instance *instance);

#endif
