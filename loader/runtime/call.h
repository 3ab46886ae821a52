/* A kernel that is about to be launched or asked about, and the opt-ins that the driver needs first. */
#ifndef CK_CALL_H
#define CK_CALL_H

#include "runtime/lookup.h"

struct ck_call {
    cukiln_runtime *runtime;
    uint32_t area_index;
    struct ck_slot *slot;
    bool pushed; /* the runtime's context, over another that the thread had */
};

cukiln_status ck_call_begin_cold(struct ck_call *call, cukiln_kernel kernel);

/* Loads the kernel, and makes its context current. Unless it fails, ck_call_end must follow. */
static inline cukiln_status ck_call_begin(struct ck_call *call, cukiln_runtime *runtime, cukiln_kernel kernel)
{
    *call = (struct ck_call){runtime, kernel.area_index, ck_slot_find_warm(runtime, kernel), false};
    return call->slot ? CUKILN_OK : ck_call_begin_cold(call, kernel);
}

/* Puts the kernel's name before this thread's message. */
cukiln_status ck_call_fail(const struct ck_call *call, cukiln_status status) CUKILN_COLD;

/* Puts back the thread's context, names the kernel in a failure's message, and returns `status`. */
static inline cukiln_status ck_call_end(const struct ck_call *call, cukiln_status status)
{
    return ck_context_leave(call->runtime, call->pushed, status ? ck_call_fail(call, status) : status);
}

/* The cluster that the kernel was compiled for, or zeros. */
cukiln_status ck_call_required_cluster(const struct ck_call *call, cukiln_dim3 *cluster);

/* Opts in to the cluster's size, if that is more than every GPU with clusters has room for. */
cukiln_status ck_call_allow_cluster(const struct ck_call *call, cukiln_dim3 cluster);

cukiln_status ck_call_prepare_cold(const struct ck_call *call, uint32_t shared_bytes) CUKILN_COLD;

/* Opts in to this much dynamic shared memory, and to the kernel's own cluster size. _SHARED_MEMORY. */
static inline cukiln_status ck_call_prepare(const struct ck_call *call, uint32_t shared_bytes)
{
    const bool ready = call->slot->prepared && shared_bytes <= call->slot->shared_allowed;
    return ready ? CUKILN_OK : ck_call_prepare_cold(call, shared_bytes);
}

static inline cukiln_dim3 ck_with_defaults(cukiln_dim3 size)
{
    return (cukiln_dim3){size.x, size.y ? size.y : 1, size.z ? size.z : 1};
}

/* Gives UINT64_MAX for more than that. */
static inline uint64_t ck_volume(cukiln_dim3 size)
{
    const uint64_t face = (uint64_t)size.x * size.y;
    return size.z && face > UINT64_MAX / size.z ? UINT64_MAX : face * size.z;
}

#endif
