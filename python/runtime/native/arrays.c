#include "arrays.h"

#include "dlpack.h"
#include "driver.h"

/* The items of the tuple that _convert.reader_for gives. One of the first three is set, or none for a
 * Variable. */
enum reader_item {
    READER_EXCHANGE,
    READER_EXPORT,
    READER_DESCRIBE,
    READER_CURRENT_STREAM
};

enum {
    STREAM_PER_THREAD = 2,
    LOWEST_STREAM_ADDRESS = 1 << 20 /* and more than any GPU's shared memory */
};

static PyObject *reader_item(const struct array *array, enum reader_item item)
{
    PyObject *found = PyTuple_GetItem(array->reader, item);
    return found == Py_None ? NULL : found;
}

static bool fail(PyObject *exception, const char *message)
{
    PyErr_SetString(exception, message);
    return false;
}

/* NULL, with an exception, if the framework has no version that we know. */
static const struct dl_exchange *find_exchange(PyObject *capsule)
{
    const struct dl_exchange *exchange = PyCapsule_GetPointer(capsule, "dlpack_exchange_api");
    while (exchange && exchange->major != DL_MAJOR_VERSION)
        exchange = exchange->older;
    if (!exchange)
        fail(PyExc_TypeError, "its framework does not offer version 1 of DLPack");
    return exchange;
}

static bool take_tensor(const struct dl_tensor *tensor, uint64_t flags, struct array *array)
{
    const int32_t type = tensor->device_type;
    if (type != DL_DEVICE_CUDA && type != DL_DEVICE_CUDA_MANAGED && type != DL_DEVICE_CUDA_HOST)
        return fail(PyExc_ValueError, "the array is not on a CUDA device");
    if (flags & DL_FLAG_IS_COPIED)
        return fail(PyExc_ValueError, "the array can be exported only as a copy");
    int64_t count = 1;
    bool is_dense = true;
    for (int32_t i = tensor->rank; i-- > 0; count *= tensor->shape[i])
        is_dense = is_dense && (!tensor->strides || tensor->shape[i] == 1 || tensor->strides[i] == count);
    array->address = (uintptr_t)tensor->data + tensor->byte_offset;
    array->device = type == DL_DEVICE_CUDA_HOST ? NO_DEVICE : tensor->device;
    array->element = tensor->code + (uint32_t)ELEMENT_CODES * tensor->bits;
    array->is_contiguous = is_dense || count == 0;
    array->is_read_only = flags & DL_FLAG_READ_ONLY;
    return true;
}

static bool take_managed_tensor(const struct dl_managed_tensor *managed, struct array *array)
{
    return managed->major == DL_MAJOR_VERSION
               ? take_tensor(&managed->tensor, managed->flags, array)
               : fail(PyExc_TypeError, "its framework does not offer version 1 of DLPack");
}

/* The caller holds the array, so its memory outlives whatever is exported here. A view is quicker than an
 * export, but has no flags. */
static bool read_by_exchange(PyObject *value, const struct dl_exchange *exchange, bool is_written,
                             struct array *array)
{
    if (exchange->view && !is_written) {
        struct dl_tensor tensor;
        return exchange->view(value, &tensor) == 0 && take_tensor(&tensor, 0, array);
    }
    struct dl_managed_tensor *managed;
    if (exchange->export_managed(value, &managed) != 0)
        return false;
    const bool taken = take_managed_tensor(managed, array);
    if (managed->deleter)
        managed->deleter(managed);
    return taken;
}

/* The capsule keeps its name, so it frees the export itself. */
static bool read_capsule(PyObject *capsule, struct array *array)
{
    if (PyCapsule_IsValid(capsule, "dltensor_versioned"))
        return take_managed_tensor(PyCapsule_GetPointer(capsule, "dltensor_versioned"), array);
    const struct dl_tensor *tensor = PyCapsule_GetPointer(capsule, "dltensor");
    return tensor && take_tensor(tensor, 0, array);
}

