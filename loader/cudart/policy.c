#include "cudart/policy.h"

#include "cudart/directory.h"
#include "table/reader.h"
#include "table/variables.h"

#include <stdio.h>
#include <stdlib.h>

static void write_line(bool is_warning, const char *format, va_list arguments) CUKILN_PRINTF(2, 0);

static void write_line(bool is_warning, const char *format, va_list arguments)
{
    const struct ck_variables variables = ck_variables_read(true);
    const bool to_file = ck_variable_is_on(&variables, CK_VARIABLE_LOG_FILE);
    if (!is_warning && !to_file && !ck_variable_is_on(&variables, CK_VARIABLE_LOG))
        return;
    char text[1024];
    char line[sizeof text + sizeof "cukiln: \n"];
    vsnprintf(text, sizeof text, format, arguments);
    snprintf(line, sizeof line, "cukiln: %s\n", text);
    const bool is_in_file =
        to_file && ck_os_append(variables.values[CK_VARIABLE_LOG_FILE], line) == CUKILN_OK;
    if (is_warning || !is_in_file)
        ck_os_append(NULL, line);
}

void ck_cudart_log(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_line(false, format, arguments);
    va_end(arguments);
}

void ck_cudart_warn(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_line(true, format, arguments);
    va_end(arguments);
}

/* An area that is damaged gets a name that no variable can give. */
static struct ck_table open_table(const char *name)
{
    struct ck_table table = {.name = name,
                             .areas.items = calloc(ck_directory.area_count, sizeof(struct ck_area))};
    table.areas.count = table.areas.items ? ck_directory.area_count : 0;
    for (uint32_t i = 0; i < table.areas.count; i++)
        if (ck_directory_open(i, &table.areas.items[i]) != CUKILN_OK)
            table.areas.items[i].name = "";
    return table;
}

static void close_table(struct ck_table *table)
{
    CK_EACH (struct ck_area, area, table->areas)
        ck_area_free(area);
    free(table->areas.items);
}

/* CUKILN_FORCE_PTX_JIT may name areas, so it is held against the whole table. */
static cukiln_status is_forced_by_name(const struct ck_area *area, const char *value, bool *is_forced)
{
    static bool has_warned;
    char buffer[256];
    struct ck_text unknown = ck_text_in(buffer, sizeof buffer);
    struct ck_table table = open_table(area->table);
    struct ck_policy *policies = calloc(ck_directory.area_count, sizeof *policies);
    cukiln_status status = CUKILN_OK;
    if (!policies || area->position >= table.areas.count) {
        status = cukiln_fail(CUKILN_ERROR_OUT_OF_MEMORY, "no memory to apply CUKILN_FORCE_PTX_JIT");
    } else {
        const struct ck_variables variables = {.values[CK_VARIABLE_FORCE_PTX_JIT] = value};
        status = ck_variables_apply(&variables, &(struct ck_policy_scope){&table, policies, &unknown});
        *is_forced = policies[area->position].force_jit;
    }
    if (unknown.size > 0 && !has_warned)
        ck_cudart_warn("CUKILN_FORCE_PTX_JIT: table \"%s\" has no area %s", area->table, unknown.data);
    has_warned = true;
    free(policies);
    close_table(&table);
    return status;
}

static enum ck_jit_wish read_drivers_variables(const struct ck_area *area, const struct ck_variables *all)
{
    const struct ck_variables variables = {
        .values = {[CK_VARIABLE_CUDA_FORCE_PTX_JIT] = all->values[CK_VARIABLE_CUDA_FORCE_PTX_JIT],
                   [CK_VARIABLE_CUDA_FORCE_JIT] = all->values[CK_VARIABLE_CUDA_FORCE_JIT]}};
    struct ck_area only = *area;
    const struct ck_table table = {.name = area->table, .areas = {&only, 1, 1}};
    struct ck_policy policy = {0};
    if (ck_variables_apply(&variables, &(struct ck_policy_scope){&table, &policy, NULL}) != CUKILN_OK)
        return CK_JIT_UP_TO_THE_DRIVER;
    return policy.force_jit ? CK_JIT_FORCED : CK_JIT_AS_NEEDED;
}

cukiln_status ck_read_jit_wish(const struct ck_area *area, enum ck_jit_wish *wish)
{
    static bool has_warned;
    const struct ck_variables variables = ck_variables_read(false);
    if (ck_variable_is_on(&variables, CK_VARIABLE_TIER) && !has_warned)
        ck_cudart_warn(
            "CUKILN_TIER does not apply to table \"%s\": it was made by cukiln link, and loads what "
            "the driver would have taken from each fatbin",
            area->table);
    if (ck_variables_log_launches(&variables) && !has_warned)
        ck_cudart_log(
            "table \"%s\" logs no launches: it was made by cukiln link, so NVIDIA's runtime makes them",
            area->table);
    has_warned = true;
    bool is_forced = false;
    const cukiln_status status =
        ck_variable_is_on(&variables, CK_VARIABLE_FORCE_PTX_JIT)
            ? is_forced_by_name(area, variables.values[CK_VARIABLE_FORCE_PTX_JIT], &is_forced)
            : CUKILN_OK;
    *wish = is_forced ? CK_JIT_FORCED : read_drivers_variables(area, &variables);
    return status;
}
