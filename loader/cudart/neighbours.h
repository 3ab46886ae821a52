/* The other programs and libraries in this process.
 *
 * The dynamic linker gives a template's instance one address, even if several libraries have it. Each of them
 * registers that address, and the runtime keeps the first. So a module that registers an address outside its
 * own product, or one that others may register, must take its place in that order at start-up, and after any
 * module that the address's own product is holding back. It also merges inline functions, so one product may
 * launch another's kernel. */
#ifndef CK_CUDART_NEIGHBOURS_H
#define CK_CUDART_NEIGHBOURS_H

#include <stdbool.h>

enum ck_moment {
    CK_AT_START = 0, /* the driver must not be started, since the program may yet fork */
    CK_AT_FIRST_USE = 1
};

/* Whether the address lies in the program or library that has this code. One thread at a time may ask. */
bool ck_is_own_address(const void *address);

/* Whether the address lies in a segment of some program or library that cannot be written. */
bool ck_is_read_only(const void *address);

/* Whether this product exports the symbol, so that a library that starts later may register it too. While it
 * starts, a plug-in cannot tell whether it was opened with RTLD_GLOBAL. */
bool ck_is_exported(const char *name, const void *address);

/* If the address lies in another product of `cukiln link`, has that register the module that it belongs to.
 */
void ck_tell_neighbour(const void *address, enum ck_moment moment);

/* What a neighbour calls for that. modules.c defines it. */
void ck_register_for_neighbour(const void *address, enum ck_moment moment);

#endif
