/* From a kernel's handle to the driver's function. */
#ifndef CK_LOOKUP_H
#define CK_LOOKUP_H

#include "runtime/context.h"

/* _NOT_FOUND, for a kernel that only these other tiers have. */
cukiln_status ck_refuse_tier(const struct ck_module *module, const char *name, uint64_t tiers);

/* Asks the driver for a kernel's function, unless its slot has it. The module must be loaded. */
cukiln_status ck_slot_fill(cukiln_runtime *runtime, struct ck_module *module, const struct ck_kernel *kernel);

cukiln_status ck_slot_find_cold(cukiln_runtime *runtime, cukiln_kernel kernel, struct ck_slot **slot);

static inline cukiln_status ck_slot_find(cukiln_runtime *runtime, cukiln_kernel kernel, struct ck_slot **slot)
{
    if (runtime && kernel.area_index < runtime->table.areas.count) {
        const struct ck_module *module = &runtime->modules[kernel.area_index];
        if (kernel.index < module->slot_count) {
            *slot = &module->slots[kernel.index];
            if (atomic_load_explicit(&(*slot)->function, memory_order_acquire) &&
                (*slot)->check == kernel.check && ck_context_is_current(runtime))
                return CUKILN_OK;
        }
    }
    return ck_slot_find_cold(runtime, kernel, slot);
}

#endif
