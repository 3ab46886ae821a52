/* What a runtime holds. */
#ifndef CK_STATE_H
#define CK_STATE_H

#include "os/os.h"
#include "runtime/driver.h"
#include "table/select.h"
#include "table/table.h"

#include <stdatomic.h>

/* A kernel's warm state. `function` is stored last, and publishes the fields that are not atomic. */
struct ck_slot {
    _Atomic(struct CUfunc_st *) function;
    uint64_t check;
    const struct ck_kernel *kernel;  /* as the loaded tier has it */
    _Atomic uint32_t shared_allowed; /* dynamic bytes that need no further opt-in */
    _Atomic bool prepared;           /* its own cluster size has any opt-in that it needs */
    _Atomic uint8_t warnings;        /* a bit for each that the checks of a launch have logged */
};

/* An area's state. A warm lookup reads only this and a slot, never the area itself. */
struct ck_module {
    struct ck_slot *slots; /* one a kernel */
    size_t slot_count;
    struct ck_area *area; /* has its kernels and variables after ck_module_index, or once it is loaded */
    cukiln_area handle;
    struct ck_request request;
    struct ck_mutex lock;              /* held to load the module, and to fill a slot */
    _Atomic(struct CUmod_st *) loaded; /* stored once, and publishes `artifact` */
    const struct ck_artifact *artifact;
};

struct cukiln_runtime {
    struct ck_driver driver;
    struct CUctx_st *context;
    unsigned long long context_id; /* unlike the pointer, it changes when the device is reset */
    struct ck_module *modules;     /* one an area */
    struct ck_table table;
    struct ck_file file; /* of cukiln_open_file; its size is 0 if there is none */
    int64_t process;
    struct ck_device device;
    cukiln_options options;
    bool logs_launches;
    char variables[512]; /* those in force, as text */
    bool log_by_variable;
    char *log_path;
    char *ptx_folder; /* CUKILN_PTX_DIR, made absolute */
};

#endif
