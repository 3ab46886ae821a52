/* Reads what each kernel costs from a cubin's ELF sections. Asking ptxas would change the cubin's hash. */
#ifndef CK_CUBIN_H
#define CK_CUBIN_H

#include "support/arena.h"

struct ck_usage {
    const char *symbol;
    uint32_t registers;
    uint32_t shared; /* static bytes, with what the driver reserves, as cuobjdump counts them */
    uint32_t stack;
    uint32_t code;   /* bytes of machine code */
    uint32_t spills; /* instructions that spill a register or load it back; old toolkits do not tell */
};

typedef CK_LIST(struct ck_usage) ck_usages;

struct ck_cubin {
    ck_usages kernels; /* by symbol */
    bool linked;       /* else the driver would load it, and find no kernel */
    bool holds_ptx;    /* line information puts the PTX text inside */
};

/* Takes any bytes. Nothing points into them afterwards. */
bool ck_cubin_read(struct ck_arena *arena, struct ck_bytes bytes, struct ck_cubin *cubin);

struct ck_cubin_section {
    const char *name;
    uint64_t size;
    struct ck_bytes contents; /* empty if it takes no room in the file */
};

typedef CK_LIST(struct ck_cubin_section) ck_cubin_sections;

/* Takes any bytes, and points into them. */
bool ck_cubin_read_sections(struct ck_arena *arena, struct ck_bytes bytes, ck_cubin_sections *sections);

/* Overwrites the PTX text that -lineinfo and -G put in a cubin. The lines of the CUDA source stay known. */
void ck_cubin_erase_ptx(struct ck_arena *arena, char *cubin, size_t size);

/* A cubin loads on any driver of the major release that made it. */
static inline uint32_t ck_cubin_min_driver(uint32_t toolkit_version)
{
    return toolkit_version / 1000 * 1000;
}

int ck_usage_compare(const void *a, const void *b);

/* NULL if absent. */
struct ck_usage *ck_usage_find(ck_usages usages, const char *symbol);

#endif
