#include "catalog.h"

#include "driver.h"
#include "listing.h"

#include <cukiln/lzma.h>

#include <string.h>

bool catalog_is_open(const struct catalog *catalog)
{
    if (catalog->closed)
        PyErr_SetString(PyExc_ValueError, "the table is closed");
    return !catalog->closed;
}

static void release(struct catalog *catalog)
{
    struct catalog held = *catalog;
    catalog->table = NULL;
    memset(catalog->runtimes, 0, sizeof catalog->runtimes);
    PyThreadState *thread = PyEval_SaveThread(); /* an unload waits for running kernels */
    for (size_t i = 0; i < MOST_DEVICES; i++)
        cukiln_close(held.runtimes[i]);
    cukiln_catalog_close(held.table);
    PyEval_RestoreThread(thread);
}

static void stop_using(struct catalog *catalog)
{
    if (--catalog->users == 0 && catalog->closed)
        release(catalog);
}

/* Two threads may both open one, and the second then closes its own. */
static cukiln_status open_runtime(struct catalog *catalog, int device)
{
    cukiln_options options = catalog->options;
    options.device = device;
    cukiln_runtime *runtime;
    PyThreadState *thread = PyEval_SaveThread();
    const cukiln_status status = cukiln_open_catalog(catalog->table, &options, &runtime);
    PyEval_RestoreThread(thread);
    if (catalog->runtimes[device])
        cukiln_close(runtime);
    else
        catalog->runtimes[device] = runtime;
    return status;
}

bool use_begin(struct use *use, struct catalog *catalog, int device)
{
    if (!driver_start() || !catalog_is_open(catalog))
        return false;
    if (device == CUKILN_DEVICE_CURRENT)
        device = driver_current_device();
    if (device < 0 || device >= MOST_DEVICES) {
        PyErr_Format(PyExc_ValueError, "there is no device %d", device);
        return false;
    }
    catalog->users++;
    *use = (struct use){.catalog = catalog, .device = device, .found = driver_current_context()};
    const cukiln_status status = catalog->runtimes[device] ? CUKILN_OK : open_runtime(catalog, device);
    use->runtime = catalog->runtimes[device];
    use->thread = PyEval_SaveThread();
    return !status || use_end(use, status);
}

bool use_end(struct use *use, cukiln_status status)
{
    PyEval_RestoreThread(use->thread);
    /* A thread with no context is on device 0 already, and its next launch is quicker if it keeps that one's.
     */
    if ((use->found || use->device != 0) && driver_current_context() != use->found)
        driver_set_context(use->found);
    if (status)
        raise_status(status);
    stop_using(use->catalog);
    return !status;
}

static PyObject *create(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
    (void)keywords;
    PyObject *path;
    const char *digest;
    cukiln_options options = {.size = sizeof options, .lzma = cukiln_lzma_unpack};
    int flags[5];
    if (!PyArg_ParseTuple(arguments, "O&s(HH)ppppp", PyUnicode_FSConverter, &path, &digest,
                          &options.tier_limit.number, &options.tier_limit.suffix, &flags[0], &flags[1],
                          &flags[2], &flags[3], &flags[4]))
        return NULL;
    options.force_ptx_jit = flags[0];
    options.forbid_ptx_jit = flags[1];
    options.compatible_cubins = flags[2];
    options.ignore_environment = flags[3];
    options.check_launches = flags[4];

    struct catalog *catalog = (struct catalog *)PyType_GenericAlloc(type, 0);
    const cukiln_status status =
        catalog ? cukiln_catalog_open_file(PyBytes_AsString(path), digest, &catalog->table) : CUKILN_OK;
    Py_DECREF(path);
    if (status) {
        raise_status(status);
        Py_CLEAR(catalog);
    }
    if (catalog)
        catalog->options = options;
    return (PyObject *)catalog;
}

static void destroy(PyObject *self)
{
    release((struct catalog *)self);
    free_object(self);
}

static PyObject *close_catalog(PyObject *self, PyObject *unused)
{
    (void)unused;
    struct catalog *catalog = (struct catalog *)self;
    catalog->closed = true;
    if (catalog->users == 0)
        release(catalog);
    Py_RETURN_NONE;
}

static PyObject *describe_identity(const cukiln_identity *identity)
{
    return Py_BuildValue("(HH)sIy#y#", identity->tier.number, identity->tier.suffix,
                         identity->kind == CUKILN_KIND_PTX ? "ptx" : "cubin", identity->sm, identity->sha256,
                         (Py_ssize_t)sizeof identity->sha256, identity->ptx_sha256,
                         (Py_ssize_t)sizeof identity->ptx_sha256);
}

static PyObject *identify(PyObject *self, PyObject *arguments)
{
    int device;
    const char *name;
    int loads;
    struct use use;
    if (!PyArg_ParseTuple(arguments, "isp", &device, &name, &loads) ||
        !use_begin(&use, (struct catalog *)self, device))
        return NULL;
    cukiln_area area;
    cukiln_identity identity = {0};
    cukiln_status status = cukiln_area_named(use.runtime, name, &area);
    if (!status && loads)
        status = cukiln_preload(use.runtime, &area, 1);
    if (!status)
        status = cukiln_loaded(use.runtime, area, &identity);
    if (!use_end(&use, status == CUKILN_ERROR_NOT_LOADED ? CUKILN_OK : status))
        return NULL;
    if (status)
        Py_RETURN_NONE;
    return describe_identity(&identity);
}

