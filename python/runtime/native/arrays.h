/* Reads another framework's array: through DLPack's C interface, through a DLPack capsule, or as _convert.py
 * describes it. _convert.reader_for chooses among them, once for each type. */
#ifndef ARRAYS_H
#define ARRAYS_H

#include "module.h"

enum {
    NO_DEVICE = -1, /* an empty array's, a bare address's, or that of pinned host memory */
    ANY_ELEMENT = 0,
    ELEMENT_CODES = 256
};

struct array {
    uint64_t address;
    int device;
    uint32_t element; /* DLPack's code for its type, plus bits * ELEMENT_CODES; or ANY_ELEMENT */
    bool is_variable; /* of a table. Its address depends on the launch's device, so nothing else is set */
    bool is_contiguous;
    bool is_read_only; /* it may be left false unless the caller says that the kernel writes */
    PyObject *reader;  /* borrowed from shared.array_readers */
    bool has_stream;   /* it has told its stream itself, so its reader need not be asked */
    struct CUstream_st *stream;
};

/* `stream` is the one that the launch names, or NULL. False with an exception, such as for an array that is
 * on no GPU. */
bool array_read(PyObject *value, bool is_written, struct CUstream_st *stream, struct array *array);

/* Sets `stream` and `has_stream` from the array's framework, if that has a current stream. False with an
 * exception. */
bool array_find_stream(struct array *array);

/* For a launch with no array to ask. False with an exception. */
bool stream_in_use(int device, struct CUstream_st **stream);

/* From a stream's handle as an int, or from a framework's object for it. False with an exception. */
bool stream_read(PyObject *value, struct CUstream_st **stream);

#endif
