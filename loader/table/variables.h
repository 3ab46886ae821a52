/* The environment variables, and what they do to selection. */
#ifndef CK_VARIABLES_H
#define CK_VARIABLES_H

#include "table/select.h"
#include "table/table.h"

enum ck_variable {
    CK_VARIABLE_FORCE_PTX_JIT,
    CK_VARIABLE_TIER,
    CK_VARIABLE_CUDA_FORCE_PTX_JIT,
    CK_VARIABLE_CUDA_DISABLE_PTX_JIT,
    CK_VARIABLE_CUDA_FORCE_JIT, /* these two count only where their _PTX_ forms are unset */
    CK_VARIABLE_CUDA_DISABLE_JIT,
    CK_VARIABLE_PTX_DIR,
    CK_VARIABLE_CHECK,
    CK_VARIABLE_LOG, /* this one and the next are read even under ignore_environment */
    CK_VARIABLE_LOG_FILE,
    CK_VARIABLE_COUNT
};

extern const char *const ck_variable_names[CK_VARIABLE_COUNT];

struct ck_variables {
    const char *values[CK_VARIABLE_COUNT]; /* NULL where unset */
};

/* The areas that the variables are applied to. */
struct ck_policy_scope {
    const struct ck_table *table;
    struct ck_policy *policies; /* one an area, starting as the options have it */
    struct ck_text *unknown;    /* receives the list items that name no area here, and may be mistyped */
};

struct ck_variables ck_variables_read(bool logging_only);
bool ck_variable_is_on(const struct ck_variables *variables, enum ck_variable variable);

/* Whether CUKILN_LOG is "launches". */
bool ck_variables_log_launches(const struct ck_variables *variables);

/* _ENVIRONMENT for a malformed value, for an area that is given with this table's name and is not in it, or
 * for JIT that ends up both forced and forbidden. */
cukiln_status ck_variables_apply(const struct ck_variables *variables, const struct ck_policy_scope *scope);

/* "CUKILN_TIER=80 CUKILN_LOG=1", or "none". */
void ck_variables_write(const struct ck_variables *variables, struct ck_text *out);

#endif
