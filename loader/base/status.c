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
