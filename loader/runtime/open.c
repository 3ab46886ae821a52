/* Opening and closing: options, variables, and the order in which the parts start. */
#include "runtime/open.h"

#include "runtime/areas.h"
#include "runtime/context.h"
#include "runtime/preload.h"
#include "runtime/report.h"
#include "table/blob.h"
#include "table/variables.h"

#include <stdlib.h>
#include <string.h>

static cukiln_status copy_options(const cukiln_options *given, cukiln_options *options)
{
    if (!given) {
        options->device = CUKILN_DEVICE_CURRENT;
        return CUKILN_OK;
    }
    const cukiln_status status = ck_options_copy(options, sizeof *options, given);
    if (status)
        return status;
    static const cukiln_options zeros;
    if (memcmp(options->reserved, zeros.reserved, sizeof zeros.reserved) != 0 ||
        memcmp(options->reserved_end, zeros.reserved_end, sizeof zeros.reserved_end) != 0)
        return cukiln_fail(CUKILN_ERROR_INVALID_ARGUMENT,
                           "the options set a field that this cukiln does not know: link a later one");
    if (options->force_ptx_jit && options->forbid_ptx_jit)
        return cukiln_fail(CUKILN_ERROR_INVALID_ARGUMENT, "the options both force and forbid JIT");
    if ((options->tier_limit.number || options->tier_limit.suffix) && !ck_tier_valid(options->tier_limit))
        return cukiln_fail(CUKILN_ERROR_INVALID_ARGUMENT,
                           "the options' tier_limit is not a tier: write one like {80, 0} or {90, 'a'}");
    return options->preload_count && !options->preload ? ck_refuse_null("preload") : CUKILN_OK;
}

static cukiln_status start_log(cukiln_runtime *runtime, const struct ck_variables *variables)
{
    const bool to_file = ck_variable_is_on(variables, CK_VARIABLE_LOG_FILE);
    runtime->log_by_variable = to_file || ck_variable_is_on(variables, CK_VARIABLE_LOG);
    runtime->logs_launches = ck_variables_log_launches(variables);
    if (!to_file)
        return CUKILN_OK;
    const char *path = variables->values[CK_VARIABLE_LOG_FILE];
    if (ck_os_append(path, "") != CUKILN_OK)
        return cukiln_fail(CUKILN_ERROR_ENVIRONMENT, "CUKILN_LOG_FILE: %s", cukiln_error_message());
    runtime->log_path = ck_os_absolute_path(path); /* the program may change its folder */
    return runtime->log_path ? CUKILN_OK
                             : cukiln_fail(CUKILN_ERROR_OUT_OF_MEMORY, "no memory for the log's path");
}

static cukiln_status find_kept_ptx(cukiln_runtime *runtime, const struct ck_variables *variables)
{
    if (!ck_variable_is_on(variables, CK_VARIABLE_PTX_DIR))
        return CUKILN_OK;
    runtime->ptx_folder = ck_os_absolute_path(variables->values[CK_VARIABLE_PTX_DIR]);
    CK_EACH (struct ck_area, area, runtime->table.areas)
        area->blob->ptx_folder = runtime->ptx_folder;
    return runtime->ptx_folder ? CUKILN_OK
                               : cukiln_fail(CUKILN_ERROR_OUT_OF_MEMORY, "no memory for CUKILN_PTX_DIR");
}

