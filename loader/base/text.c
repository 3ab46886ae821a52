#include "base/text.h"

#include <stdio.h>
#include <string.h>

#define SEPARATORS ",; \t\r\n"

struct ck_span ck_span(const char *text)
{
    return (struct ck_span){text, strlen(text)};
}

bool ck_span_is(struct ck_span span, const char *text)
{
    return strlen(text) == span.length && memcmp(span.text, text, span.length) == 0;
}

bool ck_list_next(const char **list, struct ck_span *item)
{
    item->text = *list + strspn(*list, SEPARATORS);
    item->length = strcspn(item->text, SEPARATORS);
    *list = item->text + item->length;
    return item->length > 0;
}

struct ck_text ck_text_in(char *buffer, size_t capacity)
{
    if (capacity > 0)
        buffer[0] = '\0';
    return (struct ck_text){.data = buffer, .capacity = capacity};
}

void ck_vprint(struct ck_text *text, const char *format, va_list arguments)
{
    if (text->reserve) {
        va_list copy;
        va_copy(copy, arguments);
        text->reserve(text, (size_t)vsnprintf(NULL, 0, format, copy));
        va_end(copy);
    }
    const size_t room = text->size < text->capacity ? text->capacity - text->size : 0;
    const int length = vsnprintf(room ? text->data + text->size : NULL, room, format, arguments);
    if (length > 0)
        text->size += (size_t)length;
}

void ck_print(struct ck_text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    ck_vprint(text, format, arguments);
    va_end(arguments);
}

bool ck_is_identifier(const char *text)
{
    const size_t length = strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789");
    return length > 0 && text[length] == '\0' && (text[0] < '0' || text[0] > '9');
}

struct ck_label ck_label(const char *format, ...)
{
    struct ck_label label;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(label.text, sizeof label.text, format, arguments);
    va_end(arguments);
    return label;
}
