/* Reads what a host program needs to know of a cubin that came with no PTX: its kernels and its variables. */
#ifndef CK_CUBIN_INTERFACE_H
#define CK_CUBIN_INTERFACE_H

#include "syntax/symbol.h"

/* Both lists are by symbol, and the symbol is the name. What the device runtime brought is left out. */
struct ck_cubin_interface {
    ck_kernels kernels; /* with their layouts and bounds */
    ck_globals globals;
};

/* Takes any bytes, and fails unless they are a whole, linked cubin. Nothing points into them afterwards. */
bool ck_cubin_read_interface(struct ck_arena *arena, struct ck_bytes bytes,
                             struct ck_cubin_interface *interface);

#endif
