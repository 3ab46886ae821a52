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
 * must not read through it. cukiln_untyped(pointer) makes the same of a pointer of another type.
 *
 * CUKILN_INIT(HANDLE) is a kernel's or an area's handle as a constant initialiser:
 *
 *     static const cukiln_kernel steps[] = {CUKILN_INIT(KERNELS_NET_NORM), CUKILN_INIT(KERNELS_NET_RELU)};
 *
 * CUKILN_ARGUMENT(value) passes the bytes of any value that has an address, and the launch checks their
 * number. It is for a parameter whose type no host header declares, such as a struct. C declares that as
 * CUKILN_BYTES(SIZE), where a SIZE of 0 depends on which kernel of a family is chosen. C++ also takes the
 * value itself, and checks its size at compile time, and its type's name if the kernel's is known. */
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

#include <type_traits>

/* The value may be volatile, or have an operator& of its own. */
#define CUKILN_ADDRESS_(value) const_cast<const char *>(&reinterpret_cast<const volatile char &>(value))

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

inline cukiln_any_pointer cukiln_untyped(const volatile void *pointer)
{
    return {reinterpret_cast<uintptr_t>(pointer)};
}

template <size_t Size> struct cukiln_bytes : cukiln_argument {
    cukiln_bytes(cukiln_argument argument) : cukiln_argument(argument)
    {
    }

    template <class Type, typename std::enable_if<!std::is_base_of<cukiln_argument, Type>::value &&
                                                      (Size == 0 || sizeof(Type) == Size),
                                                  int>::type = 0>
    cukiln_bytes(const Type &argument) : cukiln_argument{CUKILN_ADDRESS_(argument), sizeof argument}
    {
    }
};
}

#define CUKILN_INIT(handle) handle
#define CUKILN_BYTES(size) cukiln_bytes<size>
#define CUKILN_NO_ARGUMENTS_ nullptr
#define CUKILN_ASSERT_ static_assert
#define CUKILN_MEMBER_(Type, path) std::remove_reference<decltype(static_cast<Type *>(nullptr)->path)>::type
#define CUKILN_IS_FLOATING_(Type) std::is_floating_point<Type>::value

/* The device's types for characters, where the host has the same. */
#ifdef __cpp_char8_t
typedef char8_t cukiln_char8_;
#else
typedef uint8_t cukiln_char8_;
#endif
typedef char16_t cukiln_char16_;
typedef char32_t cukiln_char32_;
typedef std::conditional<sizeof(wchar_t) == sizeof(int32_t), wchar_t, int32_t>::type cukiln_wchar_;

#else

static inline void *cukiln_pointer(const cukiln_buffer *buffer)
{
    return (void *)(uintptr_t)buffer->address; /* NOLINT(performance-no-int-to-ptr) */
}

static inline void *cukiln_untyped(const volatile void *pointer)
{
    return (void *)(uintptr_t)pointer; /* NOLINT(performance-no-int-to-ptr) */
}

/* A handle is ((type){...}), and these leave its braces. */
#define CUKILN_INIT(handle) CUKILN_BRACES_(CUKILN_UNWRAP_ handle)
#define CUKILN_UNWRAP_(...) __VA_ARGS__
#define CUKILN_BRACES_(...) CUKILN_DROP_ __VA_ARGS__
#define CUKILN_DROP_(type)

#define CUKILN_BYTES(size) cukiln_argument
#define CUKILN_NO_ARGUMENTS_ NULL
#define CUKILN_ASSERT_ _Static_assert
#define CUKILN_MEMBER_(Type, path) __typeof__(((Type *)0)->path)
#define CUKILN_IS_FLOATING_(Type) _Generic(*(Type *)0, float : 1, double : 1, default : 0)

typedef uint8_t cukiln_char8_;
typedef uint16_t cukiln_char16_;
typedef uint32_t cukiln_char32_;
typedef int32_t cukiln_wchar_;

/* Takes the place of a typed function that C cannot call rightly. */
#define CUKILN_REFUSE_(reason)      \
    ((cukiln_status)sizeof(struct { \
        _Static_assert(0, reason);  \
        char unused;                \
    }))

/* C compilers only warn of a pointer or an enum of another type. These are errors within a typed launch. */
#if defined(__clang__) || defined(__GNUC__)
CUKILN_MUST_CHECK static inline cukiln_status cukiln_typed_launch_(cukiln_status status)
{
    return status;
}

/* clang-format off */
#ifdef __clang__
#define CUKILN_KEEP_CONST_
#else
#define CUKILN_KEEP_CONST_                                          \
    _Pragma("GCC diagnostic ignored \"-Wpragmas\"")                 \
    _Pragma("GCC diagnostic error \"-Wdiscarded-qualifiers\"")      \
    _Pragma("GCC diagnostic error \"-Wdiscarded-array-qualifiers\"")
#endif
#define CUKILN_STRICT_(...) cukiln_typed_launch_(__extension__({    \
    _Pragma("GCC diagnostic push")                                  \
    CUKILN_KEEP_CONST_                                              \
    _Pragma("GCC diagnostic error \"-Wincompatible-pointer-types\"") \
    _Pragma("GCC diagnostic error \"-Wint-conversion\"")            \
    _Pragma("GCC diagnostic error \"-Wpointer-sign\"")              \
    _Pragma("GCC diagnostic error \"-Wenum-conversion\"")           \
    _Pragma("GCC diagnostic ignored \"-Wshadow\"")                  \
    const cukiln_status cukiln_result = __VA_ARGS__;                \
    _Pragma("GCC diagnostic pop")                                   \
    cukiln_result;                                                  \
}))
/* clang-format on */
#else
#define CUKILN_STRICT_(...) __VA_ARGS__
#endif

#endif

#endif
