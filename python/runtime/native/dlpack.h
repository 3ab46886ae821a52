/* The few declarations of DLPack 1.3 that a consumer needs. Their layouts hold for every version 1. */
#ifndef DLPACK_H
#define DLPACK_H

#include <stdint.h>

enum {
    DL_MAJOR_VERSION = 1,
    DL_DEVICE_CUDA = 2,
    DL_DEVICE_CUDA_HOST = 3,
    DL_DEVICE_CUDA_MANAGED = 13,
    DL_TYPE_COMPLEX = 5,
    DL_FLAG_READ_ONLY = 1,
    DL_FLAG_IS_COPIED = 2
};

struct dl_tensor {
    void *data;
    int32_t device_type;
    int32_t device;
    int32_t rank;
    uint8_t code;
    uint8_t bits;
    uint16_t lanes;
    const int64_t *shape;
    const int64_t *strides; /* in elements; NULL for an array that is contiguous */
    uint64_t byte_offset;
};

/* What a capsule named "dltensor_versioned" holds. One named "dltensor" starts with a struct dl_tensor. */
struct dl_managed_tensor {
    uint32_t major, minor;
    void *manager;
    void (*deleter)(struct dl_managed_tensor *self);
    uint64_t flags;
    struct dl_tensor tensor;
};

/* What a type's capsule __dlpack_c_exchange_api__ holds. Each call returns 0, or -1 with an exception. */
struct dl_exchange {
    uint32_t major, minor;
    const struct dl_exchange *older;
    void (*unused_allocator)(void);
    int (*export_managed)(void *object, struct dl_managed_tensor **tensor);
    void (*unused_import)(void);
    int (*view)(void *object, struct dl_tensor *tensor); /* may be NULL */
    int (*current_stream)(int32_t device_type, int32_t device, void **stream);
};

#endif
