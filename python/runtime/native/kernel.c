#include "kernel.h"

#include "arguments.h"
#include "arrays.h"
#include "catalog.h"

enum {
    ARGUMENTS_ON_STACK = 32
};

struct kernel {
    PyObject base;
    struct catalog *catalog;
    cukiln_kernel handle;
    PyObject *descriptions; /* a tuple of _types.Parameter */
    struct parameter *parameters;
    Py_ssize_t count;
};

struct launch {
    PyObject base;
    struct kernel *kernel;
    PyObject *stream; /* as it was given, or NULL. An object for a stream destroys that when it goes */
    cukiln_launch_config config;
    int device;
};

static bool find_handle(const struct catalog *catalog, uint32_t area, uint32_t index, cukiln_kernel *handle)
{
    cukiln_kernel_entry entry = {0};
    const cukiln_status status = cukiln_catalog_kernel(catalog->table, area, index, &entry);
    *handle = entry.handle;
    return !status || raise_status(status);
}

static bool read_parameters(struct kernel *kernel)
{
    kernel->count = PyTuple_Size(kernel->descriptions);
    kernel->parameters = PyMem_Calloc((size_t)kernel->count + 1, sizeof *kernel->parameters);
    bool is_read = kernel->parameters || PyErr_NoMemory();
    for (Py_ssize_t i = 0; is_read && i < kernel->count; i++)
        is_read = parameter_read(PyTuple_GetItem(kernel->descriptions, i), &kernel->parameters[i]);
    return is_read;
}

static PyObject *create_kernel(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
    (void)keywords;
    PyObject *catalog;
    PyObject *descriptions;
    uint32_t area;
    uint32_t index;
    if (!PyArg_ParseTuple(arguments, "O!IIO!", shared.catalog_type, &catalog, &area, &index, &PyTuple_Type,
                          &descriptions))
        return NULL;
    struct kernel *kernel = (struct kernel *)PyType_GenericAlloc(type, 0);
    if (!kernel)
        return NULL;
    kernel->catalog = (struct catalog *)Py_NewRef(catalog);
    kernel->descriptions = Py_NewRef(descriptions);
    if (!catalog_is_open(kernel->catalog) || !find_handle(kernel->catalog, area, index, &kernel->handle) ||
        !read_parameters(kernel))
        Py_CLEAR(kernel);
    return (PyObject *)kernel;
}

static void destroy_kernel(PyObject *self)
{
    struct kernel *kernel = (struct kernel *)self;
    Py_DECREF(kernel->catalog);
    Py_DECREF(kernel->descriptions);
    PyMem_Free(kernel->parameters);
    free_object(self);
}

static bool read_count(PyObject *value, const char *what, uint32_t *count)
{
    const long long number = PyLong_AsLongLong(value);
    if (number == -1 && PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_OverflowError)) {
        PyErr_Format(PyExc_TypeError, "the %s has %R where an integer should be", what, value);
        return false;
    }
    *count = (uint32_t)number;
    return *count == number ||
           PyErr_Format(PyExc_OverflowError, "the %s has %R, which is out of range", what, value);
}

static bool read_dimensions(PyObject *value, const char *what, cukiln_dim3 *size)
{
    *size = (cukiln_dim3){1, 1, 1};
    if (!PyTuple_Check(value) && !PyList_Check(value))
        return read_count(value, what, &size->x);
    uint32_t *const sides[] = {&size->x, &size->y, &size->z};
    PyObject *items = PySequence_Tuple(value);
    const Py_ssize_t count = items ? PyTuple_Size(items) : 0;
    bool is_read = count >= 1 && count <= 3;
    if (items && !is_read)
        PyErr_Format(PyExc_ValueError, "the %s has %zd sides, and may have 1, 2 or 3", what, count);
    for (Py_ssize_t i = 0; is_read && i < count; i++)
        is_read = read_count(PyTuple_GetItem(items, i), what, sides[i]);
    Py_XDECREF(items);
    return is_read;
}

/* `items` are the grid, the block, the stream and the shared bytes. The last two may be NULL. */
static struct launch *create_launch(PyObject *kernel, PyObject *const items[4])
{
    struct launch *launch = (struct launch *)PyType_GenericAlloc(shared.launch_type, 0);
    if (!launch)
        return NULL;
    cukiln_launch_config *config = &launch->config;
    launch->kernel = (struct kernel *)Py_NewRef(kernel);
    launch->stream = items[2] == Py_None ? NULL : Py_XNewRef(items[2]);
    launch->device = CUKILN_DEVICE_CURRENT;
    if (!read_dimensions(items[0], "grid", &config->grid) ||
        !read_dimensions(items[1], "block", &config->block) ||
        (launch->stream && !stream_read(launch->stream, &config->stream)) ||
        (items[3] && !read_count(items[3], "size of shared memory", &config->shared_bytes)))
        Py_CLEAR(launch);
    return launch;
}

static PyObject *subscript(PyObject *self, PyObject *key)
{
    const Py_ssize_t count = PyTuple_Check(key) ? PyTuple_Size(key) : 1;
    if (count < 2 || count > 4)
        return PyErr_Format(
            PyExc_TypeError,
            "a launch is kernel[grid, block, stream, shared_bytes](...), where the last two may be left out");
    PyObject *items[4] = {0};
    for (Py_ssize_t i = 0; i < count; i++)
        items[i] = PyTuple_GetItem(key, i);
    return (PyObject *)create_launch(self, items);
}

