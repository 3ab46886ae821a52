#include "table/variables.h"

#include "os/os.h"

#include <string.h>

const char *const ck_variable_names[CK_VARIABLE_COUNT] = {
    [CK_VARIABLE_FORCE_PTX_JIT] = "CUKILN_FORCE_PTX_JIT",
    [CK_VARIABLE_TIER] = "CUKILN_TIER",
    [CK_VARIABLE_CUDA_FORCE_PTX_JIT] = "CUDA_FORCE_PTX_JIT",
    [CK_VARIABLE_CUDA_DISABLE_PTX_JIT] = "CUDA_DISABLE_PTX_JIT",
    [CK_VARIABLE_CUDA_FORCE_JIT] = "CUDA_FORCE_JIT",
    [CK_VARIABLE_CUDA_DISABLE_JIT] = "CUDA_DISABLE_JIT",
    [CK_VARIABLE_PTX_DIR] = "CUKILN_PTX_DIR",
    [CK_VARIABLE_CHECK] = "CUKILN_CHECK",
    [CK_VARIABLE_LOG] = "CUKILN_LOG",
    [CK_VARIABLE_LOG_FILE] = "CUKILN_LOG_FILE",
};

/* "gemm" or "demo.gemm". With both names empty it stands for every area. */
struct selector {
    char table[CK_MAX_NAME + 1];
    char area[CK_MAX_NAME + 1];
};

struct ck_variables ck_variables_read(bool logging_only)
{
    struct ck_variables variables = {0};
    for (size_t i = logging_only ? CK_VARIABLE_LOG : 0; i < CK_VARIABLE_COUNT; i++)
        variables.values[i] = ck_os_variable(ck_variable_names[i]);
    if (variables.values[CK_VARIABLE_CUDA_FORCE_PTX_JIT])
        variables.values[CK_VARIABLE_CUDA_FORCE_JIT] = NULL;
    if (variables.values[CK_VARIABLE_CUDA_DISABLE_PTX_JIT])
        variables.values[CK_VARIABLE_CUDA_DISABLE_JIT] = NULL;
    return variables;
}

/* Whether the value is this one word, give or take spaces. */
static bool is_word(const char *value, const char *word)
{
    struct ck_span item;
    return ck_list_next(&value, &item) && ck_span_is(item, word) && !ck_list_next(&value, &item);
}

bool ck_variable_is_on(const struct ck_variables *variables, enum ck_variable variable)
{
    const char *value = variables->values[variable];
    struct ck_span item;
    return value && !is_word(value, "0") && ck_list_next(&value, &item);
}

bool ck_variables_log_launches(const struct ck_variables *variables)
{
    return variables->values[CK_VARIABLE_LOG] && is_word(variables->values[CK_VARIABLE_LOG], "launches");
}

static bool copy_name(char *name, const char *text, size_t length)
{
    if (length > CK_MAX_NAME)
        return false;
    memcpy(name, text, length);
    name[length] = '\0';
    return ck_is_identifier(name);
}

static bool parse_selector(struct ck_span text, struct selector *selector)
{
    const char *dot = memchr(text.text, '.', text.length);
    const size_t skipped = dot ? (size_t)(dot - text.text) + 1 : 0;
    return (!dot || copy_name(selector->table, text.text, skipped - 1)) &&
           copy_name(selector->area, text.text + skipped, text.length - skipped);
}

/* Adds the demands of `change` to each area that the selector names. False if it names none. */
static bool tighten(const struct ck_policy_scope *scope, const struct selector *selector,
                    struct ck_policy change)
{
    bool found = false;
    for (size_t i = 0; i < scope->table->areas.count; i++) {
        if ((*selector->table && strcmp(selector->table, scope->table->name) != 0) ||
            (*selector->area && strcmp(selector->area, scope->table->areas.items[i].name) != 0))
            continue;
        struct ck_policy *policy = &scope->policies[i];
        policy->force_jit |= change.force_jit;
        policy->forbid_jit |= change.forbid_jit;
        if (change.tier_limit.number &&
            (!policy->tier_limit.number || ck_tier_compare(change.tier_limit, policy->tier_limit) < 0))
            policy->tier_limit = change.tier_limit;
        found = true;
    }
    return found;
}

/* Someone who writes "true" means every area, and must not be left believing that JIT ran. */
static bool is_truth_word(const char *name)
{
    static const char *const words[] = {"true", "yes", "on", "all", "false", "no", "off"};
    for (size_t i = 0; i < CK_COUNT(words); i++) {
        size_t at = 0;
        while (name[at] && (name[at] | 0x20) == words[i][at])
            at++;
        if (!name[at] && !words[i][at])
            return true;
    }
    return false;
}

/* Tables share the variables, so a selector that names none of this table's areas may be meant for another.
 * That is _NOT_FOUND, unless it is surely so, or surely a mistake. */
static cukiln_status refuse_selector(const struct ck_policy_scope *scope, const struct selector *selector)
{
    if (*selector->table && strcmp(selector->table, scope->table->name) == 0)
        return cukiln_fail(CUKILN_ERROR_ENVIRONMENT, "table \"%s\" has no area \"%s\"", selector->table,
                           selector->area);
    CK_EACH (const struct ck_area, area, scope->table->areas)
        if (strcmp(area->name, selector->area) == 0)
            return CUKILN_ERROR_NOT_FOUND; /* the table's name may be the mistake */
    return *selector->table ? CUKILN_OK : CUKILN_ERROR_NOT_FOUND;
}