static bool read_description(PyObject *description, struct array *array)
{
    unsigned long long address;
    int is_array;
    int is_contiguous;
    int is_read_only;
    PyObject *stream;
    if (!PyArg_ParseTuple(description, "KpIppO", &address, &is_array, &array->element, &is_contiguous,
                          &is_read_only, &stream) ||
        !driver_start())
        return false;
    array->address = address;
    array->is_contiguous = is_contiguous;
    array->is_read_only = is_read_only;
    array->device = address ? driver_device_of(address) : NO_DEVICE;
    if (address && is_array && array->device == NO_DEVICE)
        return fail(PyExc_ValueError, "the array is not on a CUDA device");
    array->has_stream = stream != Py_None;
    return !array->has_stream || stream_read(stream, &array->stream);
}

/* Borrowed. NULL with an exception. */
static PyObject *find_reader(PyObject *value)
{
    PyObject *type = (PyObject *)Py_TYPE(value);
    PyObject *reader = PyDict_GetItemWithError(shared.array_readers, type);
    if (reader || PyErr_Occurred())
        return reader;
    PyObject *made = call_converter("reader_for", value);
    reader = PyDict_GetItem(shared.array_readers, type); /* another thread's, which may be in use */
    if (made && !reader && PyDict_SetItem(shared.array_readers, type, made) == 0)
        reader = made;
    Py_XDECREF(made);
    return made ? reader : NULL;
}

static bool read_by_reader(PyObject *value, bool is_written, struct CUstream_st *stream, struct array *array)
{
    PyObject *capsule = reader_item(array, READER_EXCHANGE);
    if (capsule) {
        const struct dl_exchange *exchange = find_exchange(capsule);
        return exchange && read_by_exchange(value, exchange, is_written, array);
    }
    PyObject *export = reader_item(array, READER_EXPORT);
    if (!export && !reader_item(array, READER_DESCRIBE)) {
        array->is_variable = true;
        return true;
    }
    PyObject *result = export
                           ? PyObject_CallFunction(export, "OK", value, (unsigned long long)(uintptr_t)stream)
                           : PyObject_CallFunctionObjArgs(reader_item(array, READER_DESCRIBE), value, NULL);
    const bool is_read = result && (export ? read_capsule(result, array) : read_description(result, array));
    Py_XDECREF(result);
    return is_read;
}

bool array_read(PyObject *value, bool is_written, struct CUstream_st *stream, struct array *array)
{
    *array = (struct array){.reader = find_reader(value)};
    if (!array->reader || !read_by_reader(value, is_written, stream, array))
        return false;
    if (array->element % ELEMENT_CODES != DL_TYPE_COMPLEX)
        return true;
    PyObject *result = call_converter("refuse_conjugate", value);
    Py_XDECREF(result);
    return result != NULL;
}

bool array_find_stream(struct array *array)
{
    PyObject *capsule = reader_item(array, READER_EXCHANGE);
    PyObject *ask = reader_item(array, READER_CURRENT_STREAM);
    if (array->device == NO_DEVICE || (!capsule && !ask))
        return true;
    array->has_stream = true;
    if (capsule)
        return find_exchange(capsule)->current_stream(DL_DEVICE_CUDA, array->device,
                                                      (void **)&array->stream) == 0;
    PyObject *stream = PyObject_CallFunction(ask, "i", array->device);
    const bool is_read = stream && stream_read(stream, &array->stream);
    Py_XDECREF(stream);
    return is_read;
}

bool stream_in_use(int device, struct CUstream_st **stream)
{
    PyObject *ordinal = PyLong_FromLong(device);
    PyObject *handle = ordinal ? call_converter("stream_in_use", ordinal) : NULL;
    const bool is_read = handle && stream_read(handle, stream);
    Py_XDECREF(handle);
    Py_XDECREF(ordinal);
    return is_read;
}

bool stream_read(PyObject *value, struct CUstream_st **stream)
{
    PyObject *handle = PyLong_CheckExact(value) ? Py_NewRef(value) : call_converter("stream_handle", value);
    const unsigned long long number = handle ? PyLong_AsUnsignedLongLong(handle) : 0;
    Py_XDECREF(handle);
    if (number > STREAM_PER_THREAD && number < LOWEST_STREAM_ADDRESS) {
        PyErr_Format(PyExc_ValueError,
                     "%llu is not a stream: for shared memory, write kernel[grid, block, None, %llu]", number,
                     number);
        return false;
    }
    /* 1 is CU_STREAM_LEGACY, another name for the default stream. */
    *stream =
        number == 1 ? NULL : (struct CUstream_st *)(uintptr_t)number; /* NOLINT(performance-no-int-to-ptr) */
    return !PyErr_Occurred();
}
