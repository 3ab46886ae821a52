/* The other programs and libraries in this process.
 *
 * The dynamic linker gives a template's instance one address, even if several libraries have it. Each of them
 * registers that address, and the runtime keeps the first. So a module that registers an address outside its
 * own product must take its place in that order at start-up, and after any module that the address's own
 * product is holding back. */
#ifndef CK_CUDART_NEIGHBOURS_H
#define CK_CUDART_NEIGHBOURS_H

#include <stdbool.h>

typedef void ck_register_fn(const void *address);

/* Whether the address lies in the program or library that has this code. One thread at a time may ask. */
bool ck_is_own_address(const void *address);

/* The ck_register_for_neighbour of the product in which the address lies, or NULL if `cukiln link` did not
 * make that. */
ck_register_fn *ck_find_neighbour(const void *address);

/* Registers the module that has this address now, if there is one. modules.c defines it. */
void ck_register_for_neighbour(const void *address);

#endif
