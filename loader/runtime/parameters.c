#include "runtime/parameters.h"

#include <string.h>

#define KIND_BITS (CUKILN_IS_FLOAT | CUKILN_IS_POINTER)

static bool is_float(const char *type)
{
    return (*type == 'f' && strcmp(type, "float") == 0) || (*type == 'd' && strcmp(type, "double") == 0);
}

size_t ck_parameter_kind(const struct ck_parameter *parameter)
{
    static const char integers[][10] = {"int", "long", "long long", "short", "char", "bool"};
    const char *type = parameter->type;
    if (parameter->is_pointer)
        return CUKILN_IS_POINTER;
    if (!type)
        return 0;
    if (is_float(type))
        return CUKILN_IS_FLOAT;
    const bool is_unsigned = strncmp(type, "unsigned ", strlen("unsigned ")) == 0;
    if (is_unsigned || strncmp(type, "signed ", strlen("signed ")) == 0)
        type = strchr(type, ' ') + 1;
    for (size_t i = 0; i < CK_COUNT(integers); i++)
        if (strcmp(type, integers[i]) == 0)
            return is_unsigned ? CUKILN_IS_UNSIGNED : CUKILN_IS_SIGNED;
    return 0;
}

static bool fits(const struct ck_parameter *parameter, size_t kind, const void *value)
{
    static const uint64_t null; /* in C++, NULL is a signed integer */
    if (kind == 0)
        return true;
    if (parameter->is_pointer)
        return kind == CUKILN_IS_POINTER || kind == CUKILN_IS_UNSIGNED ||
               (kind == CUKILN_IS_SIGNED && memcmp(value, &null, sizeof null) == 0);
    if (kind == CUKILN_IS_SIGNED || kind == CUKILN_IS_UNSIGNED)
        return !parameter->type || !is_float(parameter->type);
    const size_t wanted = ck_parameter_kind(parameter);
    return wanted == 0 || wanted == kind;
}

static cukiln_status refuse_kind(size_t index, size_t kind, const struct ck_parameter *parameter)
{
    return cukiln_fail(CUKILN_ERROR_KERNEL_ARGUMENTS, "argument %zu is %s, and its parameter is %.200s",
                       index + 1,
                       kind == CUKILN_IS_FLOAT      ? "a floating-point number"
                       : kind == CUKILN_IS_POINTER  ? "a pointer"
                       : kind == CUKILN_IS_UNSIGNED ? "an unsigned integer"
                                                    : "a signed integer",
                       parameter->type ? parameter->type : "a pointer");
}

cukiln_status ck_arguments_gather(ck_layout parameters, const cukiln_argument *arguments, void **values)
{
    for (size_t i = 0; i < parameters.count; i++) {
        const struct ck_parameter *parameter = &parameters.items[i];
        const size_t kind = arguments[i].size & KIND_BITS;
        const size_t size = arguments[i].size - kind;
        if (!arguments[i].value)
            return cukiln_fail(CUKILN_ERROR_KERNEL_ARGUMENTS, "argument %zu has no value: pass its address",
                               i + 1);
        if (size != parameter->size)
            return cukiln_fail(CUKILN_ERROR_KERNEL_ARGUMENTS,
                               "argument %zu has %zu bytes, and its parameter has %u", i + 1, size,
                               parameter->size);
        if (!fits(parameter, kind, arguments[i].value))
            return refuse_kind(i, kind, parameter);
        values[i] = (void *)arguments[i].value;
    }
    return CUKILN_OK;
}