static cukiln_status apply_force(const struct ck_policy_scope *scope, struct ck_span item)
{
    struct selector selector = {"", ""};
    const bool parsed = ck_span_is(item, "1") || parse_selector(item, &selector);
    if (parsed && tighten(scope, &selector, (struct ck_policy){.force_jit = true}))
        return CUKILN_OK;
    if (!parsed || is_truth_word(selector.area))
        return cukiln_fail(CUKILN_ERROR_ENVIRONMENT,
                           "write 1, 0, or a list of areas such as vector,demo.gemm");
    return refuse_selector(scope, &selector);
}

static cukiln_status apply_tier(const struct ck_policy_scope *scope, struct ck_span item)
{
    struct selector selector = {"", ""};
    const char *colon = memchr(item.text, ':', item.length);
    const size_t skipped = colon ? (size_t)(colon - item.text) + 1 : 0;
    if (colon && !parse_selector((struct ck_span){item.text, skipped - 1}, &selector))
        return cukiln_fail(CUKILN_ERROR_ENVIRONMENT,
                           "write a tier, or a list such as gemm:80,demo.vector:75");
    struct ck_policy change = {0};
    if (ck_target_parse((struct ck_span){item.text + skipped, item.length - skipped}, &change.tier_limit))
        return CUKILN_ERROR_ENVIRONMENT;
    return tighten(scope, &selector, change) ? CUKILN_OK : refuse_selector(scope, &selector);
}

static cukiln_status apply_list(const struct ck_policy_scope *scope, const char *list,
                                cukiln_status (*apply)(const struct ck_policy_scope *, struct ck_span))
{
    struct ck_span item;
    while (ck_list_next(&list, &item)) {
        const cukiln_status status = apply(scope, item);
        if (status == CUKILN_ERROR_NOT_FOUND)
            ck_print(scope->unknown, "%s%.*s", scope->unknown->size ? ", " : "", (int)item.length, item.text);
        else if (status != CUKILN_OK)
            return status;
    }
    return CUKILN_OK;
}

static cukiln_status apply_variable(const struct ck_policy_scope *scope, enum ck_variable variable,
                                    const char *value)
{
    if (variable == CK_VARIABLE_FORCE_PTX_JIT)
        return apply_list(scope, value, apply_force);
    if (variable == CK_VARIABLE_TIER)
        return apply_list(scope, value, apply_tier);
    if (variable == CK_VARIABLE_PTX_DIR || variable == CK_VARIABLE_LOG_FILE)
        return CUKILN_OK;
    const bool is_log = variable == CK_VARIABLE_LOG;
    if (!is_word(value, "1") && !(is_log && is_word(value, "launches")))
        return cukiln_fail(CUKILN_ERROR_ENVIRONMENT, "write 1%s or 0", is_log ? ", launches" : "");
    const struct ck_policy change = {
        .force_jit = variable == CK_VARIABLE_CUDA_FORCE_PTX_JIT || variable == CK_VARIABLE_CUDA_FORCE_JIT,
        .forbid_jit =
            variable == CK_VARIABLE_CUDA_DISABLE_PTX_JIT || variable == CK_VARIABLE_CUDA_DISABLE_JIT,
    };
    tighten(scope, &(struct selector){"", ""}, change);
    return CUKILN_OK;
}

cukiln_status ck_variables_apply(const struct ck_variables *variables, const struct ck_policy_scope *scope)
{
    for (enum ck_variable variable = 0; variable < CK_VARIABLE_COUNT; variable++)
        if (ck_variable_is_on(variables, variable) &&
            apply_variable(scope, variable, variables->values[variable]) != CUKILN_OK)
            return cukiln_fail(CUKILN_ERROR_ENVIRONMENT, "%s=%.200s cannot be obeyed: %s",
                               ck_variable_names[variable], variables->values[variable],
                               cukiln_error_message());

    for (size_t i = 0; i < scope->table->areas.count; i++) {
        struct ck_policy *policy = &scope->policies[i];
        policy->takes_kept_ptx = policy->force_jit && ck_variable_is_on(variables, CK_VARIABLE_PTX_DIR);
        if (policy->force_jit && policy->forbid_jit)
            return cukiln_fail(
                CUKILN_ERROR_ENVIRONMENT,
                "JIT is both forced and forbidden for area \"%s\": drop CUKILN_FORCE_PTX_JIT, "
                "CUDA_FORCE_PTX_JIT, CUDA_FORCE_JIT or force_ptx_jit, or else CUDA_DISABLE_PTX_JIT, "
                "CUDA_DISABLE_JIT or forbid_ptx_jit",
                scope->table->areas.items[i].name);
    }
    return CUKILN_OK;
}

void ck_variables_write(const struct ck_variables *variables, struct ck_text *out)
{
    const char *separator = "";
    for (enum ck_variable variable = 0; variable < CK_VARIABLE_COUNT; variable++) {
        if (!ck_variable_is_on(variables, variable))
            continue;
        ck_print(out, "%s%s=%s", separator, ck_variable_names[variable], variables->values[variable]);
        separator = " ";
    }
    if (!*separator)
        ck_print(out, "none");
}
