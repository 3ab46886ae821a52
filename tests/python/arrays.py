"""Arrays on the fake driver, by each protocol that a framework may offer, and what the fake saw of a launch."""

import ctypes as c

cuda = c.CDLL("libcuda.so.1")
new_capsule = c.PYFUNCTYPE(c.py_object, c.c_void_p, c.c_char_p, c.c_void_p)(("PyCapsule_New", c.pythonapi))
TENSOR_NAME, EXCHANGE_NAME = b"dltensor_versioned", b"dlpack_exchange_api"  # a capsule only borrows its name
INT32, FLOAT32, FLOAT64 = (0, 32), (2, 32), (2, 64)


def struct(**fields):
    return type("Struct", (c.Structure,), {"_fields_": list(fields.items())})


Launch = struct(grid=c.c_uint32 * 3, block=c.c_uint32 * 3, cluster=c.c_uint32 * 3, cooperative=c.c_bool, priority=c.c_int,
                attributes=c.c_uint32, stream=c.c_uint64, parameters=c.c_uint8 * 1024)
cuda.fake_last_launch.restype = Launch
Tensor = struct(data=c.c_uint64, device_type=c.c_int32, device=c.c_int32, rank=c.c_int32, code=c.c_uint8, bits=c.c_uint8,
                lanes=c.c_uint16, shape=c.POINTER(c.c_int64), strides=c.POINTER(c.c_int64), byte_offset=c.c_uint64)
Managed = struct(major=c.c_uint32, minor=c.c_uint32, manager=c.c_void_p, deleter=c.c_void_p, flags=c.c_uint64, tensor=Tensor)
Export = c.PYFUNCTYPE(c.c_int, c.py_object, c.POINTER(c.c_void_p))
CurrentStream = c.PYFUNCTYPE(c.c_int, c.c_int32, c.c_int32, c.POINTER(c.c_uint64))
Exchange = struct(major=c.c_uint32, minor=c.c_uint32, older=c.c_void_p, allocator=c.c_void_p, export=Export,
                  unused=c.c_void_p, view=c.c_void_p, current_stream=CurrentStream)


def make_on(device, call, *arguments):
    """What a call of the driver makes in the device's primary context. The thread keeps its own."""
    context, made = c.c_void_p(), c.c_uint64()
    assert not (cuda.cuInit(0) or cuda.cuDevicePrimaryCtxRetain(c.byref(context), device) or cuda.cuCtxPushCurrent_v2(context)
                or call(c.byref(made), *arguments) or cuda.cuCtxPopCurrent_v2(c.byref(context)))
    return made.value


def new_stream(device=0):
    return make_on(device, cuda.cuStreamCreate, 1)


def current_device():
    device = c.c_int(-1)
    cuda.cuCtxGetDevice(c.byref(device))
    return device.value


class Memory:
    def __init__(self, element=FLOAT32, device=0, step=1, read_only=False, offset=0, on_host=False, stream=None):
        self.address = make_on(device, cuda.cuMemAlloc_v2, c.c_size_t(256)) + offset
        tensor = Tensor(self.address - offset, 1 if on_host else 2, device, 1, *element, 1, (c.c_int64 * 1)(4), (c.c_int64 * 1)(step), offset)
        self.managed = Managed(1, 0, None, None, read_only, tensor)
        self.interface = {"version": 3, "shape": (4,), "typestr": f"<{'i?f'[element[0]]}{element[1] // 8}", "stream": stream,
                          "data": (c.addressof(tensor) if on_host else self.address, read_only), "strides": (step * element[1] // 8,)}


class ByInterface(Memory):
    __cuda_array_interface__ = property(lambda self: self.interface)


class ByCapsule(Memory):
    def __dlpack__(self, stream=None, max_version=None):
        self.told = stream
        return new_capsule(c.addressof(self.managed), TENSOR_NAME, None)


class ByExchange(Memory):
    """As PyTorch's tensors are. `stream` is its framework's current one."""

    stream = 0

    @Export
    def export(array, tensor):
        tensor[0] = c.addressof(array.managed)
        return 0

    @CurrentStream
    def current_stream(device_type, device, stream):
        stream[0] = ByExchange.stream
        return 0

    exchange = Exchange(1, 3, export=export, current_stream=current_stream)
    __dlpack_c_exchange_api__ = new_capsule(c.addressof(exchange), EXCHANGE_NAME, None)


KINDS = ByInterface, ByCapsule, ByExchange
