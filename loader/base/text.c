#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>

struct ck_writer ck_writer(char *text, size_t size)
{
    if (size > 0)
        text[0] = '\0';
    return (struct ck_writer){text, size, 0};
}

void ck_write(struct ck_writer *writer, const char *format, ...)
{
    const size_t room = writer->length < writer->size ? writer->size - writer->length : 0;
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(room ? writer->text + writer->length : NULL, room, format, arguments);
    va_end(arguments);
    if (length > 0)
        writer->length += (size_t)length;
}

void ck_write_item(struct ck_writer *writer, const char *first, const char *item)
{
    ck_write(writer, "%s%s", writer->length ? ", " : first, item);
}
