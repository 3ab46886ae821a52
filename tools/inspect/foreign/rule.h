/* What the driver loads from each module of a file. table/driver_rule.h chooses among a module's cubins and
 * PTX, and LTO IR is never loaded. If a device link has no cubin for the GPU, the driver links its inputs
 * again, if each has something. */
#ifndef FOREIGN_RULE_H
#define FOREIGN_RULE_H

#include "inspect/foreign/model.h"
#include "table/select.h"

enum foreign_load {
    LOADS_CUBIN,
    LOADS_JIT,
    LOADS_NOTHING,
    LOADS_UNKNOWN,
    LOADS_COUNT
};

struct foreign_answer {
    const struct foreign_module *module;
    enum foreign_load load;
    const struct foreign_entry *entry; /* what loads, or NULL; a link that is made again has none */
    bool lacks_target;                 /* it has no cubin or PTX for this GPU, under any driver */
    const char *reason;
    uint32_t min_driver; /* of what loads */
};

typedef CK_LIST(struct foreign_answer) foreign_answers;

/* False for an empty module, for the input of a link, and for a fatbin of LTO IR alone. */
bool foreign_is_loaded(const struct foreign_module *module);

/* One for each module that is loaded. Of the request's policy, only forced and forbidden JIT count. */
foreign_answers foreign_ask(struct ck_arena *arena, const struct foreign_file *file,
                            const struct ck_request *request);

/* "cubin", "jit", "nothing" or "unknown" */
const char *foreign_load_name(enum foreign_load load);

#endif
