/* Turns a call's Python values into a kernel's arguments, and finds the device and the stream that they
 * imply. */
#ifndef ARGUMENTS_H
#define ARGUMENTS_H

#include "module.h"

/* _types.py has the same letters. */
enum parameter_kind {
    KIND_SIGNED = 'i',
    KIND_UNSIGNED = 'u',
    KIND_BOOL = 'b',
    KIND_FLOAT = 'f',
    KIND_POINTER = 'p',
    KIND_EITHER_SIGN = 'e', /* an enum, or an integer of PTX, which does not keep the sign */
    KIND_BYTES = 's'
};

struct parameter {
    enum parameter_kind kind;
    uint32_t size;
    uint32_t elements[2]; /* of a pointer: the types of array that it takes, as struct array has them */
    uint32_t alignment;
    bool is_written;
    PyObject *description; /* the _types.Parameter that this came from; borrowed */
};

/* Where an argument's bytes are, until the launch has been made. */
struct value {
    union {
        uint64_t integer;
        float single;
        double twice;
    } number;
    PyObject *variable; /* borrowed, or NULL: a Variable whose address is still to be found */
    PyObject *bytes;    /* owned, or NULL */
};

/* Where a launch goes. Each half starts as the caller gave it, or unset. */
struct placement {
    int device; /* CUKILN_DEVICE_CURRENT while it is unset */
    struct CUstream_st *stream;
    bool has_stream;
    bool stream_is_given;
    PyObject *asked; /* the reader whose framework was last asked for its stream */
};

/* False with an exception. */
bool parameter_read(PyObject *description, struct parameter *parameter);

/* Fills `value`, which must start as zeros, and points `argument` at it. False with an exception. */
bool argument_convert(const struct parameter *parameter, PyObject *given, struct placement *placement,
                      struct value *value, cukiln_argument *argument);

/* After the last argument, it finds a device and a stream if none has implied them. False with an exception.
 */
bool placement_finish(struct placement *placement);

/* Gives a Variable its address on the launch's device. False with an exception. */
bool argument_finish(struct value *value, int device);

#endif
