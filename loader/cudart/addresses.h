/* A map from the address of a kernel or a variable to the first module that registered it. One thread at a
 * time adds to it, while any number look up with no lock. */
#ifndef CK_CUDART_ADDRESSES_H
#define CK_CUDART_ADDRESSES_H

#include <stdatomic.h>
#include <stdbool.h>

/* Start with zeros. */
struct ck_addresses {
    struct ck_address_slots *_Atomic slots;
};

/* Does nothing if the address is there already. False if memory is lacking. */
bool ck_addresses_add(struct ck_addresses *map, const void *address, void *module);

/* NULL if it is not there. */
void *ck_addresses_find(const struct ck_addresses *map, const void *address);

/* Only while no thread looks up. It leaves the map empty. */
void ck_addresses_free(struct ck_addresses *map);

#endif
