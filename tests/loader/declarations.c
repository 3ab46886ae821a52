/* Holds cukiln's own declarations of the driver and of NVRTC to the toolkit's headers. All but the last check
 * are made as this file compiles. */
#include <cuda.h>
#include <nvrtc.h>

#include "device/access.h"
#include "nvrtc/nvrtc.h"
#include "runtime/pointers.h"

#define SAME_PROTOTYPE(name, ...) \
    _Static_assert(__builtin_types_compatible_p(__typeof__(&(name)), unsigned (*)(__VA_ARGS__)), #name);
CK_DRIVER_ENTRIES(SAME_PROTOTYPE)
CK_DEVICE_ENTRIES(SAME_PROTOTYPE)
CK_CHECK_ENTRIES(SAME_PROTOTYPE)
CK_OCCUPANCY_ENTRIES(SAME_PROTOTYPE)
CK_GREEN_ENTRIES(SAME_PROTOTYPE)
CK_NVRTC_ENTRIES(SAME_PROTOTYPE)

/* cuda.h renames a call that has a newer version, and the lists must use the name that it ends at. */
#define TEXT(name) #name
#define RENAMED(name, ...) _Static_assert(sizeof #name == sizeof TEXT_OF(name), #name);
#define TEXT_OF(name) TEXT(name)
CK_DRIVER_ENTRIES(RENAMED)
CK_DEVICE_ENTRIES(RENAMED)
CK_CHECK_ENTRIES(RENAMED)
CK_OCCUPANCY_ENTRIES(RENAMED)

#define SAME_VALUE(name, value) _Static_assert((int)(name) == (value), #name);
CK_DRIVER_CONSTANTS(SAME_VALUE)
CK_DEVICE_CONSTANTS(SAME_VALUE)

#define SAME_PLACE(ours, field, theirs, member) \
    _Static_assert(offsetof(struct ours, field) == offsetof(theirs, member), #member)
SAME_PLACE(ck_launch_config, block, CUlaunchConfig, blockDimX);
SAME_PLACE(ck_launch_config, shared_bytes, CUlaunchConfig, sharedMemBytes);
SAME_PLACE(ck_launch_config, stream, CUlaunchConfig, hStream);
SAME_PLACE(ck_launch_config, attributes, CUlaunchConfig, attrs);
SAME_PLACE(ck_launch_config, attribute_count, CUlaunchConfig, numAttrs);
SAME_PLACE(ck_launch_attribute, value, CUlaunchAttribute, value);
SAME_PLACE(ck_allocation_node, size, CUDA_MEM_ALLOC_NODE_PARAMS, bytesize);
SAME_PLACE(ck_allocation_node, address, CUDA_MEM_ALLOC_NODE_PARAMS, dptr);
_Static_assert(sizeof(struct ck_allocation_node) == sizeof(CUDA_MEM_ALLOC_NODE_PARAMS),
               "a node's parameters");
_Static_assert(sizeof(struct ck_launch_config) == sizeof(CUlaunchConfig), "CUlaunchConfig");
_Static_assert(sizeof(struct ck_launch_attribute) == sizeof(CUlaunchAttribute), "CUlaunchAttribute");

int main(void)
{
    return cukiln_thread_stream() != CU_STREAM_PER_THREAD;
}
