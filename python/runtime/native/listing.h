/* Catalog's methods that say what a table holds. They need no driver. _native.pyi describes their results. */
#ifndef LISTING_H
#define LISTING_H

#include "module.h"

PyObject *list_table(PyObject *self, PyObject *unused);
PyObject *list_kernels(PyObject *self, PyObject *arguments);
PyObject *list_parameters(PyObject *self, PyObject *arguments);
PyObject *list_variables(PyObject *self, PyObject *arguments);

#endif
