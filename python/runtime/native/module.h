/* What the parts of the extension share. It has only what a launch needs to be quick, or what must call the
 * loader; the rest of the package is Python. */
#ifndef MODULE_H
#define MODULE_H

#define Py_LIMITED_API 0x030A0000 /* the stable ABI of Python 3.10, which every later one has */
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <cukiln/catalog.h>
#include <cukiln/device.h>

/* Set once, as the extension is imported. */
extern struct shared {
    PyObject *error; /* cukiln_runtime.Error */
    PyTypeObject *catalog_type;
    PyTypeObject *launch_type;
    PyObject *array_readers; /* a dict from each type that was given for a pointer to its reader */
} shared;

/* Raises Error with this thread's message from the loader, and returns NULL. */
PyObject *raise_status(cukiln_status status);

/* The last step of a destructor, for an object of a type that PyType_FromSpec made. */
void free_object(PyObject *object);

/* Calls a function of cukiln_runtime._convert with one argument. */
PyObject *call_converter(const char *name, PyObject *argument);

#endif
