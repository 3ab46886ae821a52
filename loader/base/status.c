#include <cukiln/cukiln.h>

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char message[4096];

const char *cukiln_error_message(void)
{
    return message;
}

cukiln_status cukiln_fail(cukiln_status status, const char *format, ...)
{
    char draft[sizeof message]; /* the old message may be one of the arguments */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(draft, sizeof draft, format, arguments);
    va_end(arguments);
    memcpy(message, draft, strlen(draft) + 1);
    return status;
}

#define NAMED(status) \
    case status:      \
        return #status

const char *cukiln_status_name(cukiln_status status)
{
    switch (status) { /* no default, so that the compiler notices a missing one */
        NAMED(CUKILN_OK);
        NAMED(CUKILN_ERROR_INVALID_ARGUMENT);
        NAMED(CUKILN_ERROR_OUT_OF_MEMORY);
        NAMED(CUKILN_ERROR_ENVIRONMENT);
        NAMED(CUKILN_ERROR_NO_DRIVER);
        NAMED(CUKILN_ERROR_STUB_DRIVER);
        NAMED(CUKILN_ERROR_NO_DEVICE);
        NAMED(CUKILN_ERROR_DRIVER_TOO_OLD);
        NAMED(CUKILN_ERROR_DRIVER);
        NAMED(CUKILN_ERROR_FORMAT);
        NAMED(CUKILN_ERROR_DAMAGED);
        NAMED(CUKILN_ERROR_STALE_HANDLE);
        NAMED(CUKILN_ERROR_NO_ARTIFACT);
        NAMED(CUKILN_ERROR_JIT_FORBIDDEN);
        NAMED(CUKILN_ERROR_TIER_LIMIT);
        NAMED(CUKILN_ERROR_UNKNOWN_IDENTITY);
        NAMED(CUKILN_ERROR_CONFLICT);
        NAMED(CUKILN_ERROR_REFUSED);
        NAMED(CUKILN_ERROR_NOT_LOADED);
        NAMED(CUKILN_ERROR_NOT_FOUND);
        NAMED(CUKILN_ERROR_AMBIGUOUS);
        NAMED(CUKILN_ERROR_NOT_CURRENT);
        NAMED(CUKILN_ERROR_RESET);
        NAMED(CUKILN_ERROR_FORKED);
        NAMED(CUKILN_ERROR_SHUTDOWN);
        NAMED(CUKILN_ERROR_KERNEL_ARGUMENTS);
        NAMED(CUKILN_ERROR_SHARED_MEMORY);
        NAMED(CUKILN_ERROR_WRONG_DEVICE);
        NAMED(CUKILN_ERROR_DEVICE_MEMORY);
        NAMED(CUKILN_ERROR_FILE);
        NAMED(CUKILN_ERROR_NO_COMPILER);
        NAMED(CUKILN_ERROR_COMPILE);
        NAMED(CUKILN_ERROR_UNREACHABLE);
    }
    return "an unknown cukiln status";
}
