/* Which SMs this machine's GPUs have. */
#ifndef CK_CUDART_GPUS_H
#define CK_CUDART_GPUS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    CK_MOST_SMS = 16
};

/* With no repeats. There are none if they could not be learnt. */
struct ck_gpus {
    uint32_t sms[CK_MOST_SMS];
    size_t count;
    bool has_context; /* one is current on the thread that asked */
};

/* Those that CUDA sees. It starts the driver. */
struct ck_gpus ck_gpus_from_driver(void);

/* All that NVML sees. It takes about 18 ms, but leaves the process free to fork. */
struct ck_gpus ck_gpus_from_nvml(void);

#endif
