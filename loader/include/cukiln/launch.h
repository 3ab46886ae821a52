/* What the typed functions of a generated NAME_launch.h need, and what their callers do. It links nothing. */
#ifndef CUKILN_LAUNCH_H
#define CUKILN_LAUNCH_H

#include <cukiln/device.h>

#include <stdarg.h>

#if defined(__GNUC__)
#define CUKILN_MUST_CHECK __attribute__((warn_unused_result))
#elif defined(__cplusplus)
#define CUKILN_MUST_CHECK [[nodiscard]]
#else
#define CUKILN_MUST_CHECK
#endif

/* cukiln_pointer(&buffer) is the buffer's address, for a parameter that is a pointer of any type. The host
 * must not read through it.
 *
 * CUKILN_INIT(HANDLE) is a kernel's or an area's handle as a constant initialiser:
 *
 *     static const cukiln_kernel steps[] = {CUKILN_INIT(KERNELS_NET_NORM), CUKILN_INIT(KERNELS_NET_RELU)};
 *
 * A parameter declared as CUKILN_BYTES(SIZE) has a type that no host header declares, such as a struct. Pass
 * CUKILN_ARGUMENT(value), where the value has an address; the launch checks its size. C++ also takes the
 * value itself, and checks its size at compile time. A SIZE of 0 depends on which kernel of a family is
 * chosen. */
#define CUKILN_ARGUMENT(...) CUKILN_VALUE(cukiln_argument, &(__VA_ARGS__), sizeof(__VA_ARGS__))

/* For generated code alone. After `sizes` comes the address of each argument; for one whose size is given as
 * CUKILN_OWN_SIZE_, that of a cukiln_argument. A header of many kernels compiles twice as fast with this call
 * as with an initialiser for `arguments`. */
#define CUKILN_OWN_SIZE_ 0xffff

static inline cukiln_status cukiln_launch_each_(cukiln_runtime *runtime, cukiln_kernel kernel,
                                                const cukiln_launch_config *config,
                                                cukiln_argument *arguments, const wchar_t *sizes, ...)
{
    size_t count = 0;
    va_list addresses;
    va_start(addresses, sizes);
    for (; sizes[count]; count++) {
        if (sizes[count] == CUKILN_OWN_SIZE_) {
            arguments[count] = *va_arg(addresses, const cukiln_argument *);
        } else {
            arguments[count].value = va_arg(addresses, const void *);
            arguments[count].size = sizes[count] & 0xffff; /* wchar_t may be signed */
        }
    }
    va_end(addresses);
    return cukiln_launch(runtime, kernel, config, arguments, count);
}

#ifdef __cplusplus

extern "C++" {

struct cukiln_any_pointer {
    uint64_t address;

    template <class Type> operator Type *() const
    {
        return reinterpret_cast<Type *>(address);
    }
};

inline cukiln_any_pointer cukiln_pointer(const cukiln_buffer *buffer)
{
    return {buffer->address};
}

template <size_t Size> struct cukiln_bytes : cukiln_argument {
    cukiln_bytes(cukiln_argument argument) : cukiln_argument(argument)
    {
    }

    template <class Type> cukiln_bytes(const Type &argument) : cukiln_argument{&argument, sizeof argument}
    {
        static_assert(Size == 0 || sizeof argument == Size, "the kernel's parameter has another size");
    }
};
}

#define CUKILN_INIT(handle) handle
#define CUKILN_BYTES(size) cukiln_bytes<size>
#define CUKILN_NO_ARGUMENTS_ nullptr
#define CUKILN_ASSERT_ static_assert

#else

static inline void *cukiln_pointer(const cukiln_buffer *buffer)
{
    return (void *)(uintptr_t)buffer->address; /* NOLINT(performance-no-int-to-ptr) */
}

/* A handle is ((type){...}), and these leave its braces. */
#define CUKILN_INIT(handle) CUKILN_BRACES_(CUKILN_UNWRAP_ handle)
#define CUKILN_UNWRAP_(...) __VA_ARGS__
#define CUKILN_BRACES_(...) CUKILN_DROP_ __VA_ARGS__
#define CUKILN_DROP_(type)

#define CUKILN_BYTES(size) cukiln_argument
#define CUKILN_NO_ARGUMENTS_ NULL
#define CUKILN_ASSERT_ _Static_assert

#endif

#endif
