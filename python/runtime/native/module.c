#include "module.h"

#include "catalog.h"
#include "kernel.h"

#include <string.h>

struct shared shared;

PyObject *raise_status(cukiln_status status)
{
    const char *message = cukiln_error_message();
    PyObject *error = PyObject_CallFunction(
        shared.error, "Ns", PyUnicode_DecodeUTF8(message, (Py_ssize_t)strlen(message), "replace"),
        cukiln_status_name(status));
    if (error)
        PyErr_SetObject(shared.error, error);
    Py_XDECREF(error);
    return NULL;
}

void free_object(PyObject *object)
{
    PyTypeObject *type = Py_TYPE(object);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(object);
    Py_DECREF(type);
}

static PyObject *import_from(const char *module_name, const char *name)
{
    PyObject *module = PyImport_ImportModule(module_name);
    PyObject *found = module ? PyObject_GetAttrString(module, name) : NULL;
    Py_XDECREF(module);
    return found;
}

PyObject *call_converter(const char *name, PyObject *argument)
{
    static PyObject *converter; /* imported at its first use, which keeps the package's own import short */
    if (!converter)
        converter = PyImport_ImportModule("cukiln_runtime._convert");
    PyObject *function = converter ? PyObject_GetAttrString(converter, name) : NULL;
    PyObject *result = function ? PyObject_CallFunctionObjArgs(function, argument, NULL) : NULL;
    Py_XDECREF(function);
    return result;
}

/* The type lives as long as the process. */
static PyTypeObject *add_type(PyObject *module, PyType_Spec *spec)
{
    PyTypeObject *type = (PyTypeObject *)PyType_FromSpec(spec);
    return type && PyModule_AddType(module, type) == 0 ? type : NULL;
}

PyMODINIT_FUNC PyInit__native(void)
{
    static PyModuleDef definition = {
        .m_base = PyModuleDef_HEAD_INIT, .m_name = "cukiln_runtime._native", .m_size = -1};
    PyObject *module = PyModule_Create(&definition);
    shared.error = module ? import_from("cukiln_runtime._error", "Error") : NULL;
    shared.array_readers = shared.error ? PyDict_New() : NULL;
    shared.catalog_type = shared.array_readers ? add_type(module, &catalog_spec) : NULL;
    shared.launch_type = shared.catalog_type ? add_type(module, &launch_spec) : NULL;
    if (shared.launch_type && add_type(module, &kernel_spec))
        return module;
    Py_XDECREF(module);
    return NULL;
}
