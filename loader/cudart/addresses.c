#include "cudart/addresses.h"

#include <stdint.h>
#include <stdlib.h>

struct slot {
    const void *_Atomic address; /* set after the module; NULL in an empty slot */
    void *module;
};

/* Open addressing, and at most half full. */
struct ck_address_slots {
    struct ck_address_slots *outgrown; /* kept, since another thread may still be reading it */
    size_t mask;
    size_t count;
    struct slot items[];
};

enum {
    FIRST_CAPACITY = 128
};

/* The slot that has the address, or else the empty one where it would go. */
static struct slot *probe(struct ck_address_slots *slots, const void *address)
{
    for (size_t at = (size_t)((uintptr_t)address * UINT64_C(0x9e3779b97f4a7c15) >> 32);; at++) {
        struct slot *slot = &slots->items[at & slots->mask];
        const void *found = atomic_load_explicit(&slot->address, memory_order_acquire);
        if (!found || found == address)
            return slot;
    }
}

static void put(struct ck_address_slots *slots, const void *address, void *module)
{
    struct slot *slot = probe(slots, address);
    if (slot->address || !address)
        return;
    slot->module = module;
    atomic_store_explicit(&slot->address, address, memory_order_release);
    slots->count++;
}

static struct ck_address_slots *grow(struct ck_address_slots *old)
{
    const size_t capacity = old ? 4 * (old->mask + 1) : FIRST_CAPACITY;
    struct ck_address_slots *slots = calloc(1, sizeof *slots + capacity * sizeof *slots->items);
    if (!slots)
        return NULL;
    slots->outgrown = old;
    slots->mask = capacity - 1;
    for (size_t i = 0; old && i <= old->mask; i++)
        if (old->items[i].address)
            put(slots, old->items[i].address, old->items[i].module);
    return slots;
}

bool ck_addresses_add(struct ck_addresses *map, const void *address, void *module)
{
    struct ck_address_slots *slots = map->slots;
    if (!slots || slots->count > slots->mask / 2) {
        slots = grow(slots);
        if (!slots)
            return false;
        map->slots = slots;
    }
    put(slots, address, module);
    return true;
}

void *ck_addresses_find(const struct ck_addresses *map, const void *address)
{
    struct ck_address_slots *slots = map->slots;
    if (!slots || !address)
        return NULL;
    const struct slot *slot = probe(slots, address);
    return atomic_load_explicit(&slot->address, memory_order_acquire) == address ? slot->module : NULL;
}

void ck_addresses_free(struct ck_addresses *map)
{
    for (struct ck_address_slots *slots = atomic_exchange(&map->slots, NULL), *next; slots; slots = next) {
        next = slots->outgrown;
        free(slots);
    }
}
