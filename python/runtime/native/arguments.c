#include "arguments.h"

#include "arrays.h"
#include "driver.h"

#include <math.h>

bool parameter_read(PyObject *description, struct parameter *parameter)
{
    PyObject *fields = PyObject_CallMethod(description, "fields", NULL);
    int kind = 0;
    int is_written = 0;
    const bool is_read =
        fields && PyArg_ParseTuple(fields, "CI(II)Ip", &kind, &parameter->size, &parameter->elements[0],
                                   &parameter->elements[1], &parameter->alignment, &is_written);
    Py_XDECREF(fields);
    parameter->kind = (enum parameter_kind)kind;
    parameter->is_written = is_written;
    parameter->description = description;
    return is_read;
}

static bool refuse_range(PyObject *given)
{
    PyErr_Clear();
    PyErr_Format(PyExc_OverflowError, "%R is out of its range", given);
    return false;
}

/* Every platform that CUDA has is little-endian, so a narrower integer is the start of this one. */
static bool convert_integer(const struct parameter *parameter, PyObject *given, struct value *value)
{
    const uint64_t all_ones = parameter->kind == KIND_BOOL ? 1 : UINT64_MAX >> (64 - 8 * parameter->size);
    const uint64_t most = parameter->kind == KIND_SIGNED ? all_ones >> 1 : all_ones;
    const bool has_sign = parameter->kind == KIND_SIGNED || parameter->kind == KIND_EITHER_SIGN;
    const long long least = has_sign ? -(long long)(all_ones >> 1) - 1 : 0;
    int overflow = 0;
    const long long number = PyLong_AsLongLongAndOverflow(given, &overflow);
    value->number.integer = overflow ? PyLong_AsUnsignedLongLong(given) : (uint64_t)number;
    const bool fits = overflow     ? !PyErr_Occurred() && value->number.integer <= most
                      : number < 0 ? number >= least
                                   : value->number.integer <= most;
    return fits || refuse_range(given);
}

static bool convert_float(const struct parameter *parameter, PyObject *given, struct value *value)
{
    const double number = PyFloat_AsDouble(given);
    if (number == -1 && PyErr_Occurred())
        return false;
    if (parameter->size == sizeof(double)) {
        value->number.twice = number;
        return true;
    }
    value->number.single = (float)number;
    return isfinite(value->number.single) || !isfinite(number) || refuse_range(given);
}

static bool refuse_array(const char *message)
{
    PyErr_SetString(PyExc_ValueError, message);
    return false;
}

static bool check_array(const struct parameter *parameter, const struct array *array)
{
    if (parameter->elements[0] != ANY_ELEMENT && array->element != ANY_ELEMENT &&
        array->element != parameter->elements[0] && array->element != parameter->elements[1]) {
        Py_XDECREF(PyObject_CallMethod(parameter->description, "refuse_element", "I", array->element));
        return false;
    }
    if (!array->is_contiguous)
        return refuse_array(
            "the array is strided: pass a contiguous one, or its address as a ctypes.c_void_p");
    if (array->is_read_only && parameter->is_written)
        return refuse_array("the array is read-only, and the parameter does not point to const");
    return array->address % parameter->alignment == 0 ||
           refuse_array("the array's address is not aligned for that type");
}

static bool place_by_array(struct array *array, struct placement *placement)
{
    if (array->device != NO_DEVICE && placement->device != CUKILN_DEVICE_CURRENT &&
        array->device != placement->device) {
        PyErr_Format(PyExc_ValueError, "the array is on device %d, and the launch is on device %d",
                     array->device, placement->device);
        return false;
    }
    if (array->device != NO_DEVICE)
        placement->device = array->device;
    if (placement->stream_is_given || (array->reader == placement->asked && !array->has_stream))
        return true;
    if (!array_find_stream(array))
        return false;
    if (!array->has_stream)
        return true;
    if (placement->has_stream && array->stream != placement->stream)
        return refuse_array("its stream is not that of the arrays before it: name the launch's stream");
    *placement = (struct placement){placement->device, array->stream, true, false, array->reader};
    return true;
}

static bool convert_pointer(const struct parameter *parameter, PyObject *given, struct placement *placement,
                            struct value *value)
{
    struct array array;
    if (given == Py_None)
        return true;
    struct CUstream_st *named = placement->stream_is_given ? placement->stream : NULL;
    if (!array_read(given, parameter->is_written, named, &array))
        return false;
    if (array.is_variable) {
        value->variable = given;
        return true;
    }
    if (!check_array(parameter, &array))
        return false;
    value->number.integer = array.address;
    return place_by_array(&array, placement);
}

static bool is_plain_number(const struct parameter *parameter, PyObject *given)
{
    if (parameter->kind == KIND_BYTES)
        return false;
    return PyLong_Check(given) || (parameter->kind == KIND_FLOAT && PyFloat_Check(given));
}

static bool convert_number(const struct parameter *parameter, PyObject *given, struct value *value)
{
    return parameter->kind == KIND_FLOAT ? convert_float(parameter, given, value)
                                         : convert_integer(parameter, given, value);
}

bool argument_convert(const struct parameter *parameter, PyObject *given, struct placement *placement,
                      struct value *value, cukiln_argument *argument)
{
    *argument = (cukiln_argument){&value->number, parameter->size};
    if (parameter->kind == KIND_POINTER)
        return convert_pointer(parameter, given, placement, value);
    if (is_plain_number(parameter, given))
        return convert_number(parameter, given, value);

    /* This gives a plain number, the argument's bytes, or an array that an untyped parameter may take. */
    PyObject *simple = value->bytes = PyObject_CallMethod(parameter->description, "simplify", "(O)", given);
    if (!simple)
        return false;
    if (!PyBytes_Check(simple))
        return is_plain_number(parameter, simple) ? convert_number(parameter, simple, value)
                                                  : convert_pointer(parameter, simple, placement, value);
    *argument = (cukiln_argument){PyBytes_AsString(simple), (size_t)PyBytes_Size(simple)};
    return true;
}

bool placement_finish(struct placement *placement)
{
    if (!driver_start())
        return false;
    if (placement->device == CUKILN_DEVICE_CURRENT)
        placement->device = driver_current_device();
    return placement->has_stream || placement->stream_is_given ||
           stream_in_use(placement->device, &placement->stream);
}

bool argument_finish(struct value *value, int device)
{
    if (!value->variable)
        return true;
    PyObject *address = PyObject_CallMethod(value->variable, "address", "i", device);
    value->number.integer = address ? PyLong_AsUnsignedLongLong(address) : 0;
    Py_XDECREF(address);
    return !PyErr_Occurred();
}
