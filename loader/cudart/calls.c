/* The wrappers of the calls that take a kernel's or a variable's address. Each has that address's module
 * registered, and then passes its arguments on. On x86-64 and aarch64 every integer or pointer takes one
 * register or one 8-byte slot of the stack, so a wrapper need not know their types. */
#include "cudart/calls.h"

#include "cudart/modules.h"
#include "cudart/policy.h"

#include <cukiln/cukiln.h>

#include <stdlib.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): --wrap dictates the names */

/* The start of cudaGraphNodeParams. */
struct node {
    int type;
    int reserved[3];
    const void *kernel;
};

enum {
    KERNEL_NODE = 0,
    CUDA_13 = 13000
};

static void use(const void *address)
{
    ck_modules_use(address);
}

/* The kernel is the first member of cudaKernelNodeParams. */
static void use_kernel_node(const void *const *node)
{
    if (node)
        use(*node);
}

static void use_node(const struct node *node)
{
    if (node && node->type == KERNEL_NODE)
        use(node->kernel);
}

CK_IF_LINKED int cudaRuntimeGetVersion(int *version);

/* CUDA 13 gave cudaGraphAddNode one more parameter, before its last two. */
static bool is_cuda_12(void)
{
    int version = 0;
    cudaRuntimeGetVersion(&version);
    return version < CUDA_13;
}

/* As the dynamic linker does for a call that it cannot find. */
static _Noreturn void abort_for_lack_of(const char *call)
{
    ck_cudart_warn("the program calls %s, which its CUDA runtime does not have", call);
    abort();
}

#define PARAMETERS_2 void *a, void *b
#define PARAMETERS_3 PARAMETERS_2, void *c
#define PARAMETERS_4 PARAMETERS_3, void *d
#define PARAMETERS_5 PARAMETERS_4, void *e
#define PARAMETERS_6 PARAMETERS_5, void *f
#define PARAMETERS_7 PARAMETERS_6, void *g
#define PARAMETERS_9 PARAMETERS_7, void *h, void *i
#define PARAMETERS_LAUNCH void *a, cukiln_dim3 b, cukiln_dim3 c, void *d, void *e, void *f

#define ARGUMENTS_2 a, b
#define ARGUMENTS_3 a, b, c
#define ARGUMENTS_4 a, b, c, d
#define ARGUMENTS_5 a, b, c, d, e
#define ARGUMENTS_6 a, b, c, d, e, f
#define ARGUMENTS_7 a, b, c, d, e, f, g
#define ARGUMENTS_9 a, b, c, d, e, f, g, h, i
#define ARGUMENTS_LAUNCH a, b, c, d, e, f

/* The real call is weak, since no toolkit has them all. */
#define WRAP(name, shape, use_address)                  \
    CK_IF_LINKED int __real_##name(PARAMETERS_##shape); \
    int __wrap_##name(PARAMETERS_##shape)               \
    {                                                   \
        if (!__real_##name)                             \
            abort_for_lack_of(#name);                   \
        use_address;                                    \
        return __real_##name(ARGUMENTS_##shape);        \
    }

CK_ADDRESS_CALLS(WRAP)

/* NOLINTEND(bugprone-reserved-identifier) */
