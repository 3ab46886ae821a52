/* From a kernel's handle to the driver's function. */
#ifndef CK_LOOKUP_H
#define CK_LOOKUP_H

#include "runtime/context.h"

/* _NOT_FOUND, for a kernel that only these other tiers have. */
cukiln_status ck_refuse_tier(const struct ck_module *module, const char *name, uint64_t tiers);

/* The entry of the same name that the loaded tier has, or NULL. It is `kernel` unless its symbol or more
 * differs. */
const struct ck_kernel *ck_kernel_as_loaded(const struct ck_module *module, const struct ck_kernel *kernel);

bool ck_same_parameters(const struct ck_kernel *a, const struct ck_kernel *b);

/* Asks the driver for a kernel's function, unless its slot has it. The module must be loaded. */
cukiln_status ck_slot_fill(cukiln_runtime *runtime, struct ck_module *module, const struct ck_kernel *kernel);

/* Binds the context, loads the kernel's area and fills its slot. */
cukiln_status ck_slot_find_cold(cukiln_runtime *runtime, cukiln_kernel kernel, struct ck_slot **slot);

/* The kernel's slot, if it is filled and the runtime's context is current. Otherwise NULL. */
static inline struct ck_slot *ck_slot_find_warm(const cukiln_runtime *runtime, cukiln_kernel kernel)
{
    if (!runtime || kernel.area_index >= runtime->table.areas.count)
        return NULL;
    const struct ck_module *module = &runtime->modules[kernel.area_index];
    if (kernel.index >= module->slot_count)
        return NULL;
    struct ck_slot *slot = &module->slots[kernel.index];
    const bool is_warm = atomic_load_explicit(&slot->function, memory_order_acquire) &&
                         slot->check == kernel.check && ck_context_is_current(runtime);
    return is_warm ? slot : NULL;
}

#endif