static PyObject *configure(PyObject *self, PyObject *arguments)
{
    PyObject *items[4];
    PyObject *cluster;
    int cooperative;
    int programmatic_serialization;
    int priority;
    int device;
    if (!PyArg_ParseTuple(arguments, "OOOOOppii", &items[0], &items[1], &items[2], &items[3], &cluster,
                          &cooperative, &programmatic_serialization, &priority, &device))
        return NULL;
    struct launch *launch = create_launch(self, items);
    if (!launch)
        return NULL;
    launch->config.cooperative = cooperative;
    launch->config.programmatic_serialization = programmatic_serialization;
    launch->config.priority = priority;
    launch->device = device;
    if (cluster != Py_None && !read_dimensions(cluster, "cluster", &launch->config.cluster))
        Py_CLEAR(launch);
    return (PyObject *)launch;
}

static PyObject *block_size(PyObject *self, PyObject *arguments)
{
    const struct kernel *kernel = (const struct kernel *)self;
    int device;
    PyObject *bytes;
    uint32_t shared_bytes;
    struct use use;
    if (!PyArg_ParseTuple(arguments, "iO", &device, &bytes) ||
        !read_count(bytes, "size of shared memory", &shared_bytes) ||
        !use_begin(&use, kernel->catalog, device))
        return NULL;
    uint32_t threads = 0;
    uint32_t grid = 0;
    const cukiln_status status =
        cukiln_block_size(use.runtime, kernel->handle, shared_bytes, &threads, &grid);
    return use_end(&use, status) ? Py_BuildValue("II", grid, threads) : NULL;
}

/* Puts the kernel's and the parameter's names before the message of a conversion that failed. */
static void blame(const struct parameter *parameter)
{
    PyObject *type;
    PyObject *error;
    PyObject *traceback;
    PyErr_Fetch(&type, &error, &traceback);
    PyErr_NormalizeException(&type, &error, &traceback);
    Py_XDECREF(PyObject_CallMethod(parameter->description, "blame", "(O)", error));
    PyErr_Restore(type, error, traceback);
}

static bool convert_and_queue(const struct launch *launch, PyObject *given, struct value *values,
                              cukiln_argument *arguments)
{
    const struct kernel *kernel = launch->kernel;
    cukiln_launch_config config = launch->config;
    struct placement placement = {
        .device = launch->device, .stream = config.stream, .stream_is_given = launch->stream != NULL};
    for (Py_ssize_t i = 0; i < kernel->count; i++) {
        if (!argument_convert(&kernel->parameters[i], PyTuple_GetItem(given, i), &placement, &values[i],
                              &arguments[i])) {
            blame(&kernel->parameters[i]);
            return false;
        }
    }
    if (!placement_finish(&placement))
        return false;
    for (Py_ssize_t i = 0; i < kernel->count; i++)
        if (!argument_finish(&values[i], placement.device))
            return false;
    config.stream = placement.stream;
    struct use use;
    return use_begin(&use, kernel->catalog, placement.device) &&
           use_end(&use,
                   cukiln_launch(use.runtime, kernel->handle, &config, arguments, (size_t)kernel->count));
}

/* `given` has one value for each parameter. */
static bool queue(const struct launch *launch, PyObject *given)
{
    const size_t count = (size_t)launch->kernel->count;
    struct value few_values[ARGUMENTS_ON_STACK] = {0};
    cukiln_argument few_arguments[ARGUMENTS_ON_STACK];
    const bool are_few = count <= ARGUMENTS_ON_STACK;
    struct value *values = are_few ? few_values : PyMem_Calloc(count, sizeof *values);
    cukiln_argument *arguments = are_few ? few_arguments : PyMem_Calloc(count, sizeof *arguments);
    const bool is_queued =
        ((values && arguments) || PyErr_NoMemory()) && convert_and_queue(launch, given, values, arguments);
    for (size_t i = 0; values && i < count; i++)
        Py_XDECREF(values[i].bytes);
    if (!are_few) {
        PyMem_Free(values);
        PyMem_Free(arguments);
    }
    return is_queued;
}

static PyObject *call(PyObject *self, PyObject *arguments, PyObject *keywords)
{
    const struct launch *launch = (const struct launch *)self;
    PyObject *given = !keywords && PyTuple_Size(arguments) == launch->kernel->count
                          ? Py_NewRef(arguments)
                          : PyObject_CallMethod((PyObject *)launch->kernel, "_bind", "OO", arguments,
                                                keywords ? keywords : Py_None);
    const bool is_queued = given && queue(launch, given);
    Py_XDECREF(given);
    return is_queued ? Py_NewRef(Py_None) : NULL;
}

static void destroy_launch(PyObject *self)
{
    struct launch *launch = (struct launch *)self;
    Py_DECREF(launch->kernel);
    Py_XDECREF(launch->stream);
    free_object(self);
}

static PyMethodDef kernel_methods[] = {
    {"_configure", configure, METH_VARARGS, NULL},
    {"_block_size", block_size, METH_VARARGS, NULL},
    {0},
};

PyType_Spec kernel_spec = {
    .name = "cukiln_runtime._native.Kernel",
    .basicsize = sizeof(struct kernel),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .slots = (PyType_Slot[]){{Py_tp_new, create_kernel},
                             {Py_tp_dealloc, destroy_kernel},
                             {Py_mp_subscript, subscript},
                             {Py_tp_methods, kernel_methods},
                             {0}},
};

PyType_Spec launch_spec = {
    .name = "cukiln_runtime._native.Launch",
    .basicsize = sizeof(struct launch),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots = (PyType_Slot[]){{Py_tp_dealloc, destroy_launch}, {Py_tp_call, call}, {0}},
};
