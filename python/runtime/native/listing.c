#include "listing.h"

#include "catalog.h"

/* The place of an item in a table. Each list counts one of the two. */
struct place {
    uint32_t area;
    uint32_t kernel;
};

typedef PyObject *describe_fn(const cukiln_catalog *table, struct place place, uint32_t index);

static PyObject *make_list(const cukiln_catalog *table, struct place place, uint32_t count,
                           describe_fn *describe)
{
    PyObject *list = PyList_New(count);
    for (uint32_t i = 0; list && i < count; i++) {
        PyObject *item = describe(table, place, i);
        if (!item || PyList_SetItem(list, i, item) != 0)
            Py_CLEAR(list);
    }
    return list;
}

static PyObject *describe_area(const cukiln_catalog *table, struct place place, uint32_t index)
{
    (void)place;
    cukiln_area_entry area;
    const cukiln_status status = cukiln_catalog_area(table, index, &area);
    return status ? raise_status(status) : PyUnicode_FromString(area.name);
}

static PyObject *describe_kernel(const cukiln_catalog *table, struct place place, uint32_t index)
{
    cukiln_kernel_entry kernel;
    const cukiln_status status = cukiln_catalog_kernel(table, place.area, index, &kernel);
    return status ? raise_status(status) : Py_BuildValue("sss", kernel.name, kernel.symbol, kernel.signature);
}

static PyObject *describe_parameter(const cukiln_catalog *table, struct place place, uint32_t index)
{
    cukiln_parameter_entry parameter;
    const cukiln_status status = cukiln_catalog_parameter(table, place.area, place.kernel, index, &parameter);
    return status
               ? raise_status(status)
               : Py_BuildValue("sIN", parameter.type, parameter.size, PyBool_FromLong(parameter.is_pointer));
}

static PyObject *describe_variable(const cukiln_catalog *table, struct place place, uint32_t index)
{
    cukiln_variable_entry variable;
    const cukiln_status status = cukiln_catalog_variable(table, place.area, index, &variable);
    return status ? raise_status(status) : PyUnicode_FromString(variable.name);
}

PyObject *list_table(PyObject *self, PyObject *unused)
{
    (void)unused;
    const struct catalog *catalog = (const struct catalog *)self;
    if (!catalog_is_open(catalog))
        return NULL;
    cukiln_table_entry table;
    const cukiln_status status = cukiln_catalog_table(catalog->table, &table);
    return status
               ? raise_status(status)
               : Py_BuildValue("sN", table.name,
                               make_list(catalog->table, (struct place){0}, table.area_count, describe_area));
}

static PyObject *list_in_area(const struct catalog *catalog, PyObject *arguments, describe_fn *describe)
{
    struct place place = {0};
    if (!PyArg_ParseTuple(arguments, "I", &place.area) || !catalog_is_open(catalog))
        return NULL;
    cukiln_area_entry area;
    const cukiln_status status = cukiln_catalog_area(catalog->table, place.area, &area);
    if (status)
        return raise_status(status);
    return make_list(catalog->table, place,
                     describe == describe_kernel ? area.kernel_count : area.variable_count, describe);
}

PyObject *list_kernels(PyObject *self, PyObject *arguments)
{
    return list_in_area((const struct catalog *)self, arguments, describe_kernel);
}

PyObject *list_variables(PyObject *self, PyObject *arguments)
{
    return list_in_area((const struct catalog *)self, arguments, describe_variable);
}

PyObject *list_parameters(PyObject *self, PyObject *arguments)
{
    const struct catalog *catalog = (const struct catalog *)self;
    struct place place;
    if (!PyArg_ParseTuple(arguments, "II", &place.area, &place.kernel) || !catalog_is_open(catalog))
        return NULL;
    cukiln_kernel_entry kernel;
    const cukiln_status status = cukiln_catalog_kernel(catalog->table, place.area, place.kernel, &kernel);
    return status ? raise_status(status)
                  : make_list(catalog->table, place, kernel.parameter_count, describe_parameter);
}