static cukiln_status set_policies(cukiln_runtime *runtime, const struct ck_variables *variables)
{
    const cukiln_options *options = &runtime->options;
    const size_t count = runtime->table.areas.count;
    struct ck_policy *policies = calloc(count, sizeof *policies);
    if (!policies)
        return cukiln_fail(CUKILN_ERROR_OUT_OF_MEMORY, "no memory for the areas' policies");
    for (size_t i = 0; i < count; i++)
        policies[i] = (struct ck_policy){.tier_limit = options->tier_limit,
                                         .force_jit = options->force_ptx_jit,
                                         .forbid_jit = options->forbid_ptx_jit,
                                         .compatible_cubins = options->compatible_cubins};
    char buffer[256];
    struct ck_text unknown = ck_text_in(buffer, sizeof buffer);
    const cukiln_status status =
        ck_variables_apply(variables, &(struct ck_policy_scope){&runtime->table, policies, &unknown});
    for (size_t i = 0; i < count; i++)
        runtime->modules[i].request.policy = policies[i];
    free(policies);

    struct ck_text out = ck_text_in(runtime->variables, sizeof runtime->variables);
    ck_variables_write(variables, &out);
    if (!status && unknown.size > 0)
        ck_warn(runtime, "table \"%s\" passes over part of %s, since it has no such area: %s",
                runtime->table.name, runtime->variables, unknown.data);
    return status;
}

static cukiln_status read_environment(cukiln_runtime *runtime)
{
    const struct ck_variables variables = ck_variables_read(runtime->options.ignore_environment);
    runtime->options.check_launches |= ck_variable_is_on(&variables, CK_VARIABLE_CHECK);
    cukiln_status status = start_log(runtime, &variables);
    if (!status)
        status = find_kept_ptx(runtime, &variables);
    return status ? status : set_policies(runtime, &variables);
}

static cukiln_status find_device(cukiln_runtime *runtime)
{
    const cukiln_options *options = &runtime->options;
    const cukiln_status status =
        options->context ? ck_device_of_context(&runtime->driver, options->context, &runtime->device)
                         : ck_device_choose(&runtime->driver, options->device, &runtime->device);
    for (size_t i = 0; i < runtime->table.areas.count; i++) {
        struct ck_request *request = &runtime->modules[i].request;
        *request = (struct ck_request){runtime->device.sm, runtime->driver.version, runtime->device.label,
                                       request->policy};
    }
    return status;
}

cukiln_status ck_runtime_create(const cukiln_table *table, const struct ck_source *file,
                                const cukiln_options *options, cukiln_runtime **runtime)
{
    *runtime = calloc(1, sizeof **runtime);
    if (!*runtime) {
        cukiln_fail(CUKILN_ERROR_OUT_OF_MEMORY, "no memory for a runtime");
        return CUKILN_ERROR_OUT_OF_MEMORY;
    }
    (*runtime)->process = ck_os_process_id();
    cukiln_status status = copy_options(options, &(*runtime)->options);
    if (!status)
        status = ck_areas_open(*runtime, table, file);
    return status ? status : read_environment(*runtime);
}

static cukiln_status start(cukiln_runtime *runtime)
{
    cukiln_status status = ck_driver_open(&runtime->driver);
    if (!status)
        status = find_device(runtime);
    if (status)
        return status;
    ck_log_opening(runtime);
    const bool preloading = runtime->options.preload_all || runtime->options.preload_count > 0;
    return preloading ? ck_preload(runtime, &runtime->options) : ck_context_open(runtime);
}

cukiln_status ck_runtime_open(const cukiln_table *table, const struct ck_source *file,
                              const cukiln_options *options, cukiln_runtime **result)
{
    if (result)
        *result = NULL;
    if (!table || !table->name || !result)
        return ck_refuse_null("cukiln_open");
    cukiln_runtime *runtime;
    cukiln_status status = ck_runtime_create(table, file, options, &runtime);
    if (!status)
        status = start(runtime);
    if (status && runtime)
        ck_log(runtime, "cannot open: %s", cukiln_error_message());
    if (status)
        cukiln_close(runtime);
    else
        *result = runtime;
    return status;
}

cukiln_status cukiln_open(const cukiln_table *table, const cukiln_options *options, cukiln_runtime **runtime)
{
    return ck_runtime_open(table, NULL, options, runtime);
}

void cukiln_close(cukiln_runtime *runtime)
{
    if (!runtime)
        return;
    ck_context_close(runtime);
    ck_areas_free(runtime);
    if (runtime->file.size > 0)
        ck_os_file_close(&runtime->file);
    free(runtime->log_path);
    free(runtime->ptx_folder);
    free(runtime);
}
