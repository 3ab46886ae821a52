#include "report/messages.h"

struct messages messages_start(struct ck_arena *arena)
{
    return (struct messages){arena, json_owned(arena, json_object())};
}

void messages_say(const struct messages *messages, enum remark kind, const char *format, ...)
{
    struct ck_text text = ck_text(messages->arena);
    va_list arguments;
    va_start(arguments, format);
    ck_vprint(&text, format, arguments);
    va_end(arguments);
    if (text.size == 0 || json_object_get(messages->kinds, text.data))
        return;
    json_object_set_new_nocheck(messages->kinds, text.data, json_integer(kind));
    remark(kind, "%s", text.data);
}

void messages_repeat(const struct messages *messages, json_t *kinds)
{
    const char *text;
    json_t *kind;
    json_object_foreach (kinds, text, kind)
        messages_say(messages, (enum remark)json_integer_value(kind), "%s", text);
}
