/* The same check as declarations.c makes, for the versions of calls that cuda.h declares only to the driver's
 * own build. */
#define __CUDA_API_VERSION_INTERNAL /* NOLINT(bugprone-reserved-identifier) */
#include <cuda.h>

#include "device/access.h"
#include "runtime/pointers.h"

#define SAME_PROTOTYPE(name, ...) \
    _Static_assert(__builtin_types_compatible_p(__typeof__(&(name)), unsigned (*)(__VA_ARGS__)), #name);
CK_OLDER_CHECK_ENTRIES(SAME_PROTOTYPE)
CK_OLDER_DEVICE_ENTRIES(SAME_PROTOTYPE)