static PyObject *unpack_image(PyObject *self, PyObject *arguments)
{
    struct catalog *catalog = (struct catalog *)self;
    uint32_t area;
    int sm;
    int driver_version;
    if (!PyArg_ParseTuple(arguments, "Iii", &area, &sm, &driver_version) || !catalog_is_open(catalog))
        return NULL;
    cukiln_image image;
    catalog->users++;
    PyThreadState *thread = PyEval_SaveThread();
    const cukiln_status status = cukiln_catalog_image(catalog->table, area, (uint32_t)sm,
                                                      (uint32_t)driver_version, &catalog->options, &image);
    PyEval_RestoreThread(thread);
    PyObject *result = status ? raise_status(status)
                              : Py_BuildValue("y#N", image.bytes, (Py_ssize_t)image.size,
                                              describe_identity(&image.identity));
    cukiln_image_free(&image);
    stop_using(catalog);
    return result;
}

static PyObject *find_kernel(PyObject *self, PyObject *arguments)
{
    const char *area;
    const char *name;
    struct use use;
    if (!PyArg_ParseTuple(arguments, "ss", &area, &name) ||
        !use_begin(&use, (struct catalog *)self, CUKILN_DEVICE_CURRENT))
        return NULL;
    cukiln_kernel kernel = {0};
    return use_end(&use, cukiln_kernel_named(use.runtime, area, name, &kernel))
               ? PyLong_FromUnsignedLong(kernel.index)
               : NULL;
}

static PyObject *find_variable(PyObject *self, PyObject *arguments)
{
    int device;
    const char *area_name;
    const char *name;
    struct use use;
    if (!PyArg_ParseTuple(arguments, "iss", &device, &area_name, &name) ||
        !use_begin(&use, (struct catalog *)self, device))
        return NULL;
    cukiln_area area;
    uint64_t address = 0;
    size_t size = 0;
    cukiln_status status = cukiln_area_named(use.runtime, area_name, &area);
    if (!status)
        status = cukiln_global(use.runtime, area, name, &address, &size);
    return use_end(&use, status) ? Py_BuildValue("Kn", (unsigned long long)address, (Py_ssize_t)size) : NULL;
}

/* No stream is named, so it waits for them all, before and after. */
static bool copy(PyObject *self, int device, cukiln_buffer buffer, char *host, bool to_device)
{
    struct use use;
    if (!use_begin(&use, (struct catalog *)self, device))
        return false;
    cukiln_status status = cukiln_synchronize(use.runtime);
    if (!status)
        status = to_device ? cukiln_copy_to_device(use.runtime, NULL, &buffer, 0, host, buffer.size)
                           : cukiln_copy_to_host(use.runtime, NULL, &buffer, 0, host, buffer.size);
    return use_end(&use, status ? status : cukiln_stream_synchronize(use.runtime, NULL));
}

static PyObject *read_memory(PyObject *self, PyObject *arguments)
{
    int device;
    unsigned long long address;
    Py_ssize_t size;
    PyObject *bytes = PyArg_ParseTuple(arguments, "iKn", &device, &address, &size)
                          ? PyBytes_FromStringAndSize(NULL, size)
                          : NULL;
    if (bytes && !copy(self, device, (cukiln_buffer){.address = address, .size = (size_t)size},
                       PyBytes_AsString(bytes), false))
        Py_CLEAR(bytes);
    return bytes;
}

static PyObject *write_memory(PyObject *self, PyObject *arguments)
{
    int device;
    unsigned long long address;
    char *bytes;
    Py_ssize_t size;
    if (!PyArg_ParseTuple(arguments, "iKy#", &device, &address, &bytes, &size) ||
        !copy(self, device, (cukiln_buffer){.address = address, .size = (size_t)size}, bytes, true))
        return NULL;
    Py_RETURN_NONE;
}

static PyObject *report(PyObject *self, PyObject *arguments)
{
    int device;
    struct use use;
    if (!PyArg_ParseTuple(arguments, "i", &device) || !use_begin(&use, (struct catalog *)self, device))
        return NULL;
    const size_t size = cukiln_report(use.runtime, NULL, 0) + 1;
    char *text = malloc(size);
    cukiln_report(use.runtime, text, size);
    use_end(&use, CUKILN_OK);
    PyObject *result = text ? PyUnicode_DecodeFSDefault(text) : PyErr_NoMemory();
    free(text);
    return result;
}

static PyMethodDef methods[] = {
    {"table", list_table, METH_NOARGS, NULL},
    {"kernels", list_kernels, METH_VARARGS, NULL},
    {"parameters", list_parameters, METH_VARARGS, NULL},
    {"variables", list_variables, METH_VARARGS, NULL},
    {"identify", identify, METH_VARARGS, NULL},
    {"image", unpack_image, METH_VARARGS, NULL},
    {"find_kernel", find_kernel, METH_VARARGS, NULL},
    {"find_variable", find_variable, METH_VARARGS, NULL},
    {"read", read_memory, METH_VARARGS, NULL},
    {"write", write_memory, METH_VARARGS, NULL},
    {"report", report, METH_VARARGS, NULL},
    {"close", close_catalog, METH_NOARGS, NULL},
    {0},
};

PyType_Spec catalog_spec = {
    .name = "cukiln_runtime._native.Catalog",
    .basicsize = sizeof(struct catalog),
    .flags = Py_TPFLAGS_DEFAULT,
    .slots = (PyType_Slot[]){{Py_tp_new, create}, {Py_tp_dealloc, destroy}, {Py_tp_methods, methods}, {0}},
};
