/* A hash of each kernel's code, with the functions that it calls. It stays the same when the kernel only
 * moves: within its source, to another source, or to another folder. It covers no variable's contents.
 *
 * Manifests store these hashes, so what is hashed must never change. */
#ifndef CK_KERNEL_HASHES_H
#define CK_KERNEL_HASHES_H

#include "base/sha256.h"
#include "support/arena.h"

struct ck_function_code {
    const char *symbol;
    bool is_kernel;
    struct ck_digest sha256;
    ck_strings references; /* the symbols that it uses, of which some may be functions */
};

typedef CK_LIST(struct ck_function_code) ck_function_codes;

/* These take any bytes, and give the kernels that they can read, by symbol. */
ck_function_codes ck_cubin_hash_kernels(struct ck_arena *arena, struct ck_bytes cubin);
ck_function_codes ck_ptx_hash_kernels(struct ck_arena *arena, struct ck_bytes text);

#endif
