/* Makes the fatbin that the runtime gets for a module: the verified artifacts that the GPUs would have taken
 * from nvcc's own. */
#ifndef CK_CUDART_IMAGE_H
#define CK_CUDART_IMAGE_H

#include "cudart/gpus.h"
#include "cudart/layout.h"
#include "table/blob.h"

/* It must stay where it is until the module is unregistered. */
struct ck_module_image {
    struct ck_fatbin_wrapper wrapper;
    struct ck_memory memory;
};

/* A cubin whose packed bytes have passed their checksums, and which is yet to be hashed. */
struct ck_late_hash {
    const uint8_t *bytes; /* NULL if nothing is left to do */
    size_t size;
    struct ck_digest expected;
    bool has_passed;
};

/* The GPUs to unpack this module for at start-up. They stay unknown for as long as unpacking every target is
 * quicker than asking NVML. Only constructors call it. */
struct ck_gpus ck_gpus_at_start(uint64_t key);

/* With no GPUs known, it takes every artifact. It prints any failure, and then makes an empty fatbin, with
 * which the runtime fails that module's launches and no others. Unless `late` is NULL, it may leave
 * the hash for ck_late_hash_run. One thread at a time may call it. */
void ck_module_image_make(uint64_t key, const struct ck_gpus *gpus, struct ck_late_hash *late,
                          struct ck_module_image *image);

/* Takes a struct ck_late_hash, on any thread. */
void ck_late_hash_run(void *argument);

void ck_module_image_free(struct ck_module_image *image);

#endif
