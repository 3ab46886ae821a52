/* nvlink, which makes one PTX of the objects of an area's files, and adds the device runtime to a cubin. */
#ifndef NVLINK_H
#define NVLINK_H

#include "frontend/workspace.h"

/* How one tier is linked. The commands are nvcc's, and lack their last words: INPUT... -o OUTPUT. */
struct linker {
    cukiln_tier tier;
    ck_strings environment;
    ck_strings optimising;  /* takes objects */
    ck_strings plain;       /* takes relocatable cubins */
    ck_strings ptxas_flags; /* that make such a cubin; a lone "-arch=" stands for the target */
    const char *runtime;    /* libcudadevrt.a; NULL if the toolkit lacks it, or the flags leave it out */
    struct ck_digest ptx_key;
    struct ck_digest cubin_key; /* of all that `nvlink_with_runtime` uses */
};

/* One source, compiled to be linked. */
struct object {
    const char *source;
    const char *file; /* its name for nvlink, which goes by the extension */
    struct ck_bytes bytes;
};

typedef CK_LIST(struct object) object_list;

/* Finds nvlink and libnvvm, once nvcc has been probed. */
bool nvlink_open(struct toolchain *toolchain);

bool nvlink_plan(struct toolchain *toolchain, cukiln_tier tier, ck_strings flags, struct linker *linker);

/* Fails on a symbol that is defined twice, but not on one that is undefined. */
bool nvlink_to_ptx(struct workspace *work, const struct linker *linker, object_list objects,
                   struct ck_bytes *ptx);

/* Fails on a function that one object declares with another type than another defines it with. The optimising
 * link accepts that and makes wrong code, so nvlink is also given the objects as cubins, as under nvcc -rdc.
 */
bool nvlink_check_prototypes(struct workspace *work, const struct linker *linker, object_list objects);

/* Whether the PTX declares anything but dynamic shared memory and the driver's best-known functions. */
bool ptx_may_need_more(struct ck_bytes ptx);

/* Finds out whether that PTX needs the device runtime. Fails on a symbol that nothing defines. */
bool nvlink_check(struct workspace *work, const struct linker *linker, object_list objects,
                  struct ck_bytes ptx, bool *needs_runtime);

/* Assembles the PTX, and links the device runtime into the cubin. */
bool nvlink_with_runtime(struct workspace *work, const struct linker *linker, const char *area,
                         cukiln_tier target, struct ck_bytes ptx, struct ck_bytes *cubin);

/* The cubin of the tier's own SM, straight from the objects, as nvcc -dlink -dlto makes it. */
bool nvlink_to_cubin(struct workspace *work, const struct linker *linker, object_list objects,
                     struct ck_bytes *cubin);

#endif
