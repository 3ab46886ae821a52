/* The state of a runtime, and what its files ask of each other. */
#ifndef CK_RUNTIME_H
#define CK_RUNTIME_H

#include "os/os.h"
#include "runtime/driver.h"
#include "table/reader.h"
#include "table/variables.h"

#include <stdatomic.h>

/* A kernel's warm state. `function` is stored last, and publishes the fields that are not atomic. */
struct ck_slot {
    _Atomic(struct CUfunc_st *) function;
    uint64_t check;
    const uint8_t *parameters;
    uint32_t parameter_count;
    _Atomic uint32_t shared_allowed; /* dynamic bytes that need no further opt-in */
};

/* `module` is stored once, and publishes `loaded`. */
struct ck_area {
    struct ck_blob blob;
    uint8_t *index_copy; /* unless the table is compiled in */
    struct ck_catalog catalog;
    struct ck_request request;
    cukiln_area handle;
    struct ck_slot *slots; /* one a kernel */
    ck_mutex lock;         /* held to load the module, and to fill a slot */
    _Atomic(struct CUmod_st *) module;
    const struct ck_artifact *loaded;
};

struct cukiln_runtime {
    struct ck_driver driver;
    struct CUctx_st *context;
    unsigned long long context_id; /* unlike the pointer, it changes when the device is reset */
    struct ck_area *areas;
    uint32_t area_count;
    int64_t process;
    struct ck_device device;
    const cukiln_table *table;
    struct ck_file file; /* of cukiln_open_file; its size is 0 if there is none */
    cukiln_options options;
    char variables[512]; /* those in force, as text */
    bool log_by_variable;
    char *log_path;
};

/* An artifact that has been unpacked and verified. */
struct ck_image {
    const struct ck_artifact *artifact;
    uint8_t *bytes;
    double milliseconds;
};

/* areas.c */

/* Reads the table's areas, from `file` unless that is NULL, and holds them to its digest. */
cukiln_status ck_areas_open(cukiln_runtime *runtime, const struct ck_source *file);
void ck_areas_free(cukiln_runtime *runtime);
cukiln_status ck_area_by_handle(cukiln_runtime *runtime, cukiln_area handle, struct ck_area **area);
cukiln_status ck_area_by_name(cukiln_runtime *runtime, const char *name, struct ck_area **area);
cukiln_status ck_refuse_handle(const cukiln_runtime *runtime, const char *what);

/* context.c */

cukiln_status ck_context_open(cukiln_runtime *runtime);
void ck_context_close(cukiln_runtime *runtime);

/* Fails unless the context is alive in this process. Every path calls this or cukiln_bind before it locks. */
cukiln_status ck_context_check(cukiln_runtime *runtime);

/* Whether this thread was ever bound. Asking the driver on a thread with no context is an error, which does
 * no harm, but which compute-sanitizer would report. */
extern _Thread_local bool ck_thread_was_bound;

/* One question to the driver answers "is it current?", "was it reset?" and "is this a forked child?". */
static inline bool ck_context_is_current(const cukiln_runtime *runtime)
{
    unsigned long long id;
    return ck_thread_was_bound && runtime->driver.cuCtxGetId(NULL, &id) == 0 && id == runtime->context_id;
}

/* module.c; all but ck_image_unpack need the context bound */

cukiln_status ck_image_unpack(const struct ck_area *area, struct ck_image *image);

/* Loads `image->artifact` unless it is loaded already, and frees the image's bytes, which may still be
 * packed (NULL). If `exact`, any other identity being fixed is a conflict. */
cukiln_status ck_area_load(cukiln_runtime *runtime, struct ck_area *area, struct ck_image *image, bool exact);

/* Makes sure that the area is loaded, as whatever is fixed or selected. */
cukiln_status ck_area_use(cukiln_runtime *runtime, struct ck_area *area);

/* lookup.c */

/* Fills the slot of a kernel that the loaded tier has. */
cukiln_status ck_slot_fill(cukiln_runtime *runtime, struct ck_area *area, uint32_t index);
cukiln_status ck_slot_find_cold(cukiln_runtime *runtime, cukiln_kernel kernel, struct ck_slot **slot);

static inline cukiln_status ck_slot_find(cukiln_runtime *runtime, cukiln_kernel kernel, struct ck_slot **slot)
{
    if (runtime && kernel.area_index < runtime->area_count) {
        const struct ck_area *area = &runtime->areas[kernel.area_index];
        if (kernel.index < area->blob.kernel_count) {
            *slot = &area->slots[kernel.index];
            if (atomic_load_explicit(&(*slot)->function, memory_order_acquire) &&
                (*slot)->check == kernel.check && ck_context_is_current(runtime))
                return CUKILN_OK;
        }
    }
    return ck_slot_find_cold(runtime, kernel, slot);
}

/* preload.c */

/* Preloads what the options ask for, creating the context while other threads unpack. */
cukiln_status ck_context_open_preloading(cukiln_runtime *runtime);

/* report.c */

void ck_log(const cukiln_runtime *runtime, const char *format, ...) CUKILN_PRINTF(2, 3);
void ck_log_opening(const cukiln_runtime *runtime);

#endif
